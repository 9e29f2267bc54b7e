"""Making a packet's beats wider."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.streams import Stage, fires


def beat_layout(width: int) -> data.StructLayout:
    """Part of a packet. It is ``short`` if the packet ended before all of its bits had come.

    A packet whose fetch fails ends there, with ``error``.
    """
    return data.StructLayout({"bits": width, "last": 1, "short": 1, "error": 1})


class Upsizer(Stage):
    """Pack beats of ``narrow`` bits into beats of ``wide`` bits, low end first.

    ``discard`` drops what it holds, and ``busy`` is high while it holds anything.
    """

    discard: Signal
    busy: Signal

    def __init__(self, narrow: int, wide: int) -> None:
        self._narrow, self._count = narrow, wide // narrow
        super().__init__(beat_layout(narrow), beat_layout(wide), discard=In(1), busy=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if self._count == 1:
            wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self.o))
            return m

        beat, widened = self.i.p, Signal.like(self.o.p, name="widened", reset_less=True)
        held = Signal(range(self._count))
        m.d.comb += [
            self.i.ready.eq(~self.o.valid),
            self.o.p.eq(widened),
            self.busy.eq(self.o.valid | held.any()),
        ]
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(fires(self.i)):
            m.d.sync += [
                widened.bits.eq(Cat(widened.bits[self._narrow :], beat.bits)),
                widened.last.eq(beat.last),
                widened.error.eq(beat.error),
                widened.short.eq(beat.short | ~held.all()),
                held.eq(Mux(beat.last, 0, held + 1)),
                self.o.valid.eq(beat.last | held.all()),
            ]
        with m.If(self.discard):
            m.d.sync += [held.eq(0), self.o.valid.eq(0)]
        return m
