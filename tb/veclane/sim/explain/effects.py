"""What each command reads and writes, by the golden model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from veclane.isa.command import Command, Form, Head, MemoryBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.program import FaultRecord, Program
from veclane.isa.types import REPEAT_BYTES
from veclane.model import Machine
from veclane.model.indexed import moved_elements
from veclane.model.state import Buffer, CommandFault, State

_BYTE = np.dtype(np.uint8)
_NOTHING = np.zeros(0, np.int64)


class Tile(NamedTuple):
    """A result in UB."""

    address: int
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def place(self) -> range:
        return range(self.address, self.address + prod(self.shape) * self.dtype.itemsize)


@dataclass(frozen=True, eq=False)
class Effect:
    number: int
    command: Command
    fault: FaultRecord | None
    buffer: Buffer
    """UB as the command finds it."""
    sources: list[range]
    """The tensors that it reads in UB."""
    scalars: list[range]
    """The elements that are read for it before it starts."""
    results: list[Tile]
    positions: np.ndarray
    """The elements of the flattened tile that move between UB and GM."""
    gm_addresses: np.ndarray
    """The address of each of those."""
    written: np.ndarray
    """The addresses of the bytes that it writes: in GM for the writer, and otherwise in UB."""
    old: np.ndarray
    """What those bytes held before."""

    @property
    def unit(self) -> Unit:
        return self.command.head.opcode.unit

    @property
    def gm_bytes(self) -> np.ndarray:
        return bytes_of(self.gm_addresses, self.command.head.dtype.itemsize)


class _WatchedBuffer(Buffer):
    """Notes the bytes of each operand that a command names."""

    def __init__(self, size: int, contents: bytes) -> None:
        super().__init__(size, contents)
        self.named: list[range] = []

    def tensor(self, address: int, count: int, dtype: DTypeLike) -> np.ndarray:
        self.named.append(range(address, address + count * np.dtype(dtype).itemsize))
        return super().tensor(address, count, dtype)


def effects(program: Program, config: Config) -> Iterator[tuple[Effect, State]]:
    """Each command's effect up to the first fault, with the state that it has just left."""
    machine = Machine(program.image, config)
    state = machine.state
    state.ub = buffer = _WatchedBuffer(config.ub_bytes, program.image.ub)
    for number, command in enumerate(program.commands):
        head, before = command.head, Buffer(config.ub_bytes, buffer.bytes.tobytes())
        positions, gm_addresses = _moved(state, command)
        results = [tile for tile in _results(command) if 0 < tile.place.stop <= config.ub_bytes]
        if head.opcode.unit is Unit.WRITER:
            written = bytes_of(gm_addresses, head.dtype.itemsize)
        else:
            places = (np.arange(tile.place.start, tile.place.stop) for tile in results)
            written = np.concatenate([_NOTHING, *places])
        old = read(state, head.opcode.unit, written)

        buffer.named = []
        fault = machine.step(command)
        sources = buffer.named.copy()
        scalars = [place for place in _scalars(head) if place in sources]
        for place in (*scalars, *(tile.place for tile in results)):
            if place in sources:
                sources.remove(place)
        footprint = (sources, scalars, results, positions, gm_addresses)
        yield Effect(number, command, fault, before, *footprint, written, old), state
        if fault:
            return


def read(state: State, unit: Unit, addresses: np.ndarray) -> np.ndarray:
    """Bytes of the memory that a unit writes."""
    if unit is Unit.WRITER:
        return state.gm.read(addresses.astype(np.uint64), _BYTE)
    return state.ub.bytes[addresses]


def bytes_of(addresses: np.ndarray, size: int) -> np.ndarray:
    return (addresses[:, np.newaxis] + np.arange(size)).ravel()


def _results(command: Command) -> list[Tile]:
    head, body = command.head, command.body
    if head.opcode.unit is Unit.WRITER or head.opcode is Opcode.SET_MASK:
        return []
    if isinstance(body, MemoryBody):
        return [Tile(head.dst, tuple(axis.size for axis in command.axes), head.dtype.numpy)]
    if head.opcode is Opcode.COMPARES:
        repeats = body.rows * REPEAT_BYTES // head.dtype.itemsize
        bits = body.count if head.form is Form.COUNT else repeats
        return [Tile(head.dst, ((bits + 7) // 8,), _BYTE)]
    shape = (body.rows, body.count) if head.opcode is Opcode.SELECT else (body.count,)
    count = [Tile(body.pitch, (1,), np.dtype("<u4"))] if head.opcode is Opcode.COMPRESS else []
    return [Tile(head.dst, shape, head.dtype.numpy), *count]


def _scalars(head: Head) -> list[range]:
    words = ((head.src0_kind, head.src0), (head.src1_kind, head.src1))
    return [range(at, at + head.dtype.itemsize) for kind, at in words if kind is Source.ELEMENT]


def _moved(state: State, command: Command) -> tuple[np.ndarray, np.ndarray]:
    """Elements outside the allocation are included, so that a fault can be traced to one."""
    body, size = command.body, prod(axis.size for axis in command.axes)
    if not isinstance(body, MemoryBody) or not 0 < size <= state.config.ub_bytes:
        return _NOTHING, _NOTHING
    everywhere = replace(body, allocation_start=0, allocation_end=(1 << 64) - 1)
    try:
        moves, addresses = moved_elements(state, command.head, everywhere, command.axes)
    except CommandFault as fault:
        assert fault.cause is Fault.UB_RANGE
        return _NOTHING, _NOTHING
    return np.flatnonzero(moves), addresses.astype(np.int64)
