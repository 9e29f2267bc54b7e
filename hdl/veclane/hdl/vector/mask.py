"""The mask register of the repeat forms."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import Out

from veclane.isa.config import Config
from veclane.isa.types import MASK_BITS, REPEAT_BLOCKS

from ..lib.logic import named, spread
from .plan import VectorBlock


class MaskRegister(VectorBlock):
    """Loads as a job starts. ``active`` follows a cycle later: the blocks that it uses."""

    mask: Signal
    active: Signal

    def __init__(self, config: Config) -> None:
        super().__init__(config, mask=Out(MASK_BITS, init=-1), active=Out(REPEAT_BLOCKS))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        upcoming = self.issue.upcoming
        whole, begun = upcoming.mask_bytes, Cat(1, upcoming.mask_bytes[:-1])
        ones = spread(whole, 8) | (spread(begun, 8) & upcoming.mask_part.replicate(len(whole)))
        with m.If(self.issue.start & upcoming.loads_mask):
            m.d.sync += self.mask.eq(upcoming.mask_bits | ones)

        # A block has sixteen 16-bit elements, or eight of 32 bits.
        used = named(
            m, "used", Cat(self.mask.word_select(n, 8).any() for n in range(MASK_BITS // 8))
        )
        is_16_bit = self.issue.plan.size[0]
        m.d.sync += self.active.eq(Mux(is_16_bit, used[0::2] | used[1::2], used))
        return m
