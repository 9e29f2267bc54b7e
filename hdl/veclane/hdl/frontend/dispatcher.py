"""Starting commands in order, as soon as no earlier one is in their way."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config, pipelines_commands
from veclane.isa.faults import Fault
from veclane.isa.ops import Slot, Unit
from veclane.isa.registers import REGISTER_BITS

from .. import buffer
from ..jobs import memory_job, unit_port, vector_job
from ..lib.logic import choose, delayed
from ..lib.pipeline import Pipeline
from ..lib.streams import Stream, fires
from .coherence import KeptLines
from .decoder import decoded_layout
from .scalars import ScalarFetcher
from .scoreboard import PAGE_BITS, Scoreboard, entry_layout, probe_layout

#: A command has completed, or has been refused.
COMPLETION = data.StructLayout({"valid": 1, "fault": Fault, "number": REGISTER_BITS})
#: `Dispatcher.completions` has an entry for each `Unit`, and this one for commands that reach none.
FRONT_END = 0
COMPLETIONS = data.ArrayLayout(COMPLETION, len(Unit) + 1)
#: The order in which operands are checked. The sources come first, as `_sequence` needs.
PROBE_ORDER = (Slot.SRC0, Slot.SRC1, *(slot for slot in Slot if not slot.has_kind))


class Dispatcher(wiring.Component):
    """Number the commands, hand each to its unit, and report each completion.

    It starts and numbers nothing while ``halted``, and ``resume`` numbers from 0 again. It shares
    the vector unit's ``aux`` port to read scalars. Bit ``unit`` of ``running`` is high while that
    unit has a command.

    A command that meets no hazard takes 10 cycles, or 11 with a scalar in the buffer. If the lane
    `pipelines_commands`, it waits in a register here while the decoder reads the next.
    """

    i: Stream
    vector: Any
    reader: Any
    writer: Any
    vector_aux: Any
    aux: Any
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
                "halted": In(1),
                "resume": In(1),
                "completions": Out(COMPLETIONS),
                "running": Out(len(Unit) + 1),
                "hazard": Out(1),
                "busy": Out(1),
            }
        )
        self._ports = {Unit.VECTOR: self.vector, Unit.READER: self.reader, Unit.WRITER: self.writer}
        self._command: Stream = stream.Signature(decoded_layout(config)).create(path=("command",))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command = self._command.p
        if pipelines_commands(self._config):
            with Pipeline(m, self.i, self._command) as pipe:
                pipe.stage("held")
                pipe.output()
        else:
            wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self._command))

        number = Signal(REGISTER_BITS)
        has_started = Signal()
        m.d.sync += has_started.eq(self._starts())
        with m.If(self.resume):
            m.d.sync += number.eq(0)
        with m.Elif(has_started | self.completions[FRONT_END].valid):
            m.d.sync += number.eq(number + 1)
        m.d.comb += self.completions[FRONT_END].number.eq(number)
        m.d.comb += self.completions[FRONT_END].fault.eq(command.fault)

        probe = Signal(probe_layout(self._config))
        candidate = Signal(entry_layout(self._config))
        scoreboards = self._add_scoreboards(m, number, candidate, probe)
        scalars = self._add_scalars(m)
        if self._config.cache_lines:
            self._add_kept_lines(m, candidate.pages)
        issuing = self._sequence(m, scoreboards, probe, scalars)
        for unit, port in self._ports.items():
            may_start = (command.unit == unit) & ~scoreboards[unit].full & ~self.halted
            may_start = delayed(m, f"{unit.name.lower()}_may_start", may_start)
            m.d.comb += port.job.valid.eq(issuing & may_start)
        return m

    def _starts(self) -> Value:
        return Cat(fires(port.job) for port in self._ports.values()).any()

    def _sequence(
        self, m: Module, scoreboards: dict[Unit, Scoreboard], probe: Any, scalars: ScalarFetcher
    ) -> Any:
        """Take a command through its waits. Returns whether they are over.

        Scalars are read while the operands are checked, and again if that found a conflict. The
        sources are checked against every command that had not finished when the first read began.
        """
        offer, command = self._command, self._command.p
        fetches = Cat(source.fetch for source in command.sources).any()
        is_blocked = Cat(scoreboard.hazard for scoreboard in scoreboards.values()).any()
        has_no_job = (command.fault != Fault.NONE) | (
            command.is_empty & (command.unit != Unit.VECTOR)
        )

        operand = Signal(range(len(Slot) + Scoreboard.LATENCY + 1))
        is_stale = Signal()
        with m.If(Cat(scoreboard.found for scoreboard in scoreboards.values()).any()):
            m.d.sync += is_stale.eq(fetches)
        m.d.sync += [operand.eq(0), probe.active.eq(0)]

        def probe_next() -> None:
            spans = [command.ranges[slot].as_value() for slot in PROBE_ORDER]
            written = [n for n, slot in enumerate(PROBE_ORDER) if slot.is_written]
            m.d.sync += [
                operand.eq(operand + 1),
                probe.active.eq(operand < len(Slot)),
                probe.span.eq(choose(operand, spans)),
                probe.writes.eq(operand.matches(*written)),
            ]
            m.next = "PROBE"
            with m.If((operand == len(Slot) + Scoreboard.LATENCY - 1) | ~self.running.any()):
                m.next = "WAIT"

        with m.FSM(name="dispatching") as fsm:
            with m.State("IDLE"), m.If(offer.valid):
                with m.If(has_no_job | self.halted):
                    m.next = "SKIP"
                with m.Else():
                    m.d.comb += scalars.start.eq(1)
                    probe_next()
            with m.State("SKIP"):
                m.d.comb += [self.completions[FRONT_END].valid.eq(~self.halted), offer.ready.eq(1)]
                m.next = "IDLE"
            with m.State("PROBE"):
                probe_next()
            with m.State("WAIT"), m.If(~is_blocked & ~scalars.busy):
                m.next = "ISSUE"
                with m.If(is_stale):
                    m.d.comb += scalars.start.eq(1)
                    m.d.sync += is_stale.eq(0)
                    m.next = "WAIT"
            with m.State("ISSUE"):
                with m.If(self._starts() | self.halted):
                    m.next = "RELEASE"
            with m.State("RELEASE"):
                m.d.comb += offer.ready.eq(1)
                m.next = "IDLE"

        m.d.comb += [
            self.hazard.eq(fsm.ongoing("WAIT") & is_blocked),
            self.busy.eq(offer.valid | ~fsm.ongoing("IDLE") | self.running.any()),
        ]
        return fsm.ongoing("ISSUE")

    def _add_scoreboards(
        self, m: Module, number: Signal, candidate: Any, probe: Any
    ) -> dict[Unit, Scoreboard]:
        command, rules = self._command.p, self._command.p.memory.rules
        start, end = rules.allocation_start, rules.allocation_end
        ends_inside = delayed(m, "ends_inside_page", end[:PAGE_BITS].any())
        m.d.comb += [
            candidate.unit.eq(command.unit),
            candidate.ranges.eq(command.ranges),
            candidate.pages.first.eq(Cat(1, start[PAGE_BITS:])),
            candidate.pages.last.eq(Cat(ends_inside, end[PAGE_BITS:])),
            candidate.direct.eq(command.memory.direct),
            candidate.reduces.eq(command.memory.tile.reduce != Reduce.NONE),
        ]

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

    def _add_kept_lines(self, m: Module, pages: Any) -> None:
        m.submodules.kept_lines = kept_lines = KeptLines(self._config)
        m.d.comb += [
            kept_lines.pages.eq(pages),
            kept_lines.caches.eq(~self._command.p.memory.contiguous),
            kept_lines.keeps.eq(self._command.p.keeps_lines),
            kept_lines.reads.eq(fires(self.reader.job)),
            kept_lines.writes.eq(fires(self.writer.job)),
            kept_lines.forget.eq(self.resume),
            self.reader.job.p.expire.eq(kept_lines.expire),
        ]

    def _add_scalars(self, m: Module) -> ScalarFetcher:
        command = self._command.p
        m.submodules.scalars = fetcher = ScalarFetcher(self._config)
        wiring.connect(m, wiring.flipped(self.vector_aux), fetcher.client)
        wiring.connect(m, fetcher.port, wiring.flipped(self.aux))
        m.d.comb += [
            fetcher.sources.eq(command.sources),
            fetcher.size.eq(command.size),
            self.vector.job.p.eq(command.vector),
            self.vector.job.p.scalar0.eq(fetcher.values[0]),
            self.vector.job.p.scalar1.eq(fetcher.values[1]),
            self.reader.job.p.eq(command.memory),
            self.reader.job.p.tile.scalar.eq(fetcher.values[1]),
            self.writer.job.p.eq(command.memory),
            self.writer.job.p.tile.scalar.eq(fetcher.values[0]),
        ]
        return fetcher
