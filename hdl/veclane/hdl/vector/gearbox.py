"""Regrouping runs of mask bits, of any length, into one bit for each byte of a step."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config

from ..lib.logic import SIZES, choose, named, ones_below, rotate_down, spread
from ..lib.streams import Stream, fires
from .mask_reader import run_layout
from .plan import VectorBlock, narrow_bytes, register, step_elements


class MaskGearbox(VectorBlock):
    """A ring of bits that takes a run and gives a step in the same cycle. Latency is one cycle."""

    i: Stream
    o: Stream

    def __init__(self, config: Config) -> None:
        runs, steps = stream.Signature(run_layout(config)), stream.Signature(config.width)
        super().__init__(config, i=In(runs), o=Out(steps))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, width, run = self._config, self._config.width, self.i.p
        index = exact_log2(width)
        # A step takes a multiple of this many bits: log2 of the widest elements in a narrow step.
        grain = exact_log2(narrow_bytes(config)) - SIZES[-1]

        ring = register(2 * width, "ring")
        put, take = register(index + 1, "put"), register(index + 1, "take")
        per_step = register(index + 1, "per_step")
        # The job's last run has come. The next job's runs wait.
        complete = Signal(init=1)
        # The number of bits held, less a constant, so that a sign answers each question.
        surplus = Signal(index + 2)
        excess = Signal(index + 2)

        m.d.comb += [
            self.i.ready.eq(excess[-1] & ~complete),
            self.o.valid.eq(~surplus[-1] | complete),
        ]
        with m.If(fires(self.i)):
            # A whole word is written. The next run overwrites what lies past this one's end.
            behind = named(m, "behind", ones_below(put[:index], width))
            fresh = named(m, "fresh", Mux(put[index], Cat(behind, ~behind), Cat(~behind, behind)))
            turned = named(m, "turned", rotate_down(run.bits, run.skip - put, 1))
            m.d.sync += [
                ring.eq((turned.replicate(2) & fresh) | (ring & ~fresh)),
                put.eq(put + run.length),
                complete.eq(run.last),
            ]
        with m.If(fires(self.o)):
            m.d.sync += take[grain:].eq(take[grain:] + per_step[grain:])
        gain = named(m, "gain", Mux(fires(self.i), run.length, 0))
        for count in (surplus, excess):
            with m.If(fires(self.o)):
                m.d.sync += count.eq(count + gain - per_step)
            with m.Else():
                m.d.sync += count.eq(count + gain)

        with m.If(self.issue.start):
            upcoming = self.issue.upcoming
            elements = step_elements(config, upcoming)
            m.d.sync += [
                per_step.eq(elements),
                surplus.eq(-elements),
                excess.eq(-width - 1),
                Cat(put, take).eq(0),
                complete.eq(upcoming.empty | ~upcoming.uses_aux),
            ]

        # ``take`` is a multiple of ``per_step``, so folding halves down is as good as a shift.
        window = ring
        for bit in reversed(range(grain, index + 1)):
            half = 1 << bit
            low = Mux(take[bit], window[half : 2 * half], window[:half])
            window = named(m, f"window{half}", Cat(low, window[half:width]))
        by_size = [spread(window[: width >> s], 1 << s) for s in SIZES]
        m.d.comb += self.o.p.eq(choose(self.issue.plan.size, by_size))
        return m
