"""The bench's vectors: each case placed in GM, with what the golden model makes of it."""

from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np

from veclane.isa.command import Command
from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.program import BusError, FaultRecord, Image, Program
from veclane.isa.record import RECORD_BYTES
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import BLOCK_BYTES
from veclane.model import execute
from veclane.sim.watchdog import most_cycles

from .cases import Case, cases
from .programs import ProgramBuilder

#: Cases take turns at these addresses, cut to the lane's width, so that each bit is both 0 and 1.
#: From the first, tensors straddle a 4 KiB boundary.
_BASES = (0x2AAA_AAAA_AAAA_A000 + PAGE_BYTES - BLOCK_BYTES, 0x5555_5555_5555_5000)


@dataclass(frozen=True)
class Vector:
    case: Case
    rows: list[tuple[int, int, int]]
    """All of GM that the lane may touch: each row's address, and its value before and after."""
    commands: list[tuple[str, list[int]]]
    """The name of each command's op, and its records."""
    fault: FaultRecord | None
    """Its command is numbered as the lane does, from the end of the fault before it."""
    timeout_cycles: int


def facts(config: Config) -> dict[str, Any]:
    row_bytes = max(config.bus_bytes, BLOCK_BYTES)
    vectors, number = [], 0
    for case, base in zip(cases(config), cycle(_BASES)):
        builder = ProgramBuilder(base % (1 << config.address_bits))
        case.build(builder)
        commands, before, span = tuple(builder.commands), builder.gm, builder.span
        error = BusError(range(1 << 63), case.response) if case.response else BusError()
        after, fault = execute(Program(commands, (), Image(b"", before), error), config)
        rows = [
            (at, _number(before.read(at, row_bytes)), _number(after.gm.read(at, row_bytes)))
            for at in range(span.start - span.start % row_bytes, span.stop, row_bytes)
        ]
        fault = fault and replace(fault, command=number + fault.command)
        number = 0 if fault else number + len(commands)
        packets = [(command.head.opcode.name, _records(command)) for command in commands]
        vectors.append(Vector(case, rows, packets, fault, most_cycles(commands, config)))
    return {"vectors": vectors, "row_bytes": row_bytes, "beat_bytes": command_bus_bytes(config)}


def _records(command: Command) -> list[int]:
    packet = command.encode()
    return [_number(packet[at : at + RECORD_BYTES]) for at in range(0, len(packet), RECORD_BYTES)]


def _number(data: bytes | np.ndarray) -> int:
    return int.from_bytes(bytes(data), "little")
