"""Putting a culprit into words."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from veclane.hdl.symbols import TOP
from veclane.isa.ops import Unit
from veclane.isa.program import FaultRecord, Program

from ..check import coordinates, describe_origin, show_value
from ..recorder.timeline import Span, Timeline
from ..recorder.writes import UB_PORTS, Write, at_port
from ..source import source_text
from .culprit import Clash, Culprit
from .deeds import UNKNOWN, Deed, Flaw, Kind
from .effects import Effect
from .elements import element_at, index, inputs

_LABEL_WIDTH = 8


@dataclass
class Account:
    """A message: a title, the user's line, and then facts, each beside its label."""

    program: Program
    command: int | None = None
    cycle: int | None = None
    signal: str | None = None
    lines: list[str] = field(default_factory=list)

    def title(self, text: str, command: int | None) -> None:
        self.command = command
        self.lines.append(text)
        if command is not None and (source := source_text(self.program.origins[command])):
            self.lines.append(f"    {source}")

    def add(self, label: str, *facts: str) -> None:
        for n, fact in enumerate(facts):
            self.lines.append(f"  {'' if n else label:{_LABEL_WIDTH}} {fact}")

    def add_moment(self, cycle: int, signal: str, what: str) -> None:
        self.cycle, self.signal = cycle, signal
        self.add("cycle", f"{cycle}, when {TOP}.{signal} {what}")

    def add_span(self, span: Span) -> None:
        if span.unit:
            end = "and never completed" if span.end is None else f"to {span.end}"
            self.add("ran", f"in the {unit_name(span.unit)}, from cycle {span.start} {end}")

    def name(self, command: int) -> str:
        return f"command {command} ({describe_origin(self.program.origins[command])})"


def unit_name(unit: Unit) -> str:
    return "vector unit" if unit is Unit.VECTOR else unit.name.lower()


def add_flaw(account: Account, record: Path, deed: Deed, flaw: Flaw) -> None:
    effect = deed.effect
    element = element_at(account.program, effect, flaw.address)
    size = element.dtype.itemsize
    first, at = np.searchsorted(deed.addresses, [element.address, flaw.address])
    expected, actual = (values[first : first + size] for values in (deed.expected, deed.actual))
    account.add("element", element.name)
    account.add("expected", show_value(expected.tobytes(), element.dtype))
    account.add("actual", _show_actual(actual, element.dtype))
    if more := np.unique(deed.addresses[deed.wrong] // size).size - 1:
        things = ("byte" if size == 1 else "element") + "s" * (more > 1)
        account.add("also", f"the command got {more:,} more {things} wrong")
    if deed.is_due[at]:
        wrong_bits = int(deed.expected[at] ^ deed.actual[at])
        account.add("inputs", *inputs(account.program, effect, flaw.address, wrong_bits))
    _add_write(account, record, deed, flaw)


def add_neighbours(account: Account, culprit: Culprit) -> None:
    if culprit.victim is not None:
        account.add("victim", f"{account.name(culprit.victim)} was still reading those bytes")
    if culprit.clash:
        account.add("hazard", *_describe_clash(account, culprit.clash))


def add_offender(account: Account, effect: Effect, address: int) -> None:
    """The element of a faulting command's tile that has that address."""
    for position in effect.positions[effect.gm_addresses == address][:1].tolist():
        shape = tuple(axis.size for axis in effect.command.axes)
        account.add("element", f"{coordinates(position, shape)} of its tile, of shape {shape}")
        account.add("inputs", *index(account.program, effect, position))


def add_fault_moment(account: Account, timeline: Timeline, fault: FaultRecord) -> None:
    if not (span := timeline.spans.get(fault.command)) or span.end is None:
        return
    if span.unit is None:
        account.add_moment(span.end, "dispatcher.i__payload.fault", "refused it")
        return
    unit = span.unit.name.lower()
    for generator, cycle in timeline.generator_faults.items():
        is_its_own = generator.startswith((unit, "shared")) and span.start <= cycle <= span.end
        if fault.address is not None and is_its_own:
            account.add_moment(cycle, f"{generator}.fault_address", "first showed the address")
            return
    account.add_moment(span.end, f"{unit}.control__fault", "reported it")


def add_completion(account: Account, span: Span, what: str) -> None:
    signal = f"{span.unit.name.lower()}.control__done" if span.unit else "dispatcher.i__ready"
    account.add_moment(span.end or span.start, signal, f"ended the command, {what}")


def _add_write(account: Account, record: Path, deed: Deed, flaw: Flaw) -> None:
    if not (write := flaw.write):
        add_completion(account, deed.span, "which had not written the element")
        return
    given = None if deed.writes_gm else at_port(record, deed.effect.unit, write)
    if given and _agree(given, write, flaw):
        write = given
    wires = write.signals
    if flaw.kind is Kind.VALUE:
        account.add_moment(write.cycle, wires.data, "carried the wrong value")
    elif flaw.kind is Kind.EARLY:
        account.add_moment(write.cycle, wires.data, "carried the right value, too early")
    elif flaw.kind is Kind.MISSING:
        account.add_moment(write.cycle, wires.strobes, "left the element out of its word")
    elif _has_results(deed, write):
        account.add_moment(write.cycle, wires.strobes, "took in a byte that is no result")
    else:
        account.add_moment(write.address_cycle, wires.address, "pointed outside the results")
    if given and write is not given:
        port = f"{TOP}.{UB_PORTS[deed.effect.unit]}"
        account.add("", f"look in the buffer: {port} had asked for something else")


def _agree(given: Write, stored: Write, flaw: Flaw) -> bool:
    """Whether the buffer did with the byte as its port was told."""
    told, done = given.byte(flaw.address), stored.byte(flaw.address)
    return told is not None and not told[0] if flaw.kind is Kind.MISSING else told == done


def _has_results(deed: Deed, write: Write) -> bool:
    """Whether a word has some of the results right, so that its address is the one meant."""
    word = (write.address <= deed.addresses) & (deed.addresses < write.address + len(write.data))
    return bool((word & deed.is_due & ~deed.wrong).any())


def _describe_clash(account: Account, clash: Clash) -> list[str]:
    earlier, later = clash.earlier, clash.later
    return [
        f"{account.name(later.effect.number)} started in cycle {later.span.start},",
        f"while {account.name(earlier.effect.number)} ran until cycle {earlier.last_cycle},",
        f"although it {clash.how}",
    ]


def _show_actual(data: np.ndarray, dtype: np.dtype) -> str:
    if UNKNOWN not in data:
        return show_value(data.astype(np.uint8).tobytes(), dtype)
    digits = "".join("xx" if byte == UNKNOWN else f"{byte:02x}" for byte in data[::-1].tolist())
    return f"unknown (bits 0x{digits})"
