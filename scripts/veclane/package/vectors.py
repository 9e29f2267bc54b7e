"""The bench's vectors: each case, with what the golden model makes of it."""

from dataclasses import replace
from typing import Any, NamedTuple

from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.program import FaultRecord
from veclane.isa.types import BLOCK_BYTES
from veclane.model import execute
from veclane.sim.watchdog import most_cycles

from .cases import Case, cases


class Vector(NamedTuple):
    case: Case
    rows: list[tuple[int, bytes, bytes]]
    """All of GM that the lane may touch: each row's address, and its bytes before and after."""
    fault: FaultRecord | None
    """Its command is numbered as the lane does, from the end of the fault before it."""
    timeout_cycles: int


def facts(config: Config) -> dict[str, Any]:
    size = max(config.bus_bytes, BLOCK_BYTES)
    vectors, number = [], 0
    for case in cases(config):
        after, fault = execute(case.program, config)
        starts = range(case.span.start // size * size, case.span.stop, size)
        before, after = case.gm, after.gm
        rows = [(at, bytes(before.read(at, size)), bytes(after.read(at, size))) for at in starts]
        fault = fault and replace(fault, command=number + fault.command)
        number = 0 if fault else number + len(case.commands)
        vectors.append(Vector(case, rows, fault, most_cycles(case.commands, config)))
    return {"vectors": vectors, "row_bytes": size, "beat_bytes": command_bus_bytes(config)}
