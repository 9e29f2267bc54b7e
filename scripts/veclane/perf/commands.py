"""How much work any list of commands is."""

from collections import Counter
from collections.abc import Sequence

from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.footprint import element_count
from veclane.isa.ops import Opcode, Role, Slot, Unit

from .case import ceil_div


def count_elements(commands: Sequence[Command]) -> int:
    """The elements of every op. Loads and stores count only where there is nothing else."""
    computed = sum(element_count(c) for c in commands if not _is_copy(c.head.opcode))
    return computed or sum(map(element_count, commands))


def least_cycles(commands: Sequence[Command], config: Config) -> int:
    """What the busiest unit needs, at the full width of its datapath, its lanes and the bus."""
    cycles = Counter[Unit]()
    for command in commands:
        opcode, elements = command.head.opcode, element_count(command)
        size = config.width if opcode.unit is Unit.VECTOR else config.bus_bytes
        words = ceil_div(elements * command.head.dtype.itemsize, size)
        uses_lanes = opcode.role(Slot.AUX) is Role.ELEMENT_INDEX
        cycles[opcode.unit] += max(words, ceil_div(elements, config.lanes) if uses_lanes else 0)
    return max(cycles.values())


def _is_copy(opcode: Opcode) -> bool:
    return opcode.unit is not Unit.VECTOR and not opcode.is_indexed
