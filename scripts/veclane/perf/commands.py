"""How much work any list of commands is."""

from collections import Counter
from collections.abc import Sequence
from math import prod

from veclane.isa.command import Command, Form, VectorBody
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Unit
from veclane.isa.types import REPEAT_BYTES

from .case import ceil_div

_COPIES = (Opcode.LOAD, Opcode.STORE)
_ONE_BY_ONE = (Opcode.GATHER, Opcode.SCATTER)


def count_elements(commands: Sequence[Command]) -> int:
    """The elements of every op. Loads and stores count only where there is nothing else."""
    computed = sum(_elements(c) for c in commands if c.head.opcode not in _COPIES)
    return computed or sum(map(_elements, commands))


def least_cycles(commands: Sequence[Command], config: Config) -> int:
    """What the busiest unit needs, at the full width of its datapath, its lanes and the bus."""
    cycles = Counter[Unit]()
    for command in commands:
        opcode, elements = command.head.opcode, _elements(command)
        size = config.width if opcode.unit is Unit.VECTOR else config.bus_bytes
        words = ceil_div(elements * command.head.dtype.itemsize, size)
        groups = ceil_div(elements, config.lanes) if opcode in _ONE_BY_ONE else 0
        cycles[opcode.unit] += max(words, groups)
    return max(cycles.values())


def _elements(command: Command) -> int:
    head, body = command.head, command.body
    if not isinstance(body, VectorBody):
        return prod(axis.size for axis in command.axes)
    if head.opcode is Opcode.SELECT:
        return body.rows * body.count
    if head.opcode is Opcode.COMPARES and head.form is not Form.COUNT:
        return body.rows * REPEAT_BYTES // head.dtype.itemsize
    return body.count
