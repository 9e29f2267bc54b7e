"""Resolving a command's scalar operands."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config, ram_bytes

from .. import buffer
from ..lib.logic import element_at, lowest_one, named, pick, repeat_element
from .decoder import source_layout


class ScalarFetcher(wiring.Component):
    """Give each source's scalar, repeated to fill 64 bits.

    One bit of ``load`` takes that source's word as an immediate, in two cycles. ``start`` reads
    those that are elements of the buffer, and ``busy`` is high from the next cycle until
    ``scalars`` has them. The fetcher borrows the buffer port of a ``client``, which must be idle
    meanwhile.
    """

    sources: Any
    size: Signal
    load: Signal
    start: Signal
    busy: Signal
    scalars: Any
    client: Any
    port: Any

    def __init__(self, config: Config) -> None:
        self._ram_bytes = ram_bytes(config)
        super().__init__(
            {
                "sources": In(data.ArrayLayout(source_layout(), 2)),
                "size": In(2),
                "load": In(2),
                "start": In(1),
                "busy": Out(1),
                "scalars": Out(data.ArrayLayout(64, 2)),
                "client": In(buffer.read_port(config, config.width)),
                "port": Out(buffer.read_port(config, config.width)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        client, port = self.client, self.port

        wanted = Signal(2)
        address = Signal.like(port.address.p, reset_less=True)

        with m.FSM(name="fetching") as fsm:
            with m.State("IDLE"), m.If(self.start):
                m.d.sync += wanted.eq(Cat(source.fetch for source in self.sources))
                m.next = "NEXT"
            with m.State("NEXT"):
                m.d.sync += address.eq(Mux(wanted[0], self.sources[0].word, self.sources[1].word))
                m.next = "IDLE"
                with m.If(wanted.any()):
                    m.next = "ASK"
            with m.State("ASK"), m.If(port.address.ready):
                m.next = "RECEIVE"
            with m.State("RECEIVE"), m.If(port.word.valid):
                m.d.sync += wanted.eq(wanted & ~lowest_one(wanted))
                m.next = "NEXT"

        word = Signal(64, reset_less=True)
        offset = Signal(3, reset_less=True)
        takers = Signal(2)
        with m.If(fsm.ongoing("RECEIVE") & port.word.valid):
            m.d.sync += [
                word.eq(pick(port.word.p[: 8 * self._ram_bytes], address[3:], 64)),
                offset.eq(address),
                takers.eq(lowest_one(wanted)),
            ]
        with m.Elif(self.load.any()):
            m.d.sync += [
                word.eq(Mux(self.load[0], self.sources[0].word, self.sources[1].word)),
                offset.eq(0),
                takers.eq(self.load),
            ]
        with m.Else():
            m.d.sync += takers.eq(0)
        repeated = named(m, "repeated", repeat_element(element_at(word, offset), self.size))
        for scalar, takes in zip(self.scalars, takers, strict=True):
            with m.If(takes):
                m.d.sync += scalar.eq(repeated)

        asking, receiving = fsm.ongoing("ASK"), fsm.ongoing("RECEIVE")
        row_bits = exact_log2(self._ram_bytes)
        m.d.comb += [
            self.busy.eq(~fsm.ongoing("IDLE")),
            port.address.valid.eq(client.address.valid | asking),
            port.address.p.eq(
                Mux(asking, address[row_bits:].shift_left(row_bits), client.address.p)
            ),
            client.address.ready.eq(port.address.ready),
            client.word.valid.eq(port.word.valid & ~receiving),
            client.word.p.eq(port.word.p),
            port.word.ready.eq(client.word.ready | receiving),
        ]
        return m
