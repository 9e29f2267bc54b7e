"""The vector unit."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode

from ..buffer import read_port, write_port
from ..jobs import unit_port, vector_job
from ..lib.logic import one_hot_choose
from ..lib.streams import Stream, fires
from ..traits import is_one_of
from .compare import Compare
from .compress import Compress
from .gearbox import MaskGearbox
from .mask import MaskRegister
from .mask_reader import MaskReader
from .plan import decode, issue_port, plan_layout, register
from .select import Select
from .sources import Operands, SourceAddresses
from .writer import ResultWriter

#: The datapath of each op that has elements. It turns a stream of steps into one of results.
DATAPATHS = {
    Opcode.COMPARES: Compare,
    Opcode.SELECT: Select,
    Opcode.SELECT_BITS: Select,
    Opcode.COMPRESS: Compress,
}


class VectorUnit(wiring.Component):
    """Runs the ops that stay inside UB, one at a time.

    ::

        src0, src1 ─────────────────────┐           ┌─ Compare  ─┐
                                        ├─ Operands ┼─ Select   ─┼─ ResultWriter ─ dst
        aux ─ MaskReader ─ MaskGearbox ─┘           └─ Compress ─┘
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
        issue: Any = issue_port(config).create()

        def add(name: str, part: Any) -> Any:
            m.submodules[name] = part
            wiring.connect(m, issue, part.issue)
            return part

        operands = add("operands", Operands(config))
        walks = []
        for name in ("src0", "src1"):
            walks.append(walk := add(f"{name}_addresses", SourceAddresses(config, name)))
            port = getattr(self, name)
            wiring.connect(m, walk.address, wiring.flipped(port.address))
            wiring.connect(m, wiring.flipped(port.word), getattr(operands, name))
        mask_reader = add("mask_reader", MaskReader(config))
        gearbox = add("gearbox", MaskGearbox(config))
        wiring.connect(m, mask_reader.port, wiring.flipped(self.aux))
        wiring.connect(m, mask_reader.o, gearbox.i)
        wiring.connect(m, gearbox.o, operands.chosen)

        mask = add("mask", MaskRegister(config))
        writer = add("writer", ResultWriter(config))
        wiring.connect(m, writer.port, wiring.flipped(self.dst))
        kinds = dict.fromkeys(DATAPATHS.values())
        datapaths = {kind: add(kind.__name__.lower(), kind(config)) for kind in kinds}
        m.d.comb += datapaths[Compare].mask.eq(mask.mask)
        self._steer(m, issue, operands.o, datapaths, writer.i)

        busy = self._sequence(m, issue, writer.finished)
        outside = (walks[0].outside | walks[1].outside) & mask.active
        m.d.sync += [
            control.failing.eq(busy & outside.any()),
            control.working.eq(fires(operands.o)),
        ]
        m.d.comb += control.fault.eq(Mux(control.failing, Fault.UB_RANGE, Fault.NONE))
        return m

    def _steer(
        self, m: Module, issue: Any, steps: Stream, datapaths: dict[Any, Any], results: Stream
    ) -> None:
        """Give each step to the running op's datapath, and its results to the writer.

        A datapath can take a step whenever the writer can take a result. It has its own operand
        registers, so that it holds still while another one runs.
        """
        selects = []
        for kind, datapath in datapaths.items():
            selects.append(selected := register(1, f"{kind.__name__.lower()}_selected"))
            opcodes = (opcode for opcode in DATAPATHS if DATAPATHS[opcode] is kind)
            with m.If(issue.start):
                m.d.sync += selected.eq(is_one_of(issue.upcoming.job.opcode, *opcodes))
            m.d.comb += [
                datapath.i.valid.eq(fires(steps) & selected),
                datapath.i.p.eq(steps.p),
                datapath.o.ready.eq(results.ready),
            ]
        outputs = [datapath.o for datapath in datapaths.values()]
        m.d.comb += [
            steps.ready.eq(results.ready),
            results.valid.eq(Cat(output.valid for output in outputs).any()),
            results.p.eq(one_hot_choose(selects, [Value.cast(output.p) for output in outputs])),
        ]

    def _sequence(self, m: Module, issue: Any, written: Value) -> Value:
        """Hold the next job, start it when the last is done, and say whether one is running."""
        job, layout = self.control.job, plan_layout(self._config)
        upcoming, plan = register(layout, "upcoming"), register(layout, "plan")
        waiting, busy = Signal(), Signal()
        finishes = busy & (written | (plan.empty & ~plan.compresses))
        m.d.comb += [
            job.ready.eq(~waiting),
            issue.start.eq(waiting & ~busy),
            issue.upcoming.eq(upcoming),
            issue.plan.eq(plan),
        ]
        m.d.sync += self.control.done.eq(finishes)
        with m.If(fires(job)):
            m.d.sync += waiting.eq(1)
            m.d.sync += [upcoming[name].eq(v) for name, v in decode(m, job.p).items()]
        with m.If(issue.start):
            m.d.sync += [waiting.eq(0), busy.eq(1), plan.eq(upcoming)]
        with m.If(finishes):
            m.d.sync += busy.eq(0)
        return busy
