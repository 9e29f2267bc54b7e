"""Resolving a command's scalar operands."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config

from .. import buffer
from ..lib.logic import choose, element_at, named, pick, repeat_element
from ..lib.streams import fires
from .decoder import source_layout


class ScalarFetcher(wiring.Component):
    """Give each source's scalar, repeated to fill 64 bits.

    ``start`` takes the sources that are scalars in turn: an immediate in a cycle, and an element of
    the buffer in one more than a read. ``busy`` is high from the next cycle, and ``values`` has
    them a cycle after it is low. The fetcher shares its buffer ``port`` with a ``client``.
    """

    sources: Any
    size: Signal
    start: Signal
    busy: Signal
    values: Any
    client: Any
    port: Any

    def __init__(self, config: Config) -> None:
        self._row_bytes = buffer.alignment(config.width)
        super().__init__(
            {
                "sources": In(data.ArrayLayout(source_layout(), 2)),
                "size": In(2),
                "start": In(1),
                "busy": Out(1),
                "values": Out(data.ArrayLayout(64, 2)),
                "client": In(buffer.read_port(config, config.width)),
                "port": Out(buffer.read_port(config, config.width)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        first, second = self.sources
        # A source's word, or else the eight bytes of the buffer around the element that it names.
        # The other is 0, so that they need no multiplexer.
        word = Signal(64, reset_less=True)
        fetched = Signal(64, reset_less=True)
        offset = Signal(3, reset_less=True)
        is_second = Signal()
        is_fresh = Signal()
        loads = Signal()
        asked = Signal()
        answered = Signal()
        loads_second = named(m, "loads_second", self.busy | ~first.is_scalar)
        source: Any = source_layout()(choose(loads_second, [first.as_value(), second.as_value()]))

        def go_on(has_second: Value) -> None:
            m.next = "IDLE"
            with m.If(second.is_scalar & ~has_second):
                m.next = "NEXT"

        def load() -> None:
            m.d.comb += loads.eq(1)
            go_on(loads_second)
            with m.If(source.fetch):
                m.next = "ASK"

        with m.FSM(name="fetching") as fsm:
            with m.State("IDLE"), m.If(self.start & (first.is_scalar | second.is_scalar)):
                load()
            with m.State("NEXT"):
                load()
            with m.State("ASK"), m.If(asked):
                m.next = "RECEIVE"
            with m.State("RECEIVE"), m.If(answered):
                go_on(is_second)
        m.d.comb += self.busy.eq(~fsm.ongoing("IDLE"))
        handshakes = self._share_port(m, word, fsm.ongoing("ASK"), fsm.ongoing("RECEIVE"))
        m.d.comb += Cat(asked, answered).eq(handshakes)

        m.d.sync += is_fresh.eq(loads | answered)
        with m.If(loads):
            m.d.sync += [word.eq(source.word), fetched.eq(0), is_second.eq(loads_second)]
        with m.Elif(answered):
            row = self.port.word.p[: 8 * self._row_bytes]
            m.d.sync += [word.eq(0), fetched.eq(pick(row, word[3:], 64)), offset.eq(word)]
        element = named(m, "element", word | element_at(fetched, offset))
        repeated = named(m, "repeated", repeat_element(element, self.size))
        for n, scalar in enumerate(self.values):
            with m.If(is_fresh & (is_second == n)):
                m.d.sync += scalar.eq(repeated)
        return m

    def _share_port(self, m: Module, address: Value, asking: Value, receiving: Value) -> Value:
        """Slip one read in among the client's. Returns whether it is taken, and whether answered.

        The port answers in order, so counting reads and words tells whose each word is.
        """
        client, port, row_bits = self.client, self.port, exact_log2(self._row_bytes)
        reads, words, ticket = (
            Signal(range(buffer.MOST_READS + 1), name=name) for name in ("reads", "words", "ticket")
        )
        client_waits = Signal()
        asks = named(m, "asks", asking & ~client_waits)
        is_own = named(m, "is_own", receiving & (words == ticket))

        m.d.sync += client_waits.eq(client.address.valid & ~port.address.ready & ~asks)
        with m.If(fires(port.address)):
            m.d.sync += reads.eq(reads + 1)
        with m.If(fires(port.word)):
            m.d.sync += words.eq(words + 1)
        with m.If(asking):
            m.d.sync += ticket.eq(reads)
        m.d.comb += [
            port.address.valid.eq(client.address.valid | asks),
            port.address.p.eq(Mux(asks, address[row_bits:].shift_left(row_bits), client.address.p)),
            client.address.ready.eq(port.address.ready & ~asks),
            client.word.valid.eq(port.word.valid & ~is_own),
            client.word.p.eq(port.word.p),
            port.word.ready.eq(client.word.ready | is_own),
        ]
        return Cat(asks & port.address.ready, is_own & port.word.valid)
