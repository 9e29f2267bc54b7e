"""The mask register of the repeat forms."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config
from veclane.isa.types import MASK_BITS, REPEAT_BLOCKS, REPEAT_BYTES

from ..lib.logic import cut, named, ones_below, pick, spread
from .plan import VectorBlock, by_step


class MaskRegister(VectorBlock):
    """Loads as a job starts. An element is active if its bit is set and it lies below ``limit``.

    ``enabled`` has a bit for each byte of the step at byte ``offset`` of a repeat, and is all ones
    outside the repeat forms. ``active`` has the blocks of a repeat that hold an active element.
    """

    offset: Signal
    enabled: Signal
    active: Signal

    def __init__(self, config: Config) -> None:
        super().__init__(
            config,
            offset=In(range(REPEAT_BYTES)),
            enabled=Out(config.width),
            active=Out(REPEAT_BLOCKS),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, plan, upcoming = self._config, self.issue.plan, self.issue.upcoming
        mask = Signal(MASK_BITS, init=-1)
        limit = Signal(range(MASK_BITS + 1), init=MASK_BITS)
        with m.If(self.issue.start & upcoming.counts_mask):
            m.d.sync += [mask.eq(-1), limit.eq(upcoming.job.mask)]
        with m.Elif(self.issue.start & upcoming.loads_mask):
            m.d.sync += [mask.eq(upcoming.job.mask), limit.eq(MASK_BITS)]

        # An element has 16 bits or 32.
        is_16_bit = plan.size[0]
        first = Mux(plan.repeats, Mux(is_16_bit, self.offset[1:], self.offset[2:]), 0)
        first = named(m, "first", first)
        left = named(m, "left", limit - first)

        def enabled(step: int) -> Value:
            most = step // 2
            index = exact_log2(most)
            bits = pick(mask, first[index:], most)
            bits = Cat(pick(bits, first[index - 1], most // 2), bits[most // 2 :])
            bits &= Mux(left[-1], 0, Mux(left[index:].any(), -1, ones_below(left[:index], most)))
            bits = named(m, f"bits{step}", bits[:most])
            return Mux(is_16_bit, spread(bits, 2), spread(bits[: most // 2], 4))

        m.d.comb += self.enabled.eq(Mux(plan.repeats, by_step(config, plan, enabled), -1))

        # A block has sixteen 16-bit elements, or eight of 32 bits.
        used = named(m, "used", Cat(byte.any() for byte in cut(mask, 8)))
        whole = named(m, "whole", ones_below(Mux(is_16_bit, limit[4:], limit[3:]), len(used)))
        begun = Mux(limit[:3].any() | (is_16_bit & limit[3]), Cat(1, whole), whole)
        m.d.comb += self.active.eq(Mux(is_16_bit, used[0::2] | used[1::2], used) & begun)
        return m
