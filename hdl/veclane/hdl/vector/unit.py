"""The vector unit."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault

from ..buffer import read_port, write_port
from ..jobs import unit_port, vector_job
from ..lib.streams import Stream, fires
from .choices import Choices
from .compare import Compare
from .compress import Compress
from .mask import MaskRegister
from .plan import briefing, decode, plan_layout, register
from .runs import AuxRuns
from .select import Select
from .sources import Operands, SourceWalk
from .writer import ResultWriter


class VectorUnit(wiring.Component):
    """Runs ``compares``, ``select``, ``select_bits``, ``compress`` and SET_MASK, one at a time.

    ::

        src0, src1 ──────────────┐           ┌─ Compare  ─┐
                                 ├─ Operands ┼─ Select   ─┼─ ResultWriter ─ dst
        aux ─ AuxRuns ─ Choices ─┘           └─ Compress ─┘
    """

    control: Any
    src0: Any
    src1: Any
    aux: Any
    dst: Stream

    def __init__(self, config: Config) -> None:
        self._config = config
        source = Out(read_port(config, config.width))
        super().__init__(
            {
                "control": In(unit_port(vector_job(config))),
                "src0": source,
                "src1": source,
                "aux": source,
                "dst": Out(write_port(config, config.width)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, control = self._config, self.control
        brief: Any = briefing(config).create()
        plan = brief.plan

        def add(name: str, part: Any) -> Any:
            m.submodules[name] = part
            wiring.connect(m, brief, part.brief)
            return part

        operands = add("operands", Operands(config))
        walks = []
        for name in ("src0", "src1"):
            walks.append(walk := add(f"{name}_walk", SourceWalk(config, name)))
            port = getattr(self, name)
            wiring.connect(m, walk.address, wiring.flipped(port.address))
            wiring.connect(m, wiring.flipped(port.word), getattr(operands, name))
        runs, choices = add("runs", AuxRuns(config)), add("choices", Choices(config))
        wiring.connect(m, runs.port, wiring.flipped(self.aux))
        wiring.connect(m, runs.o, choices.i)
        wiring.connect(m, choices.o, operands.chosen)

        mask = add("mask", MaskRegister(config))
        compare = add("compare", Compare(config))
        select = add("select", Select(config))
        compress = add("compress", Compress(config))
        writer = add("writer", ResultWriter(config))
        wiring.connect(m, writer.port, wiring.flipped(self.dst))

        # Each op can take a step whenever the writer can take a result. It has its own operand
        # registers, so that it holds still while another op runs.
        ops = [(compare, plan.compares), (select, plan.selects), (compress, plan.compresses)]
        for op, runs_now in ops:
            m.d.comb += [
                op.i.valid.eq(fires(operands.o) & runs_now),
                op.i.p.eq(operands.o.p),
                op.o.ready.eq(writer.i.ready),
            ]
        results = [Value.cast(op.o.p) for op in (compare, select, compress)]
        m.d.comb += [
            compare.mask.eq(mask.mask),
            operands.o.ready.eq(writer.i.ready),
            writer.i.valid.eq(Cat(op.o.valid for op, _ in ops).any()),
            writer.i.p.eq(Mux(plan.compares, results[0], Mux(plan.selects, *results[1:]))),
        ]

        busy = self._sequence(m, brief, writer.finished)
        outside = (walks[0].outside | walks[1].outside) & mask.active
        m.d.sync += [
            control.failing.eq(busy & outside.any()),
            control.working.eq(fires(operands.o)),
        ]
        m.d.comb += control.fault.eq(Mux(control.failing, Fault.UB_RANGE, Fault.NONE))
        return m

    def _sequence(self, m: Module, brief: Any, written: Value) -> Value:
        """Hold the next job, start it when the last is done, and say whether one is running."""
        job, layout = self.control.job, plan_layout(self._config)
        upcoming, plan = register(layout, "upcoming"), register(layout, "plan")
        waiting, busy = Signal(), Signal()
        finishes = busy & (written | (plan.empty & ~plan.compresses))
        m.d.comb += [
            job.ready.eq(~waiting),
            brief.start.eq(waiting & ~busy),
            brief.upcoming.eq(upcoming),
            brief.plan.eq(plan),
        ]
        m.d.sync += self.control.done.eq(finishes)
        with m.If(fires(job)):
            m.d.sync += waiting.eq(1)
            m.d.sync += [upcoming[name].eq(v) for name, v in decode(self._config, job.p).items()]
        with m.If(brief.start):
            m.d.sync += [waiting.eq(0), busy.eq(1), plan.eq(upcoming)]
        with m.If(finishes):
            m.d.sync += busy.eq(0)
        return busy
