"""Random commands for the reader and the writer, anywhere in GM's address space."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np

from veclane.hdl.jobs import Indexing
from veclane.isa.command import Axis, Command, Dialect, Head, MemoryBody
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.record import WORD_BITS
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import BLOCK_BYTES, MAX_BOUNDARY, MAX_RANK, DType
from veclane.tb.stimulus.dice import Dice

from .jobs import indexing_of

#: This many commands in a row share no byte of UB.
BATCH = 8
_MOST_ELEMENTS = 56


def addresses_of(command: Command, ub: np.ndarray, config: Config) -> list[int | None]:
    """The GM address of each element of the tile, or None if it is inactive or out of bounds."""
    head, body, indexing = command.head, _body(command), indexing_of(command)
    indices = ub[head.aux :].view(head.aux_dtype.numpy)
    addresses = []
    for n, position in enumerate(product(*(range(axis.size) for axis in command.axes))):
        coordinates = [axis.start + p for axis, p in zip(command.axes, position, strict=True)]
        moves = all(c < axis.end for axis, c in zip(command.axes, coordinates, strict=True))
        if indexing is not Indexing.NONE:
            index = int(indices[n if indexing is Indexing.EACH_ELEMENT else position[head.dim]])
            if head.dialect is Dialect.DEVICE and index < 0:
                index += body.boundary
            moves &= 0 <= index < body.boundary
            if indexing is Indexing.EACH_ELEMENT and head.dialect is Dialect.DOCUMENTED:
                index += command.axes[head.dim].start
            coordinates[head.dim] = index
        offset = sum(c * axis.stride for axis, c in zip(command.axes, coordinates, strict=True))
        address = (body.pointer + offset * head.dtype.itemsize) % (1 << config.address_bits)
        addresses.append(address if moves else None)
    return addresses


def allocation(command: Command) -> range:
    return range(_body(command).allocation_start, _body(command).allocation_end)


class MemoryCommands:
    """Makes commands whose allocations just fit, and puts their operands in ``ub`` and ``gm``."""

    def __init__(self, config: Config) -> None:
        self._config, self._dice = config, Dice(random.getrandbits(64))
        self.ub = self._dice.noise(config.ub_bytes)
        self.gm = SparseMemory()
        self._room = config.ub_bytes // BATCH // 2
        self._made = 0

    def page(self) -> int:
        """The start of any page of GM but the first."""
        return self._dice.randrange(PAGE_BYTES, 1 << self._config.address_bits, PAGE_BYTES)

    def place(self) -> int:
        """An address, for any type, shortly before the end of any page."""
        return self.page() - 8 * self._dice.randrange(32)

    def touched(self, command: Command) -> list[int]:
        """The addresses of the elements that move."""
        return [a for a in addresses_of(command, self.ub, self._config) if a is not None]

    def draw(self, unit: Unit, place: int | None = None) -> Command:
        """Any op of a unit, on a tile of any type, rank, strides and offsets."""
        dice = self._dice
        opcode, dtype = dice.choice([op for op in Opcode if op.unit is unit]), dice.choice([*DType])
        index_type = dice.choice([dtype for dtype in DType if dtype.is_integer])
        most = min(_MOST_ELEMENTS, (self._room - BLOCK_BYTES) // 8)
        shape = dice.shape(dice.choice([1, 2, dice.randint(1, MAX_RANK)]), most, may_be_empty=False)
        boundary = dice.choice([dice.length(40), dice.length(MAX_BOUNDARY), MAX_BOUNDARY])
        head = replace(
            self._head(opcode, dtype, self._indices(prod(shape), index_type, boundary)),
            rank=len(shape),
            dim=dice.randrange(len(shape)),
            dialect=dice.choice([*Dialect]),
        )
        if unit is Unit.WRITER and dice.chance(0.2):
            head = replace(head, src0_kind=Source.IMMEDIATE, src0=head.src1)
        pointer = (place or self.place()) + dice.randrange(0, 8, dtype.itemsize)
        axes = tuple(self._axis(size, prod(shape[d + 1 :])) for d, size in enumerate(shape))
        return self._fitted(Command(head, MemoryBody(pointer=pointer, boundary=boundary), axes))

    def moving(self, unit: Unit) -> Command:
        """Like `draw`, but at least one element moves."""
        while not self.touched(command := self.draw(unit)):
            self._made -= 1
        return command

    def straying(self, unit: Unit) -> Command:
        """A command whose allocation is one byte too short, at either end."""
        command = self.moving(unit)
        start, end = allocation(command).start, allocation(command).stop
        cut = self._dice.choice([{"allocation_start": start + 1}, {"allocation_end": end - 1}])
        return replace(command, body=replace(command.body, **cut))

    def indexed(self, opcode: Opcode, indices: Sequence[int], place: int) -> Command:
        """A gather or a scatter of bytes, on a flat table at ``place``."""
        head = self._head(opcode, DType.UINT8, np.array(indices, np.uint32))
        axis = Axis(size=len(indices), stride=1, end=len(indices))
        body = MemoryBody(pointer=place, boundary=MAX_BOUNDARY)
        return self._fitted(Command(replace(head, rank=1), body, (axis,)))

    def copy(self, opcode: Opcode, size: int, place: int) -> Command:
        """A load or a store of the first ``size`` bytes of UB."""
        head = Head(opcode=opcode, rank=1, src1_kind=Source.IMMEDIATE)
        axis = Axis(size=size, stride=1, end=size)
        return self._fitted(Command(head, MemoryBody(pointer=place), (axis,)))

    def _head(self, opcode: Opcode, dtype: DType, indices: np.ndarray) -> Head:
        self._made += 1
        tile = self._made % BATCH * 2 * self._room + self._dice.choice([0, BLOCK_BYTES])
        aux = tile + self._room
        self.ub[aux : aux + indices.nbytes] = indices.view(np.uint8)
        head = Head(opcode=opcode, dtype=dtype, aux_dtype=DType.of(indices.dtype), aux=aux)
        other = self._dice.getrandbits(WORD_BITS)
        return replace(head, dst=tile, src0=tile, src1_kind=Source.IMMEDIATE, src1=other)

    def _indices(self, count: int, dtype: DType, boundary: int) -> np.ndarray:
        """Some are negative, at the boundary, or wrong in one high bit."""
        dice = self._dice
        inside = dice.indices(count, min(boundary, np.iinfo(dtype.numpy).max + 1), 4)
        edges = dice.arrays.choice([-1, -boundary, -boundary - 1, boundary, boundary - 1], count)
        flipped = inside ^ dice.single_bits(count, dtype.numpy).astype(np.int64)
        odd = np.choose(dice.arrays.integers(0, 3, count), [inside - boundary, edges, flipped])
        is_odd = dice.arrays.random(count) < dice.choice([0, 0.1, 0.4])
        return np.where(is_odd, odd, inside).astype(dtype.numpy)

    def _axis(self, size: int, dense: int) -> Axis:
        dice = self._dice
        huge = [dice.randint(-(2**62), 2**62) for _ in range(2)]
        stride = dice.choice([*[dense] * 5, -dense, 0, dense + dice.randint(1, 9), huge[0]])
        start = dice.choice([0, 0, 0, dice.randint(-9, 9), huge[1]])
        length = dice.randint(-1, size + 2) if dice.chance(0.15) else size
        return Axis(size=size, stride=stride, start=start, end=start + length)

    def _fitted(self, command: Command) -> Command:
        touched = self.touched(command)
        for page in {address // PAGE_BYTES for address in touched} - self.gm.pages.keys():
            self.gm.pages[page] = bytearray(self._dice.randbytes(PAGE_BYTES))
        start = min(touched, default=0)
        end = max(touched) + command.head.dtype.itemsize if touched else 0
        body = replace(command.body, allocation_start=start, allocation_end=end)
        return replace(command, body=body)


def _body(command: Command) -> MemoryBody:
    assert isinstance(command.body, MemoryBody)
    return command.body
