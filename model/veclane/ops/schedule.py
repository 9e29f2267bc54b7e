"""Software pipelining: reordering the commands of whole-array ops so that the units overlap.

Commands are dispatched in order, and one that has to wait holds back all behind it. So the early
commands of a tile move up past the late commands of the tiles before it, of any call: while a store
waits for its data, the reads of the next tiles are already under way. Nothing moves past a command
that the user recorded.
"""

from functools import lru_cache
from itertools import combinations, product
from typing import Any

from veclane.isa.command import Command, MemoryBody
from veclane.isa.footprint import accesses
from veclane.isa.ops import Opcode, Unit
from veclane.kernel.integers import overlap
from veclane.kernel.recording import Recording


def end_tile(recording: Recording, first: int) -> None:
    """Give each command from ``first`` on a stage, and so a step of the pipeline.

    A command comes one stage after those that it depends on. A load comes as late as it can, so
    that it holds its buffer for the shortest time.

    Within a step, the early stages go first. But scatters that reduce do not overlap, so each cycle
    between two of them is lost. There the late stages go first, each after the loads for its next
    tile. A load that repeats elements leaves the bus free, so it goes last, after the gather: it
    then runs while the scatter reads its sums.
    """
    commands = recording.commands[first:]
    is_load = [command.head.opcode is Opcode.LOAD for command in commands]
    pairs = combinations(range(len(commands)), 2)
    edges = [(a, b) for a, b in pairs if _conflict(commands[a], commands[b])]
    stages = [0 if load else 1 for load in is_load]
    for earlier, later in edges:
        stages[later] = max(stages[later], stages[earlier] + 1)
    reduces = any(command.head.reduction for command in commands)
    repeats = any(map(_repeats, commands))
    for number, (command, stage) in enumerate(zip(commands, stages, strict=True)):
        if is_load[number]:
            stage = min((stages[b] for a, b in edges if a == number), default=1) - 1
        if not reduces:
            turn = stage
        elif is_load[number]:
            turn = 0 if _repeats(command) else -(stage + 1.5)
        else:
            turn = -(stage + 1.25 * (repeats and command.head.opcode.unit is Unit.READER))
        recording.steps[first + number] = recording.progress.tiles + stage, turn
    recording.progress.tiles += 1


def _repeats(command: Command) -> bool:
    """Whether it loads each row from one element."""
    return command.head.opcode is Opcode.LOAD and command.axes[-1].stride == 0


def reorder(recording: Recording, first: int) -> None:
    """Move each command of the call that began at ``first`` up past those of later steps."""
    commands, steps = recording.commands, recording.steps
    own = set(map(id, commands[first:]))
    for number in range(first, len(commands)):
        while (
            {number - 1, number} <= steps.keys()
            and steps[number - 1] > steps[number]
            and _may_pass(commands[number], commands[number - 1], id(commands[number - 1]) in own)
        ):
            for column in commands, recording.origins, steps:
                _swap(column, number - 1, number)
            number -= 1


def _swap(column: Any, one: int, other: int) -> None:
    column[one], column[other] = column[other], column[one]


def _may_pass(later: Command, earlier: Command, same_call: bool) -> bool:
    """Whether the results stay the same, and so do the order of writes and the call that faults."""
    if _writes_gm(later) and (_writes_gm(earlier) or earlier.head.check_index):
        return False
    if later.head.check_index and not same_call and _updates_or_checks(earlier):
        return False
    return not _conflict(later, earlier)


def _writes_gm(command: Command) -> bool:
    return command.head.opcode.unit is Unit.WRITER


def _updates_or_checks(command: Command) -> bool:
    head = command.head
    return bool(head.check_index) or (head.opcode.is_indexed and _writes_gm(command))


def _conflict(one: Command, other: Command) -> bool:
    return any(
        memory == other_memory and (writes or other_writes) and overlap(place, other_place)
        for (memory, place, writes), (other_memory, other_place, other_writes) in product(
            _touched(one), _touched(other)
        )
    )


@lru_cache(maxsize=64)
def _touched(command: Command) -> list[tuple[str, range, bool]]:
    """Each memory and range of bytes that a command uses, and whether it writes them."""
    touched = [("ub", use.place, use.slot.is_written) for use in accesses(command).values()]
    if isinstance(body := command.body, MemoryBody):
        touched += [("gm", range(body.allocation_start, body.allocation_end), _writes_gm(command))]
    return touched
