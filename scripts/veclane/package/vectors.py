"""The bench's vectors: each case placed in GM, with what the golden model makes of it."""

from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

from veclane.isa.command import Command, MemoryBody
from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.program import BusError, FaultRecord, Image, Program
from veclane.isa.record import RECORD_BYTES
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import BLOCK_BYTES
from veclane.model import execute
from veclane.sim.host import most_cycles

from .cases import Case, cases, noise

#: Cases take turns at these addresses, cut to the lane's width, so that each bit is both 0 and 1.
#: From the first, tensors straddle a 4 KiB boundary.
_PLACES = (0x2AAA_AAAA_AAAA_A000 + PAGE_BYTES - BLOCK_BYTES, 0x5555_5555_5555_5000)


@dataclass(frozen=True)
class Row:
    """Some bytes of GM, as little-endian numbers."""

    address: int
    before: int
    after: int


@dataclass(frozen=True)
class Vector:
    case: Case
    rows: list[Row]
    """All of GM that the lane may touch."""
    commands: list[tuple[str, list[int]]]
    """The name of each command's op, and its records."""
    fault: FaultRecord | None
    """Its command is numbered as the lane does, from the end of the fault before it."""
    most_cycles: int


def facts(config: Config) -> dict[str, Any]:
    row_bytes = max(config.bus_bytes, BLOCK_BYTES)
    vectors, number = [], 0
    for case, place in zip(cases(config), cycle(_PLACES)):
        program = _placed(case, place % (1 << config.address_bits), row_bytes)
        before, (image, fault) = program.image.gm, execute(program, config)
        rows = [
            Row(at, _number(before.read(at, row_bytes)), _number(image.gm.read(at, row_bytes)))
            for at in _row_addresses(program.commands, row_bytes)
        ]
        fault = fault and replace(fault, command=number + fault.command)
        number = 0 if fault else number + len(program.commands)
        commands = [(each.head.opcode.name, _records(each)) for each in program.commands]
        vectors.append(Vector(case, rows, commands, fault, most_cycles(program.commands, config)))
    return {"vectors": vectors, "row_bytes": row_bytes, "beat_bytes": command_bus_bytes(config)}


def _placed(case: Case, place: int, row_bytes: int) -> Program:
    """The case's program with its first tensor at ``place``, and noise around its tensors."""
    program, gm = case.program, SparseMemory()
    shift = place - min(span.start for span in _allocations(program.commands))
    commands = tuple(_shifted(command, shift) for command in program.commands)
    for address in _row_addresses(commands, row_bytes):
        gm.write(address, noise(f"row {address}", (row_bytes,)))
    for span in _allocations(program.commands):
        gm.write(span.start + shift, program.image.gm.read(span.start, len(span)))
    error = BusError(range(1 << 63), case.response) if case.response else BusError()
    return Program(commands, program.origins, Image(b"", gm), error)


def _shifted(command: Command, shift: int) -> Command:
    if not isinstance(body := command.body, MemoryBody):
        return command
    addresses = ("pointer", "allocation_start", "allocation_end")
    moved = {field: getattr(body, field) + shift for field in addresses}
    return replace(command, body=replace(body, **moved))


def _allocations(commands: tuple[Command, ...]) -> list[range]:
    bodies = [command.body for command in commands if isinstance(command.body, MemoryBody)]
    return [range(body.allocation_start, body.allocation_end) for body in bodies]


def _row_addresses(commands: tuple[Command, ...], row_bytes: int) -> list[int]:
    spans = _allocations(commands)
    return sorted({at - at % row_bytes for span in spans for at in span})


def _records(command: Command) -> list[int]:
    packet = command.encode()
    return [_number(packet[at : at + RECORD_BYTES]) for at in range(0, len(packet), RECORD_BYTES)]


def _number(data: Any) -> int:
    return int.from_bytes(bytes(data), "little")
