"""Packing the reader's requests into words of the buffer."""

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault

from .. import buffer
from ..jobs import count_bits
from ..lib.logic import merge_bytes, named, ones_below, rotate_down
from ..lib.pipeline import Pipeline
from ..lib.streams import Stream, fires, link
from . import layouts


class Packer(wiring.Component):
    """Lay a command's chunks end to end, one a cycle, and write each word when it is full.

    A command's ``end`` writes what is left, and raises ``done`` with its ``fault``.
    """

    i: Stream
    o: Stream
    done: Signal
    fault: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "i": In(stream.Signature(layouts.chunk(config))),
                "o": Out(buffer.write_port(config, config.bus_bytes)),
                "done": Out(1),
                "fault": Out(Fault),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        chunk, size = self.i.p, self._config.bus_bytes
        word_bits = layouts.offset_bits(self._config)

        packed = Signal(count_bits(self._config))
        filled = packed[:word_bits]
        with m.If(fires(self.i)):
            m.d.sync += packed.eq(packed + chunk.bytes)
        with m.If(fires(self.i) & chunk.end):
            m.d.sync += packed.eq(0)

        aligned = link("aligned", unused=0)
        with Pipeline(m, self.i, aligned) as pipe:
            placed = pipe.stage(
                "placed",
                rotation=(chunk.offset - filled)[:word_bits],
                filled=filled,
                writes=Mux(chunk.end, filled != 0, (filled + chunk.bytes)[word_bits]),
                address=chunk.tile_address + packed[word_bits:].shift_left(word_bits),
            )
            rotated = pipe.stage(
                "rotated",
                data=rotate_down(placed.data, placed.rotation),
                earlier=ones_below(placed.filled, size),
            )

            # The bytes of a chunk that overflow one word have wrapped round to start the next.
            partial = Signal(8 * size, reset_less=True)
            keeps = named(m, "keeps", Mux(rotated.writes, 0, rotated.earlier))
            with m.If(fires(aligned)):
                for n, keep in enumerate(keeps):
                    with m.If(~keep):
                        m.d.sync += partial.word_select(n, 8).eq(rotated.data.word_select(n, 8))

            m.d.comb += [
                self.o.valid.eq(aligned.valid & rotated.writes),
                self.o.p.address.eq(rotated.address),
                self.o.p.data.eq(merge_bytes(rotated.earlier, partial, rotated.data)),
                self.o.p.strobe.eq(Mux(rotated.end, rotated.earlier, -1)),
                aligned.ready.eq(~rotated.writes | self.o.ready),
            ]
            m.d.sync += [
                self.done.eq(fires(aligned) & rotated.end),
                self.fault.eq(
                    Mux(
                        rotated.fault.any(),
                        rotated.fault,
                        Mux(rotated.bus_error, Fault.BUS_READ, 0),
                    )
                ),
            ]
        return m
