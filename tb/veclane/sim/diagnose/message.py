"""The text of a diagnosis."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from veclane.hdl.symbols import TOP
from veclane.isa.faults import Fault
from veclane.isa.ops import Unit
from veclane.isa.program import FaultRecord, Program

from ..check import describe_fault, describe_origin, show_value
from ..recorder.timeline import Held, Span, Timeline
from ..recorder.writes import Write, at_port, port_signal
from ..source import source_text
from .command_writes import UNKNOWN, CommandWrites, WriteError, WrongByte
from .elements import describe_inputs, element_at
from .first_mismatch import FirstMismatch

_LABEL_WIDTH = 8
#: What a command that is stuck in each of the recorder's limits waits for.
_AWAITED = {
    "work": "nothing: it keeps moving elements",
    "bank": "a bank of UB or of the write combiner",
    "queue": "room for another AXI transaction",
    "bus": "nothing: it keeps moving AXI beats",
    "memory": "its AXI transactions to finish",
    "generator": "the shared address generator, which the other memory unit has",
    "setup": "its own unit: no bank, bus or other unit holds it up",
}


@dataclass
class Diagnosis:
    """As a string it is the message: a title, the user's line, and then labelled facts."""

    program: Program = field(repr=False)
    lines: list[str] = field(default_factory=list)
    command: int | None = None
    """The number of the command that went wrong first."""
    cycle: int | None = None
    signal: str | None = None
    """The signal to look at in that cycle, by its path below the top module."""

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def add(self, label: str, *facts: str) -> None:
        for n, fact in enumerate(facts):
            self.lines.append(f"  {'' if n else label:{_LABEL_WIDTH}} {fact}")

    def add_title(self, text: str, command: int) -> None:
        self.command = command
        source = source_text(self.program.origins[command])
        self.lines += [text, f"    {source}"] if source else [text]

    def add_mismatch(
        self, mismatch: FirstMismatch, record: Path, timeline: Timeline, fault: FaultRecord | None
    ) -> None:
        """``fault`` is the one at which the lane stopped."""
        step, span = mismatch.command.step, mismatch.command.span
        call = describe_origin(self.program.origins[step.number])
        self.add_title(f"command {step.number} is the first to go wrong: {call}", step.number)
        if mismatch.wrong_byte:
            self._add_values(mismatch.command, mismatch.wrong_byte)
            self._add_write_cycle(mismatch.command, mismatch.wrong_byte, record)
        else:
            fault = fault if fault and fault.command == step.number else None
            self.add("expected", self._describe(step.fault))
            self.add("actual", self._describe(fault))
            if fault:
                self.add_fault_cycle(timeline, fault)
            else:
                self._add_end_cycle(span, "with no fault")
        self.add_span(span)
        if mismatch.corrupted is not None:
            self.add("corrupts", f"a source that {self._name(mismatch.corrupted)} was reading")
        if hazard := mismatch.hazard:
            earlier, later = hazard.earlier, hazard.later
            self.add(
                "hazard",
                f"{hazard.kind}, which the lane did not wait for:",
                f"{self._name(later.step.number)} started in cycle {later.span.start},",
                f"while {self._name(earlier.step.number)} ran until cycle {earlier.last_cycle}",
            )

    def add_span(self, span: Span) -> None:
        if span.unit:
            end = "and never completed" if span.end is None else f"to {span.end}"
            self.add("ran", f"in the {_unit_name(span.unit)}, from cycle {span.start} {end}")

    def add_running(self, span: Span) -> None:
        assert span.unit
        since = f"in the {_unit_name(span.unit)} since cycle {span.start}"
        self.add("running", f"{self._name(span.number)}, {since}")

    def add_wait(self, span: Span, running: list[Span]) -> None:
        """What one of the ``running`` commands of a hung lane waits for."""
        oldest = next(other for other in running if other.unit is span.unit)
        if span.stuck:
            self.add("", f"waits for {_AWAITED[span.stuck.limit]}")
        elif oldest is not span:
            self.add("", f"waits for command {oldest.number}, which must complete first")

    def add_held(self, held: Held) -> None:
        unit = self.program.commands[held.number].head.opcode.unit
        if held.conflicts:
            awaited = [f"command {n}, whose memory it shares" for n in sorted(held.conflicts)]
        elif unit in held.full:
            awaited = [f"room in the {_unit_name(unit)}"]
        else:
            awaited = [f"the {_unit_name(unit)} to take it"]
        self.add("next", self._name(held.number), *(f"waits for {each}" for each in awaited))

    def add_fault_cycle(self, timeline: Timeline, fault: FaultRecord) -> None:
        if not (span := timeline.spans.get(fault.command)) or span.end is None:
            return
        if span.unit is None:
            self._add_cycle(span.end, "dispatcher.completions.0.fault", "refused it")
            return
        unit = span.unit.name.lower()
        for generator in (f"{unit}_generator", "shared_generator"):
            cycle = timeline.generator_faults.get(generator, -1)
            if fault.cause.has_address and span.start <= cycle <= span.end:
                position = f"{fault.address}, its position in the command's index"
                what = position if fault.cause is Fault.INDEX_RANGE else "the address"
                self._add_cycle(cycle, f"{generator}.fault_address", f"first showed {what}")
                return
        self._add_cycle(span.end, f"{unit}.control__fault", "reported it")

    def _add_values(self, command: CommandWrites, wrong: WrongByte) -> None:
        element = element_at(self.program, command.step, wrong.address)
        size = element.dtype.itemsize
        first, at = np.searchsorted(command.addresses, [element.address, wrong.address])
        self.add("element", element.name)
        self.add("expected", _show(command.expected[first : first + size], element.dtype))
        self.add("actual", _show(command.actual[first : first + size], element.dtype))
        if more := np.unique(command.addresses[command.is_wrong] // size).size - 1:
            things = ("byte" if size == 1 else "element") + "s" * (more > 1)
            self.add("also", f"the command got {more:,} more {things} wrong")
        if command.is_result[at]:
            bits = int(command.expected[at] ^ command.actual[at])
            self.add("inputs", *describe_inputs(self.program, command.step, wrong.address, bits))

    def _add_write_cycle(self, command: CommandWrites, wrong: WrongByte, record: Path) -> None:
        """The signal is at the unit's port, unless the buffer stored what it was not given."""
        if not (write := wrong.write):
            self._add_end_cycle(command.span, "which had not written the element")
            return
        requested = at_port(record, write)
        if requested and _was_obeyed(requested, write, wrong):
            write = requested
        place, what = wrong.error.value
        cycle = write.address_cycle if wrong.error is WriteError.WRONG_ADDRESS else write.cycle
        self._add_cycle(cycle, write.signals[place], what)
        if requested and write is not requested and write.port:
            port = f"{TOP}.{port_signal(write.port)}"
            self.add("", f"look in the buffer: {port} had requested another write")

    def _add_end_cycle(self, span: Span, what: str) -> None:
        skipped = "dispatcher.completions.0.valid"
        signal = f"{span.unit.name.lower()}.control__done" if span.unit else skipped
        self._add_cycle(span.end or span.start, signal, f"ended the command, {what}")

    def _add_cycle(self, cycle: int, signal: str, what: str) -> None:
        self.cycle, self.signal = cycle, signal
        self.add("cycle", f"{cycle}, when {TOP}.{signal} {what}")

    def _name(self, command: int) -> str:
        return f"command {command} ({describe_origin(self.program.origins[command])})"

    def _describe(self, fault: FaultRecord | None) -> str:
        if fault and fault.cause is Fault.INDEX_RANGE:
            return f"{describe_fault(self.program, fault)}, at position {fault.address}"
        return describe_fault(self.program, fault) if fault else "no fault"


def _unit_name(unit: Unit) -> str:
    return "vector unit" if unit is Unit.VECTOR else unit.name.lower()


def _was_obeyed(requested: Write, stored: Write, wrong: WrongByte) -> bool:
    """Whether the buffer did with the wrong byte what its port was asked to."""
    asked, done = requested.byte(wrong.address), stored.byte(wrong.address)
    if wrong.error is WriteError.MISSING:
        return asked is not None and not asked[0]
    return asked == done


def _show(data: np.ndarray, dtype: np.dtype) -> str:
    values = data.tolist()
    if UNKNOWN not in values:
        return show_value(bytes(values), dtype)
    digits = "".join("xx" if byte == UNKNOWN else f"{byte:02x}" for byte in reversed(values))
    return f"unknown (bits 0x{digits})"
