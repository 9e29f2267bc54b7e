"""What the golden model reads and writes in each command of a program."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from veclane.isa.command import Command, MemoryBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.footprint import accesses, element_count
from veclane.isa.ops import Slot, Source, Unit
from veclane.isa.program import FaultRecord, Program
from veclane.model import Machine, execute
from veclane.model.indexed import moved_elements
from veclane.model.state import Buffer, State

_NONE = np.zeros(0, np.int64)


class ModelStep:
    """One command, and what the golden model does in it. ``state`` is the model's just before."""

    def __init__(
        self, number: int, command: Command, fault: FaultRecord | None, state: State
    ) -> None:
        self.number, self.command, self.fault = number, command, fault
        self.unit = command.head.opcode.unit
        self.writes_gm = self.unit is Unit.WRITER
        self.ub = Buffer(state.ub.bytes.size, state.ub.bytes.tobytes())
        self.mask = state.mask
        """The mask register, which `model_steps` updates to what the command leaves there."""

        is_refused = fault is not None and fault.cause in (Fault.MALFORMED, Fault.UB_RANGE)
        has_elements = not is_refused and element_count(command) > 0
        found = {} if is_refused else accesses(command)
        self.operands = {slot: found[slot] for slot in found if has_elements or slot is Slot.COUNT}
        self.results = [access for slot, access in self.operands.items() if slot.is_written]
        self.sources = [access for slot, access in self.operands.items() if not slot.is_written]
        self.tensor_sources = [each for each in self.sources if each.source is Source.TENSOR]
        """What it reads while it runs. Its scalars are read before it starts."""

        self.positions, self.gm_addresses = _moves(state, command) if has_elements else (_NONE,) * 2
        """The elements of the flattened tile that move between UB and GM, and their addresses."""
        self.gm_bytes = byte_addresses(self.gm_addresses, command.head.dtype.itemsize)
        in_ub = (np.arange(result.place.start, result.place.stop) for result in self.results)
        self.written = self.gm_bytes if self.writes_gm else np.concatenate([_NONE, *in_ub])
        """The addresses of the bytes that it writes: in GM for the writer, and otherwise in UB."""
        self.old_values = read_bytes(state, self.unit, self.written)


def model_steps(program: Program, config: Config) -> Iterator[tuple[ModelStep, State]]:
    """Each command up to the first that faults, with the model's state just after it."""
    fault = execute(program, config)[1]
    # This one has no bus errors, so that any byte of its GM can be read.
    machine = Machine(program.image, config)
    for number, command in enumerate(program.commands[: fault and fault.command]):
        step = ModelStep(number, command, None, machine.state)
        machine.step(command)
        step.mask = machine.state.mask
        yield step, machine.state
    if fault:
        command = program.commands[fault.command]
        yield ModelStep(fault.command, command, fault, machine.state), machine.state


def read_bytes(state: State, unit: Unit, addresses: np.ndarray) -> np.ndarray:
    """Bytes of the memory that a unit writes."""
    if unit is Unit.WRITER:
        return state.gm.read(addresses.astype(np.uint64), np.dtype(np.uint8))
    return state.ub.bytes[addresses]


def byte_addresses(starts: np.ndarray, size: int) -> np.ndarray:
    """The address of each byte of the elements of ``size`` bytes at ``starts``."""
    return (starts[:, np.newaxis] + np.arange(size)).ravel()


def _moves(state: State, command: Command) -> tuple[np.ndarray, np.ndarray]:
    """With the checks switched off, so that a fault can be traced to its element."""
    if not isinstance(command.body, MemoryBody):
        return _NONE, _NONE
    head = replace(command.head, check_index=0)
    body = replace(command.body, allocation_start=0, allocation_end=(1 << 64) - 1)
    moves, addresses = moved_elements(state, head, body, command.axes)
    return np.flatnonzero(moves), addresses.astype(np.int64)
