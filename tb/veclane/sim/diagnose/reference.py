"""What the golden model reads and writes in each command of a program."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from veclane.isa.command import Command, MemoryBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.footprint import Access, accesses, element_count
from veclane.isa.ops import Slot, Unit
from veclane.isa.program import FaultRecord, Program
from veclane.model import Machine, execute
from veclane.model.indexed import moved_elements
from veclane.model.state import Buffer, State

_NONE = np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class ModelStep:
    """One command, as the golden model runs it."""

    number: int
    command: Command
    fault: FaultRecord | None
    operands: dict[Slot, Access]
    """Those that it reads or writes."""
    ub: Buffer
    """As the command finds it."""
    mask: int
    """The mask register, as the command leaves it."""
    positions: np.ndarray
    """The elements of the flattened tile that move between UB and GM."""
    gm_addresses: np.ndarray
    """The address of each of those."""
    written: np.ndarray
    """The addresses of the bytes that it writes: in GM for the writer, and otherwise in UB."""
    old_values: np.ndarray
    """What those bytes held before."""

    @property
    def unit(self) -> Unit:
        return self.command.head.opcode.unit

    @property
    def writes_gm(self) -> bool:
        return self.unit is Unit.WRITER

    @property
    def results(self) -> list[Access]:
        return [access for slot, access in self.operands.items() if slot.is_written]

    @property
    def sources(self) -> list[Access]:
        return [access for slot, access in self.operands.items() if not slot.is_written]

    @property
    def gm_bytes(self) -> np.ndarray:
        return byte_addresses(self.gm_addresses, self.command.head.dtype.itemsize)


def model_steps(program: Program, config: Config) -> Iterator[tuple[ModelStep, State]]:
    """Each command up to the first that faults, with the model's state just after it."""
    first_fault = execute(program, config)[1]
    # This one has no bus errors, so that any byte of its GM can be read.
    machine = Machine(program.image, config)
    state = machine.state
    for number, command in enumerate(program.commands):
        fault = first_fault if first_fault and first_fault.command == number else None
        ub, unit = Buffer(config.ub_bytes, state.ub.bytes.tobytes()), command.head.opcode.unit
        is_refused = fault is not None and fault.cause in (Fault.MALFORMED, Fault.UB_RANGE)
        operands = {} if is_refused else _operands(command)
        positions, gm_addresses = (_NONE, _NONE) if is_refused else _moves(state, command)
        if unit is Unit.WRITER:
            written = byte_addresses(gm_addresses, command.head.dtype.itemsize)
        else:
            places = [access.place for slot, access in operands.items() if slot.is_written]
            written = np.concatenate([_NONE, *(np.arange(at.start, at.stop) for at in places)])
        old_values = read_bytes(state, unit, written)
        if not fault:
            machine.step(command)
        footprint = (positions, gm_addresses, written, old_values)
        yield ModelStep(number, command, fault, operands, ub, state.mask, *footprint), state
        if fault:
            return


def read_bytes(state: State, unit: Unit, addresses: np.ndarray) -> np.ndarray:
    """Bytes of the memory that a unit writes."""
    if unit is Unit.WRITER:
        return state.gm.read(addresses.astype(np.uint64), np.dtype(np.uint8))
    return state.ub.bytes[addresses]


def byte_addresses(starts: np.ndarray, size: int) -> np.ndarray:
    """The address of each byte of the elements of ``size`` bytes at ``starts``."""
    return (starts[:, np.newaxis] + np.arange(size)).ravel()


def _operands(command: Command) -> dict[Slot, Access]:
    """A command with no elements touches only its count."""
    found, has_elements = accesses(command), element_count(command) > 0
    return {slot: access for slot, access in found.items() if has_elements or slot is Slot.COUNT}


def _moves(state: State, command: Command) -> tuple[np.ndarray, np.ndarray]:
    """With the checks switched off, so that a fault can be traced to its element."""
    if not isinstance(command.body, MemoryBody) or not element_count(command):
        return _NONE, _NONE
    head = replace(command.head, check_index=0)
    body = replace(command.body, allocation_start=0, allocation_end=(1 << 64) - 1)
    moves, addresses = moved_elements(state, head, body, command.axes)
    return np.flatnonzero(moves), addresses.astype(np.int64)
