"""The vector unit."""

from operator import or_
from typing import Any

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode

from ..buffer import read_port, write_port
from ..jobs import unit_port, vector_job
from ..lib.logic import tree
from ..lib.streams import Stream, fires
from ..traits import is_one_of
from .cast import Cast
from .compare import Compare
from .compress import Compress
from .elementwise import Elementwise
from .folder import Folder
from .gearbox import MaskGearbox
from .iota import Iota
from .mask import MaskRegister
from .mask_reader import MaskReader
from .plan import register
from .select import Select
from .sequencer import Sequencer
from .sources import Operands, SourceAddresses
from .writer import ResultWriter

#: The datapath of each op that has elements.
DATAPATHS = {
    Opcode.COMPARES: Compare,
    Opcode.SELECT: Select,
    Opcode.SELECT_BITS: Select,
    Opcode.COMPRESS: Compress,
    Opcode.ELEMENTWISE: Elementwise,
    Opcode.CAST: Cast,
    Opcode.IOTA: Iota,
}


class VectorUnit(wiring.Component):
    """Runs the ops that stay inside UB, in order. The `Sequencer` takes each through three phases.

    ::

        fetch                        execute                                write

        SourceAddresses ─ src0, src1 ──────────────┐
                                                   ├─ Operands ─ a datapath ─ ResultWriter ─ dst
        MaskReader ─ aux ─────────── MaskGearbox ──┘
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
        m.submodules.sequencer = sequencer = Sequencer(config)
        fetch, execute, write = sequencer.fetch, sequencer.execute, sequencer.write
        wiring.connect(m, wiring.flipped(control.job), sequencer.job)

        def add(name: str, part: Any, phase: Any) -> Any:
            m.submodules[name] = part
            wiring.connect(m, phase, part.issue)
            return part

        operands = add("operands", Operands(config), execute)
        walks = []
        for name in ("src0", "src1"):
            walks.append(walk := add(f"{name}_addresses", SourceAddresses(config, name), fetch))
            port = getattr(self, name)
            wiring.connect(m, walk.address, wiring.flipped(port.address))
            wiring.connect(m, wiring.flipped(port.word), getattr(operands, name))
        mask_reader = add("mask_reader", MaskReader(config), fetch)
        gearbox = add("gearbox", MaskGearbox(config), execute)
        wiring.connect(m, mask_reader.port, wiring.flipped(self.aux))
        wiring.connect(m, mask_reader.o, gearbox.i)
        wiring.connect(m, gearbox.o, operands.chosen)
        mask = add("mask", MaskRegister(config), execute)
        m.d.comb += [mask.offset.eq(operands.offset), operands.enabled.eq(mask.enabled)]

        datapaths = {}
        for opcode, kind in DATAPATHS.items():
            if kind in datapaths or (opcode.op.arithmetic and not config.arithmetic):
                continue
            if opcode.op.arithmetic and config.arithmetic_width < config.width:
                folder = Folder(config, opcode)
                datapaths[kind] = add(f"{_name(kind)}_folder", folder, execute)
                m.submodules[_name(kind)] = inner = kind(folder.narrow)
                wiring.connect(m, folder.inner, inner)
            else:
                datapaths[kind] = add(_name(kind), kind(config), execute)
        writer = add("writer", ResultWriter(config), write)
        wiring.connect(m, writer.port, wiring.flipped(self.dst))
        self._steer(m, execute, operands.o, datapaths, writer.i)

        m.d.comb += [
            sequencer.fetching.eq(Cat(mask_reader.busy, *(w.address.valid for w in walks)).any()),
            sequencer.executing.eq(operands.busy),
            sequencer.writing.eq(writer.busy),
            sequencer.outside.eq(walks[0].outside | walks[1].outside),
            sequencer.active.eq(mask.active),
            control.failing.eq(sequencer.failing),
            control.fault.eq(Mux(control.failing, Fault.UB_RANGE, Fault.NONE)),
        ]
        m.d.sync += [control.done.eq(writer.finished), control.working.eq(fires(operands.o))]
        return m

    def _steer(
        self, m: Module, execute: Any, steps: Stream, datapaths: dict[type, Any], results: Stream
    ) -> None:
        """Give each step to the executing op's datapath, and its results to the writer.

        The `Sequencer` lets only one datapath work at a time. Each has its own operand registers,
        so that it holds still while another one runs.
        """
        payloads = []
        for kind, datapath in datapaths.items():
            selected = register(1, f"{_name(kind)}_selected")
            opcodes = (opcode for opcode in DATAPATHS if DATAPATHS[opcode] is kind)
            with m.If(execute.start):
                m.d.sync += selected.eq(is_one_of(execute.upcoming.job.opcode, *opcodes))
            m.d.comb += [
                datapath.i.valid.eq(fires(steps) & selected),
                datapath.i.p.eq(steps.p),
                datapath.o.ready.eq(results.ready),
            ]
            payload, cleared = Value.cast(datapath.o.p), len(results.p.data) * datapath.CLEARS_DATA
            payloads.append(Cat(payload[:cleared], Mux(selected, payload[cleared:], 0)))
        m.d.comb += [
            steps.ready.eq(results.ready & Cat(each.i.ready for each in datapaths.values()).all()),
            results.valid.eq(Cat(each.o.valid for each in datapaths.values()).any()),
            results.p.eq(tree(or_, payloads)),
        ]


def _name(kind: type) -> str:
    return kind.__name__.lower()
