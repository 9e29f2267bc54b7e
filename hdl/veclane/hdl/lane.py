"""The whole lane."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring

from veclane.isa.config import Config, has_loader
from veclane.isa.faults import Fault
from veclane.isa.ops import Unit

from .buffer import UnifiedBuffer
from .counters import Counters
from .frontend.decoder import Decoder
from .frontend.dispatcher import Dispatcher
from .frontend.intake import Intake
from .frontend.ring import RingFetcher
from .frontend.supervisor import Supervisor
from .frontend.timeout import PushTimeout
from .lib.logic import choose, named
from .lib.streams import chain, fires
from .memory.generator import AddressGenerator
from .memory.reader import Reader
from .memory.writer import Writer
from .ports import (
    attach_attributes,
    attach_commands,
    attach_memory,
    attach_registers,
    top_signature,
)
from .registers import Registers
from .traits import is_one_of
from .vector.unit import VectorUnit


class Lane(wiring.Component):
    """The top level. Its members are the flat ports of `top_signature`."""

    irq: Signal

    def __init__(self, config: Config) -> None:
        self._ring = RingFetcher(config)
        self._intake = Intake(config)
        self._decoder = Decoder(config)
        self._dispatcher = Dispatcher(config)
        self._supervisor = Supervisor()
        self._vector = VectorUnit(config)
        self._reader = Reader(config)
        self._writer = Writer(config)
        self._generators = _generators(config)
        self._counters = Counters(config)
        self._registers = Registers(config)
        self._config = config
        super().__init__(top_signature(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ring = self._ring
        m.submodules.intake = self._intake
        m.submodules.decoder = self._decoder
        m.submodules.dispatcher = self._dispatcher
        m.submodules.supervisor = self._supervisor
        m.submodules.vector = self._vector
        m.submodules.reader = self._reader
        m.submodules.writer = self._writer
        m.submodules.counters = self._counters
        m.submodules.registers = self._registers

        attach_commands(m, self, self._intake.beats)
        attach_registers(m, self, self._registers.bus)
        attach_memory(m, self, self._reader.axi, self._writer.axi)
        attach_attributes(m, self, self._registers.attributes)
        wiring.connect(m, self._writer.fills, self._reader.fills)
        self._add_generators(m)
        self._connect_commands(m)
        busy = self._connect_faults(m)
        self._connect_interrupt(m, busy)
        self._connect_reports(m, busy, self._add_buffer(m))
        return m

    def _add_generators(self, m: Module) -> None:
        units = {Unit.READER: self._reader, Unit.WRITER: self._writer}
        for name, generator in self._generators.items():
            m.submodules[f"{name}_generator"] = generator
            for unit, client in zip(generator.units, generator.clients, strict=True):
                wiring.connect(m, units[unit].generator, client)

    def _connect_commands(self, m: Module) -> None:
        dispatcher = self._dispatcher
        wiring.connect(m, self._registers.pushes, self._intake.pushes)
        wiring.connect(m, self._registers.ring, self._ring.registers)
        wiring.connect(m, self._ring.reads, self._reader.fetches)
        wiring.connect(m, self._ring.intake, self._intake.ring)
        m.d.comb += self._registers.room.eq(self._intake.room)
        wiring.connect(m, chain(m, self._intake.o, self._decoder), dispatcher.i)
        wiring.connect(m, dispatcher.vector, self._vector.control)
        wiring.connect(m, dispatcher.reader, self._reader.control)
        wiring.connect(m, dispatcher.writer, self._writer.control)
        wiring.connect(m, self._vector.aux, dispatcher.vector_aux)
        m.d.comb += self._intake.hold.eq(self._reader.clearing | self._writer.clearing)

    def _add_buffer(self, m: Module) -> UnifiedBuffer:
        readers = {
            "vector_src0": self._vector.src0,
            "vector_src1": self._vector.src1,
            "vector_aux": self._dispatcher.aux,
            "writer_tile": self._writer.tile,
            **{f"{name}_index": generator.index for name, generator in self._generators.items()},
        }
        # The loader goes first. Behind a slower gather it would keep meeting it, bank after bank.
        writers = {"loader_tile": self._reader.direct_tile} if has_loader(self._config) else {}
        writers |= {"reader_tile": self._reader.tile, "vector_dst": self._vector.dst}
        m.submodules.buffer = buffer = UnifiedBuffer(
            self._config,
            readers={name: len(port.word.p) // 8 for name, port in readers.items()},
            writers={name: len(port.p.strobe) for name, port in writers.items()},
        )
        for name, port in (readers | writers).items():
            wiring.connect(m, port, getattr(buffer, name))
        return buffer

    def _connect_faults(self, m: Module) -> Value:
        """Returns whether the lane is busy."""
        supervisor, registers = self._supervisor, self._registers
        front_end = (self._intake, self._decoder, self._dispatcher)
        units = (self._vector, self._reader, self._writer)
        generators = list(self._generators.values())
        failing = Cat(block.failing for block in (*(unit.control for unit in units), *generators))
        resuming = (self._ring, self._intake, self._dispatcher, *generators)
        address = choose(supervisor.source[Unit.WRITER], [g.fault_address for g in generators])
        has_address = is_one_of(supervisor.cause, *(fault for fault in Fault if fault.has_address))
        m.d.comb += [
            supervisor.completions.eq(self._dispatcher.completions),
            supervisor.failing.eq(failing.any()),
            supervisor.active.eq(Cat(block.busy for block in front_end).any()),
            supervisor.abort.eq(registers.control.abort | self._add_push_timeout(m)),
            supervisor.clear.eq(registers.control.clear_fault),
            *(block.halted.eq(supervisor.halted) for block in (self._ring, *front_end)),
            *(block.resume.eq(supervisor.resume) for block in resuming),
            registers.cause.eq(supervisor.cause),
            registers.command.eq(supervisor.number),
            registers.address.eq(Mux(has_address, address, 0)),
        ]
        return named(m, "busy", Mux(supervisor.halted, ~supervisor.faulted, supervisor.active))

    def _add_push_timeout(self, m: Module) -> Value:
        """Returns whether it has expired. The vector unit needs no bus to finish a command."""
        m.submodules.push_timeout = timeout = PushTimeout()
        reads, writes = self._reader.axi, self._writer.axi
        transfers = Cat(fires(channel) for channel in (reads.r, writes.w, writes.b))
        works = self._counters.working | self._dispatcher.running[Unit.VECTOR]
        m.d.comb += [
            timeout.waiting.eq(self._registers.pushes.valid),
            timeout.progress.eq(transfers.any() | works),
        ]
        return timeout.expired

    def _connect_interrupt(self, m: Module, busy: Value) -> None:
        supervisor, registers = self._supervisor, self._registers
        has_worked, was_done = Signal(), Signal()
        with m.If(supervisor.halted | ~registers.mode.done_irq):
            m.d.sync += has_worked.eq(0)
        with m.Elif(busy | registers.control.clear_done):
            m.d.sync += has_worked.eq(busy)
        m.d.sync += was_done.eq(registers.status.done)
        m.d.comb += [
            registers.status.done.eq(has_worked & ~busy),
            self.irq.eq(supervisor.faulted | was_done),
        ]

    def _connect_reports(self, m: Module, busy: Value, buffer: UnifiedBuffer) -> None:
        counters, status, dispatcher = self._counters, self._registers.status, self._dispatcher
        units = (self._vector, self._reader, self._writer)
        m.d.comb += [
            status.busy.eq(busy),
            status.fault.eq(self._supervisor.faulted),
            *(status[unit.name.lower()].eq(dispatcher.running[unit]) for unit in Unit),
            status.hazard.eq(dispatcher.hazard),
            status.partial.eq(self._intake.partial),
            counters.busy.eq(busy),
            counters.working.eq(Cat(unit.control.working for unit in units).any()),
            counters.bank_conflict.eq(buffer.conflict),
            counters.hazard.eq(dispatcher.hazard),
            counters.completions.eq(dispatcher.completions),
            counters.reader_activity.eq(self._reader.activity),
            counters.writer_activity.eq(self._writer.activity),
            counters.clear.eq(self._registers.control.clear_counters),
            self._registers.counter.eq(counters.shown),
        ]


def _generators(config: Config) -> dict[str, AddressGenerator]:
    units = (Unit.READER, Unit.WRITER)
    if config.address_generators == 1:
        return {"shared": AddressGenerator(config, *units)}
    return {unit.name.lower(): AddressGenerator(config, unit) for unit in units}
