"""Small programs for the self-checking bench, built from the table of ops alone."""

import hashlib
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from veclane.isa.command import Axis, Command, Head, MemoryBody, VectorBody, body_of
from veclane.isa.footprint import Access, accesses
from veclane.isa.ops import Domain, Opcode, Role, Slot, Source
from veclane.isa.sparse import SparseMemory
from veclane.isa.types import BLOCK_BYTES, REPEAT_BLOCKS, DType

#: The length of the indexed axis of every table.
_BOUNDARY = 7


def _noise(label: str, size: int) -> np.ndarray:
    """Arbitrary bytes that, unlike those of NumPy's generators, no release can change."""
    return np.frombuffer(hashlib.shake_128(label.encode()).digest(size), np.uint8)


class ProgramBuilder:
    """Commands, and the tensors in GM that they use, which lie from ``base`` upwards.

    Every result ends up in GM, and depends on nothing that UB held before.
    """

    def __init__(self, base: int) -> None:
        self.commands: list[Command] = []
        self.gm = SparseMemory()
        self.span = range(base, base)
        """The addresses of all its tensors."""

    def load(self, place: range, data: np.ndarray | None = None) -> None:
        """Fill some bytes of UB, by default with noise."""
        head = Head(opcode=Opcode.LOAD, dst=place.start, src1_kind=Source.IMMEDIATE, rank=1)
        self.commands.append(Command(head, self._allocate(len(place), data), _axes(len(place))))

    def store(self, place: range) -> None:
        head = Head(opcode=Opcode.STORE, src0=place.start, rank=1)
        self.commands.append(Command(head, self._allocate(len(place)), _axes(len(place))))

    def run(self, head: Head, shape: tuple[int, ...], *, scalar: bool = False) -> None:
        """Load the operands of one command, run it, and store its results.

        With ``scalar``, the last source that can be a scalar is one, in UB.
        """
        command, address = self._command(head, shape, scalar), 0
        for slot, access in accesses(command).items():
            word = 0x5A
            if access.source is not Source.IMMEDIATE:
                word, address = address, address + _whole_blocks(len(access.place))
                if not slot.is_written:
                    self.load(range(word, word + len(access.place)), _contents(access))
            command = _with_word(command, slot, word)
        self.commands.append(command)
        for slot, access in accesses(command).items():
            if slot.is_written:
                self.store(access.place)

    def _command(self, head: Head, shape: tuple[int, ...], scalar: bool) -> Command:
        """All of it but the operands' words."""
        opcode = head.opcode
        sources = {slot: each.sources for slot, each in opcode.operands.items() if slot.has_kind}
        kinds: dict[str, Any] = {f"{slot.field}_kind": min(sources[slot]) for slot in sources}
        if scalar and (slots := [slot for slot in sources if Source.ELEMENT in sources[slot]]):
            kinds[f"{slots[-1].field}_kind"] = Source.ELEMENT
        if body_of(opcode) is VectorBody:
            return Command(replace(head, **kinds), _vector_body(opcode, shape))
        dim = (len(shape) - 1) // 2
        table = [_BOUNDARY if opcode.is_indexed and n == dim else s for n, s in enumerate(shape)]
        body = replace(self._allocate(prod(table) * head.dtype.itemsize), boundary=_BOUNDARY)
        head = replace(head, **kinds, rank=len(shape), dim=dim)
        return Command(head, body, _axes(*shape, table=table))

    def _allocate(self, size: int, data: np.ndarray | None = None) -> MemoryBody:
        start = self.span.stop
        self.span = range(self.span.start, start + _whole_blocks(size))
        # The padding is noise too, so that a stray write of zeros shows.
        self.gm.write(start, _noise(f"tensor at {start}", _whole_blocks(size)))
        if data is not None:
            self.gm.write(start, data)
        return MemoryBody(pointer=start, allocation_start=start, allocation_end=start + size)


def _axes(*shape: int, table: list[int] | None = None) -> tuple[Axis, ...]:
    """For a tile in a dense ``table``, which by default has the tile's shape."""
    return tuple(
        Axis(size=size, stride=prod((table or shape)[n + 1 :]), end=size)
        for n, size in enumerate(shape)
    )


def _vector_body(opcode: Opcode, shape: tuple[int, ...]) -> VectorBody:
    count = shape[-1] if opcode.op.domain is Domain.ROWS else prod(shape)
    low, high = _noise(opcode.name, 16).view("<u8").tolist()
    return VectorBody(
        count=count,
        rows=prod(shape[:-1]),
        pitch=count + 3,
        block_stride=1,
        repeat_stride=REPEAT_BLOCKS,
        mask_low=low,
        mask_high=high,
    )


def _with_word(command: Command, slot: Slot, word: int) -> Command:
    field: dict[str, Any] = {slot.field: word}
    if slot is Slot.COUNT:
        return replace(command, body=replace(command.body, **field))
    return replace(command, head=replace(command.head, **field))


def _contents(access: Access) -> np.ndarray:
    size, role = len(access.place), access.operand.role
    data = _noise(access.slot.name, size)
    if role in (Role.ELEMENT_INDEX, Role.SLICE_INDEX):
        # They repeat, and the second and some others are out of bounds.
        indices = data[: prod(access.shape)].astype(np.int64) % (_BOUNDARY + 2) - 1
        indices[:2] = 3, _BOUNDARY
        return indices.astype(access.dtype.numpy).view(np.uint8)
    if role is Role.MASK or access.dtype is DType.BOOL:
        return data & 0x82
    # A third of the elements are the same in every operand.
    return np.where(np.arange(size) % 24 < 8, _noise("shared", size), data)


def _whole_blocks(size: int) -> int:
    return size + -size % BLOCK_BYTES
