"""``compress``: packed words, the fill and the count."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.utils import exact_log2

from ..jobs import count_bits
from ..lib.logic import SIZES, choose, merge_bytes, named
from ..lib.streams import fires
from .compactor import Compactor
from .plan import Datapath, Target, narrow_bytes, register

_COUNT_BYTES = 4


class Compress(Datapath):
    """Packs a narrow step each cycle.

    A step that completes a packed word writes it at the front of ``dst``. Any other step writes a
    word of fill at the back, so the two meet as the source ends. In place, the back is still to be
    read, and those words wait until then. The unfinished word and the count come last. No other job
    executes until they are written, so the plan holds still.
    """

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
            compactor.i.p.keep.eq(step.chosen & step.in_tensor),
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
        fills = Signal()
        postpones = Signal()
        flushes = Signal()
        counts = Signal()

        with m.FSM() as fsm:
            with m.State("PACK"):
                m.d.comb += [
                    fills.eq(~packed.p.completes),
                    self.o.valid.eq(packed.valid & ~(fills & in_place)),
                ]
                m.d.comb += postpones.eq(fires(packed) & fills & in_place)
                with m.If(fires(packed) & packed.p.last):
                    m.next = "FILL"
                with m.If(self.issue.start & upcoming.compresses & upcoming.empty):
                    m.next = "COUNT"
            with m.State("FILL"):
                m.d.comb += [fills.eq(1), self.o.valid.eq(~pending[-1])]
                with m.If(pending[-1]):
                    m.next = "FLUSH"
            with m.State("FLUSH"):
                m.d.comb += [flushes.eq(1), self.o.valid.eq(kept[:index].any())]
                with m.If(self.o.ready):
                    m.next = "COUNT"
            with m.State("COUNT"):
                m.d.comb += [counts.eq(1), self.o.valid.eq(1)]
                with m.If(self.o.ready):
                    m.next = "PACK"

        with m.If(postpones | (fsm.ongoing("FILL") & fires(self.o))):
            m.d.sync += pending.eq(pending + Cat(1, fsm.ongoing("FILL")).as_signed())

        earlier = named(m, "earlier", Mux(flushes, -1, packed.p.earlier)[:width])
        m.d.comb += [
            out.data.eq(merge_bytes(earlier, unfinished, packed.p.data)),
            out.top.eq(width - 1),
            out.target.eq(Target.FRONT),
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
