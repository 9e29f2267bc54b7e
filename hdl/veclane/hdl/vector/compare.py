"""``compares``: from steps to words of packed bits."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream
from amaranth.utils import exact_log2

from veclane.isa.ops import Opcode

from ..lib.logic import SIZES, choose, named
from ..lib.pipeline import Pipeline
from ..lib.streams import Stream, fires, is_free
from .comparator import Comparator
from .plan import Datapath, narrow_bytes, register, step_elements


class Compare(Datapath):
    """Compares a step each cycle. Latency is five cycles from the last step of a result word."""

    CLEARS_DATA = True

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan = self.issue.plan
        m.submodules.comparator = comparator = Comparator(self._config.width)
        judged = stream.Signature(0).create()
        with Pipeline(m, self.i, judged, in_step=True) as pipe:
            taken = pipe.stage(
                "taken",
                dtype=plan.job.dtype,
                mode=plan.job.mode,
                elements=step_elements(self._config, plan),
            )
            pipe.stage("examined", size=taken.dtype[:2])
            m.d.comb += [
                comparator.en.eq(pipe.advance & taken.valid),
                comparator.a.eq(taken.src0),
                comparator.b.eq(taken.src1),
                comparator.dtype.eq(taken.dtype),
                comparator.mode.eq(taken.mode),
            ]
            decided = pipe.stage("decided", holds=comparator.holds)
            true = named(m, "true", decided.holds & decided.inside)
            by_size = [true[(1 << s) - 1 :: 1 << s] for s in SIZES]
            self._pack(m, judged, pipe.stage("gathered", bits=choose(decided.size, by_size)))
        return m

    def _pack(self, m: Module, handshake: Stream, step: Any) -> None:
        """Gather the steps' bits into *lines* of ``width`` bits, eight of which make a word."""
        width = self._config.width
        in_line, in_word = exact_log2(width), exact_log2(8 * width)
        grain = exact_log2(narrow_bytes(self._config)) - SIZES[-1]

        grains = Signal(in_word - grain)
        line = Signal(width)
        word, ended = register(8 * width, "word"), register(1, "ended")
        position = named(m, "position", grains.shift_left(grain))
        # The position of the step's last bit.
        through = named(m, "through", position | (step.elements - 1)[:in_line])
        longer = named(m, "longer", line | (step.bits << position[:in_line])[:width])

        m.d.comb += [
            handshake.ready.eq(is_free(self.o)),
            self.o.p.data.eq(word),
            self.o.p.last.eq(ended),
        ]
        with m.If(handshake.ready):
            m.d.sync += self.o.valid.eq(handshake.valid & (step.last | through.all()))
        with m.If(fires(handshake)):
            m.d.sync += [
                word.word_select(position[in_line:], width).eq(longer),
                line.eq(Mux(step.last | through[:in_line].all(), 0, longer)),
                grains.eq(Mux(step.last, 0, through[grain:] + 1)),
                ended.eq(step.last),
            ]
        with m.If(self.issue.start & (self.issue.upcoming.job.opcode != Opcode.COMPARES)):
            m.d.sync += word.eq(0)
