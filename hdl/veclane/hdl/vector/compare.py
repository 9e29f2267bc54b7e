"""``compares``: from steps to words of packed bits."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config
from veclane.isa.types import MASK_BITS

from ..lib.logic import SIZES, choose, named, pick
from ..lib.pipeline import Pipeline
from ..lib.streams import Stream, fires, is_free
from .comparator import Comparator
from .plan import VectorBlock, narrow_bytes, register, result_layout, step_elements, step_layout


class Compare(VectorBlock):
    """Compares a step each cycle. Latency is five cycles from the last step of a result word."""

    i: Stream
    o: Stream
    mask: Signal

    def __init__(self, config: Config) -> None:
        steps, results = step_layout(config), result_layout(config)
        super().__init__(
            config,
            i=In(stream.Signature(steps)),
            o=Out(stream.Signature(results)),
            mask=In(MASK_BITS),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        job = self.issue.plan.job
        m.submodules.comparator = comparator = Comparator(self._config.width)
        judged = stream.Signature(0).create()
        with Pipeline(m, self.i, judged, in_step=True) as pipe:
            taken = pipe.stage("taken")
            pipe.stage("examined")
            m.d.comb += [
                comparator.en.eq(pipe.advance & taken.valid),
                comparator.a.eq(taken.src0),
                comparator.b.eq(taken.src1),
                comparator.dtype.eq(job.dtype),
                comparator.mode.eq(job.mode),
            ]
            decided = pipe.stage("decided", holds=comparator.holds)
            true = named(m, "true", decided.holds & decided.inside)
            by_size = [true[(1 << s) - 1 :: 1 << s] for s in SIZES]
            gathered = pipe.stage("gathered", bits=choose(self.issue.plan.size, by_size))
            self._pack(m, judged, gathered.bits, gathered.last)
        return m

    def _pack(self, m: Module, step: Stream, bits: Value, last: Value) -> None:
        """Gather the steps' bits into *lines* of ``width`` bits, eight of which make a word."""
        config, plan, width = self._config, self.issue.plan, self._config.width
        in_line, in_word = exact_log2(width), exact_log2(8 * width)
        grain = exact_log2(narrow_bytes(config)) - SIZES[-1]

        grains = register(max(in_word, exact_log2(MASK_BITS)) - grain, "grains")
        per_step = register(in_line + 1, "per_step")
        line, word = register(width, "line"), register(8 * width, "word")
        position = named(m, "position", grains.shift_left(grain))
        # The position of the step's last bit.
        through = named(m, "through", position | (per_step - 1)[:in_line])

        longer = named(m, "longer", line | (bits << position[:in_line])[:width])

        def mask_line(elements: int) -> Value:
            repeated = self.mask[:elements].replicate(max(1, width // elements))
            return pick(repeated, position[in_line:], width)

        in_use = Mux(plan.size[0], mask_line(MASK_BITS), mask_line(MASK_BITS // 2))
        masked = named(m, "masked", Mux(plan.repeats, longer & in_use, longer))

        m.d.comb += [step.ready.eq(is_free(self.o)), self.o.p.data.eq(word)]
        with m.If(step.ready):
            m.d.sync += self.o.valid.eq(step.valid & (last | through[:in_word].all()))
        with m.If(fires(step)):
            ended = register(1, "ended")
            m.d.sync += [
                word.word_select(position[in_line:in_word], width).eq(masked),
                line.eq(Mux(through[:in_line].all(), 0, longer)),
                grains.eq(grains + per_step[grain:]),
                ended.eq(last),
            ]
        last_bit = choose(plan.size, [plan.extent >> s for s in SIZES])
        m.d.comb += [self.o.p.last.eq(ended), self.o.p.top.eq(Mux(ended, last_bit >> 3, -1))]
        with m.If(self.issue.start):
            m.d.sync += [
                per_step.eq(step_elements(config, self.issue.upcoming)),
                grains.eq(0),
                line.eq(0),
            ]
