"""Finding the first command whose writes or fault differ from the golden model's.

Commands are checked in program order, each by its own writes. So the first wrong one had right
sources, unless a command that ran beside it touched them, and it is found even if its results have
long been overwritten.
"""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.footprint import Access
from veclane.isa.ops import Unit
from veclane.isa.program import FaultRecord, Program
from veclane.waves.events import overlap

from ..recorder.timeline import Timeline
from ..recorder.writes import writes_by_command
from .command_writes import CommandWrites, WrongByte
from .reference import ModelStep, model_steps


class Hazard(NamedTuple):
    """Two commands that ran together, although one writes what the other uses."""

    earlier: CommandWrites
    later: CommandWrites
    kind: str


class FirstMismatch(NamedTuple):
    command: CommandWrites
    wrong_byte: WrongByte | None
    """None if the lane and the model differ in how the command faults."""
    hazard: Hazard | None = None
    corrupted: int | None = None
    """The number of an earlier command whose source this one overwrote."""


def find_first_mismatch(
    program: Program, config: Config, record: Path, timeline: Timeline, fault: FaultRecord | None
) -> FirstMismatch | None:
    """``program`` has all of UB, and ``fault`` is the one at which the lane stopped."""
    commands = compare_commands(program, config, record, timeline)
    for command, running in commands:
        step = command.step
        if not _faults_agree(step.fault, fault if fault and fault.command == step.number else None):
            wrong = None
        elif step.fault or command.span.end is None:
            return None
        elif not (wrong := command.first_wrong_byte()):
            continue
        cycle = wrong.write.cycle if wrong and wrong.write else command.last_cycle
        rest = (later for later, _ in commands)
        overlapping = list(takewhile(lambda later, cycle=cycle: later.span.start < cycle, rest))
        for later in overlapping:
            if corruption := _corruption(later, step, before=cycle):
                return FirstMismatch(later, corruption, corrupted=step.number)
        hazards = [find_hazard(earlier, command) for earlier in running]
        hazards += [find_hazard(command, later) for later in overlapping]
        return FirstMismatch(command, wrong, next(filter(None, hazards), None))
    return None


def compare_commands(
    program: Program, config: Config, record: Path, timeline: Timeline
) -> Iterator[tuple[CommandWrites, list[CommandWrites]]]:
    """Each command that started, with the earlier ones that were still running then."""
    writes = {unit: writes_by_command(record, unit, config) for unit in Unit}
    running: list[CommandWrites] = []
    for step, state in model_steps(program, config):
        if not (span := timeline.spans.get(step.number)):
            return
        running = [earlier for earlier in running if earlier.last_cycle >= span.start]
        own = next(writes[step.unit]) if span.unit is step.unit else []
        yield (command := CommandWrites(step, state, span, own, running)), running
        running = [*running, command]


def find_hazard(earlier: CommandWrites, later: CommandWrites) -> Hazard | None:
    if later.span.start > earlier.last_cycle:
        return None
    first, second = earlier.step, later.step
    # The reader keeps its own commands' writes behind their predecessors' accesses.
    in_order = first.unit is second.unit is Unit.READER
    in_gm = {first.unit, second.unit} == {Unit.READER, Unit.WRITER}
    in_gm = in_gm and np.intersect1d(first.gm_bytes, second.gm_bytes).size > 0
    if _overlap(first.results, second.sources) or (in_gm and first.writes_gm):
        return Hazard(earlier, later, "read after write")
    if (_overlap(second.results, first.tensor_sources) and not in_order) or in_gm:
        return Hazard(earlier, later, "write after read")
    if _overlap(second.results, first.results) and not in_order:
        return Hazard(earlier, later, "write after write")
    return None


def _faults_agree(expected: FaultRecord | None, actual: FaultRecord | None) -> bool:
    """Of several addresses outside the allocation, the lane may report any."""
    causes = {fault and fault.cause for fault in (expected, actual)}
    return expected == actual or causes == {Fault.GM_RANGE}


def _corruption(command: CommandWrites, reader: ModelStep, *, before: int) -> WrongByte | None:
    """A write outside a command's results, to bytes that the command ``reader`` reads."""
    if command.step.fault:
        return None
    if command.step.writes_gm:
        is_read = np.isin(command.addresses, reader.gm_bytes) & (reader.unit is Unit.READER)
    else:
        is_read = np.zeros(command.addresses.size, bool)
        for place in (access.place for access in reader.tensor_sources):
            is_read |= (place.start <= command.addresses) & (command.addresses < place.stop)
    return command.first_wrong_byte(is_read & ~command.is_result & (command.cycles < before))


def _overlap(some: list[Access], others: list[Access]) -> bool:
    return any(overlap(one.place, other.place) for one in some for other in others)
