"""Events as lines for people, and as JSON."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from enum import IntEnum
from statistics import median_low
from typing import Any

from veclane.io.names import printable
from veclane.isa.arithmetic import Reduce
from veclane.isa.command import Command, MemoryBody
from veclane.isa.faults import FAULT_MEANINGS
from veclane.isa.footprint import accesses, has_repeats, shape_of
from veclane.isa.ops import Role, Slot, Source
from veclane.isa.record import WORD_BITS

from .decode import Listing
from .events import CATEGORIES, Event, FaultEvent, Packet, RegisterAccess, Run, Transaction

COLUMNS = ("cycle", "end", "latency", "command", "event")

_SOURCE_MARKS = {Source.TENSOR: "", Source.IMMEDIATE: "#", Source.ELEMENT: "*"}
#: The bytes of a write whose strobes still fit on a line.
_SHOWN_STROBES = 128


def row(event: Event) -> list[str]:
    """A cell for each of `COLUMNS`."""
    match event:
        case Packet():
            command, text = _cell(event.number), _packet(event)
        case Transaction():
            numbers = (packet.number for packet in event.commands or ())
            command, text = "..".join(map(_cell, dict.fromkeys(numbers))), _transaction(event)
        case FaultEvent():
            command, text = _cell(event.command), _fault(event)
        case RegisterAccess():
            name = event.register or f"offset {_hex(event.offset)}"
            command, text = "", f"{event.kind} {name} = {_hex(event.value)}{_outcome(event)}"
    return [str(event.cycle), _cell(event.end), _cell(event.latency), command, text]


def summary(run: Run) -> Iterator[str]:
    """The lines under the table of a run's events."""
    for category in CATEGORIES:
        members = [event for event in run.events if event.category == category]
        times = [each.latency for each in members if each.latency and category != "commands"]
        spread = times and f", latency {min(times)} to {max(times)}, median {median_low(times)}"
        if members:
            yield f"{category}: {len(members)}{spread or ''}"
    if not run.events:
        yield "nothing to list"
    if "cycles" in run.counters:
        yield f"busy cycles, as read from COUNT_CYCLES: {run.counters['cycles']}"


def document(listing: Listing) -> dict[str, Any]:
    """The listing as JSON."""
    lists = {key: [] for key in ("runs", "commands", "transactions", "faults", "registers")}
    for number, run in enumerate(listing.runs):
        lists["runs"].append(_facts(run, "first_cycle", "last_cycle", "counters"))
        for event in run.events:
            key = "transactions" if isinstance(event, Transaction) else event.category
            lists[key].append({"run": number, **_facts(event, "cycle", "end"), **_record(event)})
    return {**_facts(listing, "scope", "period_ns"), **lists, "warnings": listing.warnings}


def _record(event: Event) -> dict[str, Any]:
    match event:
        case Packet(command=command):
            facts = _facts(event, "latency", "number", "accepted", "via", "dropped", "problem")
            op = command and command.head.opcode.name
            if event.origin:
                facts["source"] = _facts(event.origin, "op", "file", "line")
            return {"op": op, **facts, "fields": command and _fields(command)}
        case Transaction():
            return _facts(event, "latency", "kind", "address", "beats", "response") | {
                "strobes": None if event.strobes is None else hex(event.strobes),
                "command": event.command and event.command.number,
                "possible_commands": event.commands and [each.number for each in event.commands],
            }
        case FaultEvent():
            facts = _facts(event, "command", "address", "position", "inferred")
            return {"cause": event.cause and event.cause.name, **facts}
        case RegisterAccess():
            return _facts(event, "latency", "kind", "register", "offset", "value", "response")


def _facts(owner: object, *names: str) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names}


def _fields(command: Command) -> dict[str, Any]:
    fields = asdict(command.head) | asdict(command.body)
    named = {key: value.name for key, value in fields.items() if isinstance(value, IntEnum)}
    return {**fields, **named, "axes": [asdict(axis) for axis in command.axes]}


def _packet(packet: Packet) -> str:
    unread = "malformed command" if packet.is_malformed else "command"
    text = _command(packet.command) if packet.command else f"{unread}: {packet.problem}"
    route = {"registers": " (pushed)", "ring": " (fetched)"}.get(packet.via, "")
    text += route + (" (dropped after a fault)" if packet.dropped else "")
    if origin := packet.origin:
        text += printable(f"  ({origin.op} at {os.path.basename(origin.file)}:{origin.line})")
    return text


def _command(command: Command) -> str:
    """Its op, type and shape, and then the operands and options of its row in the table of ops."""
    head, body, opcode = command.head, command.body, command.head.opcode
    words, shape = [opcode.name], shape_of(command)
    if opcode.operands:
        size = f"repeats={shape[0]}" if has_repeats(command) else str(list(shape))
        converts = opcode.role(Slot.DST) is Role.CONVERTED
        words += [f"{head.dtype.name}{f' to {head.aux_dtype.name}' * converts}".lower(), size]
    if isinstance(body, MemoryBody):
        words.append(f"gm={body.pointer:#x}")
    for slot, access in accesses(command).items():
        words.append(f"{slot.name.lower()}={_SOURCE_MARKS[access.source]}{access.word:#x}")
    for name in opcode.op.options:
        record = head if name in head.layout() else body
        value, width = getattr(record, name), record.layout()[name].width
        if value is not Reduce.NONE and (value or width > 1):
            text = f"{value:#x}" if width == WORD_BITS else getattr(value, "name", value)
            words.append(f"{name}={text}")
    return " ".join(words)


def _transaction(burst: Transaction) -> str:
    beats = "1 beat" if burst.beats == 1 else f"{burst.beats or '?'} beats"
    text = f"  {burst.kind} {_hex(burst.address)}, {beats}"
    if burst.strobes is not None and (written := burst.strobes.bit_count()) < burst.size:
        text += f", {written} of {burst.size} bytes"
        text += f" ({burst.strobes:#x})" if burst.size <= _SHOWN_STROBES else ""
    return text + _outcome(burst)


def _fault(fault: FaultEvent) -> str:
    if fault.cause is None:
        return "FAULT: irq rose, and the dump shows no read of FAULT_CAUSE"
    name = f"probably {fault.cause.name}" if fault.inferred else fault.cause.name
    place = "" if fault.address is None else f" at {fault.address:#x}"
    place += "" if fault.position is None else f" at position {fault.position} of the index"
    return f"FAULT {name}{place}: {FAULT_MEANINGS[fault.cause]}"


def _outcome(event: Transaction | RegisterAccess) -> str:
    if event.end is None:
        return ": open"
    return "" if event.response == "OKAY" else f": {event.response or 'response unknown'}"


def _hex(number: int | None) -> str:
    return "?" if number is None else f"{number:#x}"


def _cell(number: int | None) -> str:
    return "" if number is None else str(number)
