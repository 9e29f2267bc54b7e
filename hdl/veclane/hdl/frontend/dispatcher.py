"""Starting commands in order, as soon as no earlier one is in their way."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Slot, Unit
from veclane.isa.registers import REGISTER_BITS

from .. import buffer
from ..jobs import memory_job, unit_port, vector_job
from ..lib.logic import choose, delayed
from ..lib.streams import Stream, fires
from .decoder import decoded_layout
from .scalars import ScalarFetcher
from .scoreboard import PAGE_BITS, Scoreboard, entry_layout, probe_layout

#: A command has completed, or has been refused.
COMPLETION = data.StructLayout({"valid": 1, "fault": Fault, "number": REGISTER_BITS})
#: `Dispatcher.completions` has an entry for each `Unit`, and this one for commands that reach none.
FRONT_END = 0
COMPLETIONS = data.ArrayLayout(COMPLETION, len(Unit) + 1)


class Dispatcher(wiring.Component):
    """Number the commands, hand each to its unit, and report each completion.

    It starts nothing while ``halted``, and ``resume`` numbers from 0 again. It borrows the vector
    unit's ``aux`` port to read scalars. Bit ``unit`` of ``running`` is high while that unit has a
    command.
    """

    i: Stream
    vector: Any
    reader: Any
    writer: Any
    vector_aux: Any
    aux: Any
    source_known: Signal
    halted: Signal
    resume: Signal
    completions: Any
    running: Signal
    hazard: Signal
    busy: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "i": In(stream.Signature(decoded_layout(config))),
                "vector": Out(unit_port(vector_job(config))),
                "reader": Out(unit_port(memory_job(config))),
                "writer": Out(unit_port(memory_job(config))),
                "vector_aux": In(buffer.read_port(config, config.width)),
                "aux": Out(buffer.read_port(config, config.width)),
                "source_known": In(2),  # as in `Decoder`
                "halted": In(1),
                "resume": In(1),
                "completions": Out(COMPLETIONS),
                "running": Out(len(Unit) + 1),
                "hazard": Out(1),
                "busy": Out(1),
            }
        )
        self._ports = {Unit.VECTOR: self.vector, Unit.READER: self.reader, Unit.WRITER: self.writer}

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command = self.i.p

        number = Signal(REGISTER_BITS)
        with m.If(self.resume):
            m.d.sync += number.eq(0)
        with m.Elif(fires(self.i)):
            m.d.sync += number.eq(number + 1)
        m.d.comb += self.completions[FRONT_END].number.eq(number)
        m.d.comb += self.completions[FRONT_END].fault.eq(command.fault)

        probe = Signal(probe_layout(self._config))
        scoreboards = self._add_scoreboards(m, number, probe)
        scalars = self._add_scalars(m)
        issuing = self._sequence(m, scoreboards, probe, scalars)
        for unit, port in self._ports.items():
            may_start = (command.unit == unit) & ~scoreboards[unit].full & ~self.halted
            may_start = delayed(m, f"{unit.name.lower()}_may_start", may_start)
            m.d.comb += port.job.valid.eq(issuing & may_start)
        return m

    def _sequence(
        self, m: Module, scoreboards: dict[Unit, Scoreboard], probe: Any, scalars: ScalarFetcher
    ) -> Any:
        """Take a command through its waits. Returns whether they are over."""
        command = self.i.p
        fetches = Cat(source.fetch for source in command.sources).any()
        is_blocked = Cat(scoreboard.hazard for scoreboard in scoreboards.values()).any()
        is_blocked |= fetches & self.running[Unit.VECTOR]
        has_no_job = (command.fault != Fault.NONE) | (
            command.is_empty & (command.unit != Unit.VECTOR)
        )

        operand = Signal(range(len(Slot) + Scoreboard.LATENCY))
        m.d.sync += probe.active.eq(0)

        with m.FSM(name="dispatching") as fsm:
            with m.State("IDLE"), m.If(self.i.valid & ~self.halted):
                m.d.sync += operand.eq(0)
                with m.If(has_no_job):
                    m.next = "SKIP"
                with m.Elif(self.running.any() | fetches):
                    m.next = "PROBE"
                with m.Else():
                    m.next = "ISSUE"
            with m.State("SKIP"):
                m.d.comb += self.completions[FRONT_END].valid.eq(~self.halted)
                m.d.comb += self.i.ready.eq(1)
                m.next = "IDLE"
            with m.State("PROBE"):
                m.d.sync += [
                    operand.eq(operand + 1),
                    probe.active.eq(operand < len(Slot)),
                    probe.span.eq(choose(operand, [span.as_value() for span in command.ranges])),
                    probe.writes.eq(
                        operand.matches(*(int(slot) for slot in Slot if slot.is_written))
                    ),
                ]
                with m.If(operand == len(Slot) + Scoreboard.LATENCY - 1):
                    m.next = "WAIT"
            with m.State("WAIT"), m.If(~is_blocked):
                m.d.comb += scalars.start.eq(fetches & ~self.halted)
                m.next = "ISSUE"
                with m.If(fetches):
                    m.next = "FETCH"
            with m.State("FETCH"), m.If(~scalars.busy):
                m.next = "ISSUE"
            with m.State("ISSUE"):
                started = Cat(fires(port.job) for port in self._ports.values()).any()
                with m.If(started):
                    m.next = "RELEASE"
                with m.Elif(self.halted):
                    m.next = "IDLE"
            with m.State("RELEASE"):
                m.d.comb += self.i.ready.eq(1)
                m.next = "IDLE"

        m.d.comb += [
            self.hazard.eq(fsm.ongoing("WAIT") & is_blocked),
            self.busy.eq(~fsm.ongoing("IDLE") | self.running.any()),
        ]
        return fsm.ongoing("ISSUE")

    def _add_scoreboards(self, m: Module, number: Signal, probe: Any) -> dict[Unit, Scoreboard]:
        command, rules = self.i.p, self.i.p.memory.rules
        candidate = Signal(entry_layout(self._config))
        m.d.comb += [
            candidate.unit.eq(command.unit),
            candidate.ranges.eq(command.ranges),
            candidate.pages.first.eq(rules.allocation_start[PAGE_BITS:]),
        ]
        last_page = (rules.allocation_end - 1)[PAGE_BITS:]
        m.d.comb += candidate.pages.last.eq(delayed(m, "last_page", last_page))

        scoreboards = {}
        for unit, port in self._ports.items():
            scoreboards[unit] = scoreboard = Scoreboard(self._config, unit)
            m.submodules[f"{unit.name.lower()}_scoreboard"] = scoreboard
            m.d.comb += [
                scoreboard.candidate.eq(candidate),
                scoreboard.number.eq(number),
                scoreboard.probe.eq(probe),
                scoreboard.add.eq(fires(port.job)),
                scoreboard.retire.eq(port.done),
                self.running[unit].eq(scoreboard.busy),
                self.completions[unit].valid.eq(port.done),
                self.completions[unit].fault.eq(port.fault),
                self.completions[unit].number.eq(scoreboard.oldest),
            ]
        return scoreboards

    def _add_scalars(self, m: Module) -> ScalarFetcher:
        command = self.i.p
        m.submodules.scalars = fetcher = ScalarFetcher(self._config)
        wiring.connect(m, wiring.flipped(self.vector_aux), fetcher.client)
        wiring.connect(m, fetcher.port, wiring.flipped(self.aux))
        m.d.comb += [
            fetcher.sources.eq(command.sources),
            fetcher.load.eq(self.source_known),
            fetcher.size.eq(command.size),
            self.vector.job.p.eq(command.vector),
            self.vector.job.p.scalar0.eq(fetcher.scalars[0]),
            self.vector.job.p.scalar1.eq(fetcher.scalars[1]),
            self.reader.job.p.eq(command.memory),
            self.reader.job.p.tile.scalar.eq(fetcher.scalars[1]),
            self.writer.job.p.eq(command.memory),
            self.writer.job.p.tile.scalar.eq(fetcher.scalars[0]),
        ]
        return fetcher
