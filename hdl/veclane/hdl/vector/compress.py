"""``compress``: packed words, the fill and the count."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config

from ..jobs import count_bits
from ..lib.logic import SIZES, choose, merge_bytes, named
from ..lib.streams import Stream, fires
from .compactor import Compactor
from .plan import Target, VectorBlock, narrow_bytes, register, result_layout, step_layout

_COUNT_BYTES = 4


class Compress(VectorBlock):
    """Packs a narrow step each cycle.

    A step that completes a packed word writes it at the front of ``dst``. Any other step writes a
    word of fill at the back, so the two meet as the source ends. In place, the back is still to be
    read, and those words wait until then. The unfinished word and the count come last.
    """

    i: Stream
    o: Stream

    def __init__(self, config: Config) -> None:
        steps, results = step_layout(config), result_layout(config)
        super().__init__(config, i=In(stream.Signature(steps)), o=Out(stream.Signature(results)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, upcoming, out = self.issue.plan, self.issue.upcoming, self.o.p
        width = narrow_bytes(self._config)
        index = exact_log2(width)
        m.submodules.compactor = compactor = Compactor(width, count_bits=count_bits(self._config))
        step, packed, kept = self.i.p, compactor.o, compactor.kept
        m.d.comb += [
            compactor.clear.eq(self.issue.start),
            compactor.i.valid.eq(self.i.valid),
            compactor.i.p.data.eq(step.src0),
            compactor.i.p.keep.eq(step.chosen & step.inside),
            compactor.i.p.last.eq(step.last),
            self.i.ready.eq(compactor.i.ready),
            packed.ready.eq(self.o.ready),
        ]

        unfinished = register(8 * width, "unfinished")
        with m.If(fires(packed)):
            stays = named(m, "stays", Mux(packed.p.completes, 0, packed.p.earlier))
            m.d.sync += unfinished.eq(
                Cat(
                    Mux(stay, unfinished.word_select(n, 8), packed.p.data.word_select(n, 8))
                    for n, stay in enumerate(stays)
                )
            )

        in_place = register(1, "in_place")
        # Words of fill that are pending, less one.
        pending = register(len(kept) - index + 1, "pending")
        at_end = register(1, "at_end")
        fills, flushes, counts = Signal(), Signal(), Signal()

        with m.FSM():
            with m.State("PACK"):
                m.d.comb += [
                    fills.eq(~packed.p.completes),
                    self.o.valid.eq(packed.valid & ~(fills & in_place)),
                ]
                with m.If(fires(packed) & fills & in_place):
                    m.d.sync += pending.eq(pending + 1)
                with m.If(fires(packed) & packed.p.last):
                    m.next = "FILL"
                with m.If(self.issue.start & upcoming.compresses & upcoming.empty):
                    m.next = "COUNT"
            with m.State("FILL"):
                m.d.comb += [fills.eq(1), self.o.valid.eq(~pending[-1])]
                with m.If(pending[-1]):
                    m.next = "FLUSH"
                with m.Elif(self.o.ready):
                    m.d.sync += pending.eq(pending - 1)
            with m.State("FLUSH"):
                m.d.comb += [flushes.eq(1), self.o.valid.eq(kept[:index].any())]
                with m.If(self.o.ready):
                    m.next = "COUNT"
            with m.State("COUNT"):
                m.d.comb += [counts.eq(1), self.o.valid.eq(1)]
                with m.If(self.o.ready):
                    m.next = "PACK"

        earlier = named(m, "earlier", Mux(flushes, -1, packed.p.earlier)[:width])
        m.d.comb += [
            out.data.eq(merge_bytes(earlier, unfinished, packed.p.data)),
            out.top.eq(width - 1),
            out.last.eq(counts),
        ]
        with m.If(fills):
            m.d.comb += [
                out.data.eq(plan.job.scalar1.replicate(width // 8)),
                out.target.eq(Target.BACK),
            ]
            with m.If(at_end):
                m.d.comb += out.top.eq(plan.extent[:index])
        with m.If(flushes):
            m.d.comb += out.top.eq(kept[:index] - 1)
        with m.If(counts):
            m.d.comb += [
                out.data[: 8 * _COUNT_BYTES].eq(choose(plan.size, [kept >> s for s in SIZES])),
                out.top.eq(_COUNT_BYTES - 1),
                out.target.eq(Target.COUNT),
            ]

        with m.If(fires(self.o) & fills):
            m.d.sync += at_end.eq(0)
        with m.If(self.issue.start):
            job = upcoming.job
            m.d.sync += [in_place.eq(job.dst == job.src0), pending.eq(-1), at_end.eq(1)]
        return m
