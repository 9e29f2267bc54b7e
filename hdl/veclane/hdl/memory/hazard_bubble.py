"""Keeping a cache's data RAM from reading a set while it is written."""

from amaranth import Cat, Module, Signal
from amaranth.hdl import ShapeLike

from ..lib.streams import Stage, fires, is_free


class HazardBubble(Stage):
    """A register that leaves a gap before an access which replaces a set that the last access used.

    The gap is one cycle in which ``o.ready`` is high, so a `Pipeline` behind it keeps the gap.
    """

    def __init__(self, shape: ShapeLike) -> None:
        super().__init__(shape, shape)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        new, last = self.i.p, Signal.like(self.i.p, name="last", reset_less=True)
        used = Cat(
            served & (at == new.set) for served, at in zip(last.served, last.sets, strict=True)
        )
        collides = new.replace & used.any() if len(new.set) else 0

        in_bubble = Signal()
        m.d.comb += [
            self.o.p.eq(last),
            self.i.ready.eq(~in_bubble & is_free(self.o)),
        ]
        with m.If(fires(self.i)):
            m.d.sync += [last.eq(new), in_bubble.eq(collides), self.o.valid.eq(collides == 0)]
        with m.Elif(self.o.ready):
            m.d.sync += [in_bubble.eq(0), self.o.valid.eq(in_bubble)]
        return m
