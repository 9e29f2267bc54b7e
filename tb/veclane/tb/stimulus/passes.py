"""The last touches to a random program, which need the golden model to run it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.footprint import element_count
from veclane.isa.ops import Opcode
from veclane.isa.program import Program
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.model.machine import Machine
from veclane.model.state import Addresses, GlobalMemory

from .rng import Rng

#: Longer than any element, and a whole part of a page.
_RUN_BYTES = 8


class _ReadLog(GlobalMemory):
    """Notes each address that is read."""

    def __init__(self, contents: SparseMemory) -> None:
        super().__init__(contents, range(0))
        self.addresses: set[int] = set()

    def fetch(self, addresses: Addresses, dtype: np.dtype) -> np.ndarray:
        self.addresses.update(addresses.tolist())
        return super().fetch(addresses, dtype)


def fill_sparse_tables(program: Program, config: Config, rng: Rng) -> None:
    """Put noise wherever the program reads an empty page, so that a wrong address shows."""
    machine, gm = Machine(program.image, config), program.image.gm
    machine.state.gm = log = _ReadLog(gm)
    for command in program.commands:
        machine.step(command)
    for address in sorted(a for a in log.addresses if a // PAGE_BYTES not in gm.pages):
        start = address - address % _RUN_BYTES
        gm.write(start, rng.noise(min(_RUN_BYTES, program.gm_end - start)))


def with_kept_lines(program: Program, rng: Rng) -> Program:
    """Set ``keep_lines`` in most gathers, once one has dropped the lines of earlier programs."""
    commands, may_keep = list(program.commands), False
    for number, command in enumerate(commands):
        head = command.head
        if may_keep and "keep_lines" in head.opcode.op.options and rng.chance(0.7):
            commands[number] = replace(command, head=replace(head, keep_lines=1))
        may_keep |= head.opcode is Opcode.GATHER and element_count(command) > 0
    return replace(program, commands=tuple(commands))


def with_index_checks(
    program: Program, config: Config, rng: Rng, faulty: Collection[int]
) -> Program:
    """Set ``check_index`` in the ``faulty`` commands, and in many that it leaves without a fault.

    An earlier command may have written an index, so only the model knows which those are.
    """
    machine, commands = Machine(program.image, config), list(program.commands)
    for number, command in enumerate(commands):
        if number in faulty or (command.head.opcode.is_indexed and rng.chance(0.6)):
            checked = replace(command, head=replace(command.head, check_index=1))
            fault = machine.step(checked)
            if number in faulty or not fault or fault.cause is not Fault.INDEX_RANGE:
                commands[number] = checked
                continue
        machine.step(command)
    return replace(program, commands=tuple(commands))
