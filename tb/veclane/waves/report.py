"""Events as lines for people, and as JSON."""

from dataclasses import asdict
from enum import IntEnum
from typing import Any

from veclane.isa.command import Command, Form, MemoryBody
from veclane.isa.faults import FAULT_MEANINGS
from veclane.isa.ops import Opcode, Source, Unit

from .events import Access, Event, Packet, Stop, Transaction
from .owners import COPIES

COLUMNS = ("cycle", "end", "latency", "command", "event")

_WITHOUT_AUX = (*COPIES, Opcode.COMPARES)
#: The bytes of a write whose strobes still fit on a line.
_SHOWN_STROBES = 128


def row(event: Event) -> list[str]:
    """A cell for each of `COLUMNS`."""
    match event:
        case Packet():
            command, text = _cell(event.number), _packet(event)
        case Transaction():
            numbers = (owner.number for owner in event.owners or ())
            command, text = "..".join(map(_cell, dict.fromkeys(numbers))), _transaction(event)
        case Stop():
            command, text = _cell(event.command), _stop(event)
        case Access():
            name = event.register or f"offset {_hex(event.offset)}"
            command, text = "", f"{event.kind} {name} = {_hex(event.value)}{_outcome(event)}"
    return [str(event.cycle), _cell(event.end), _cell(event.latency), command, text]


def record(event: Event) -> dict[str, Any]:
    times = {"cycle": event.cycle, "end": event.end, "latency": event.latency}
    match event:
        case Packet(command=command):
            facts = _facts(event, "number", "accepted", "via", "dropped", "problem")
            op = command and command.head.opcode.name
            return {"op": op, **times, **facts, "fields": command and _fields(command)}
        case Transaction():
            numbers = event.owners and [owner.number for owner in event.owners]
            return {
                **_facts(event, "kind", "address", "beats", "response"),
                **times,
                "strobes": None if event.strobes is None else hex(event.strobes),
                "command": numbers[0] if numbers and numbers[0] == numbers[1] else None,
                "possible_commands": numbers,
            }
        case Stop():
            facts = _facts(event, "cycle", "end", "command", "address", "inferred")
            return {"cause": event.cause and event.cause.name, **facts}
        case Access():
            return {**_facts(event, "kind", "register", "offset", "value", "response"), **times}


def _facts(event: Event, *names: str) -> dict[str, Any]:
    return {name: getattr(event, name) for name in names}


def _fields(command: Command) -> dict[str, Any]:
    fields = asdict(command.head) | asdict(command.body)
    named = {key: value.name for key, value in fields.items() if isinstance(value, IntEnum)}
    return {**fields, **named, "axes": [asdict(axis) for axis in command.axes]}


def _packet(packet: Packet) -> str:
    unread = "malformed command" if packet.is_malformed else "command"
    text = _command(packet.command) if packet.command else f"{unread}: {packet.problem}"
    pushed = " (pushed)" if packet.via == "registers" else ""
    return text + pushed + (" (dropped after a fault)" if packet.dropped else "")


def _command(command: Command) -> str:
    head, body, op = command.head, command.body, command.head.opcode
    words = [op.name, head.dtype.name.lower()]
    if isinstance(body, MemoryBody):
        words += [str([axis.size for axis in command.axes]), f"gm={body.pointer:#x}"]
    elif op is Opcode.SET_MASK:
        return f"{op.name} high={body.mask_high:#x} low={body.mask_low:#x}"
    elif op is Opcode.COMPARES:
        size = f"[{body.count}]" if head.form is Form.COUNT else f"repeats={body.rows}"
        words += [size, head.mode.name]
    else:
        words.append(str([body.rows, body.count] if op is Opcode.SELECT else [body.count]))
    if op.unit is not Unit.WRITER:
        words.append(f"dst={head.dst:#x}")
    if op.unit is not Unit.READER:
        words.append(_source("src0", head.src0_kind, head.src0))
    if op.unit is Unit.VECTOR:
        words.append(_source("src1", head.src1_kind, head.src1))
    if op not in _WITHOUT_AUX:
        words.append(f"aux={head.aux:#x}")
    if isinstance(body, MemoryBody) and op not in COPIES:
        words.append(f"dim={head.dim} boundary={body.boundary}")
    return " ".join(words)


def _source(name: str, kind: Source, value: int) -> str:
    mark = {Source.TENSOR: "", Source.IMMEDIATE: "#", Source.ELEMENT: "*"}[kind]
    return f"{name}={mark}{value:#x}"


def _transaction(burst: Transaction) -> str:
    beats = "1 beat" if burst.beats == 1 else f"{burst.beats or '?'} beats"
    text = f"  {burst.kind} {_hex(burst.address)}, {beats}"
    if burst.strobes is not None and (written := burst.strobes.bit_count()) < burst.size:
        text += f", {written} of {burst.size} bytes"
        text += f" ({burst.strobes:#x})" if burst.size <= _SHOWN_STROBES else ""
    return text + _outcome(burst)


def _stop(stop: Stop) -> str:
    if stop.cause is None:
        return "FAULT: irq rose, and the dump shows no read of FAULT_CAUSE"
    name = f"probably {stop.cause.name}" if stop.inferred else stop.cause.name
    place = "" if stop.address is None else f" at {stop.address:#x}"
    return f"FAULT {name}{place}: {FAULT_MEANINGS[stop.cause]}"


def _outcome(event: Transaction | Access) -> str:
    if event.end is None:
        return ": open"
    return "" if event.response == "OKAY" else f": {event.response or 'response unknown'}"


def _hex(number: int | None) -> str:
    return "?" if number is None else f"{number:#x}"


def _cell(number: int | None) -> str:
    return "" if number is None else str(number)
