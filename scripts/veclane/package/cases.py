"""The cases of the self-checking bench. They fit the smallest buffer that a lane may have."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle
from math import prod
from typing import Any, Self

import numpy as np

from veclane.isa.command import Axis, CmpMode, Command, Form
from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.isa.footprint import Access, accesses
from veclane.isa.ops import Domain, Opcode, Role, Slot, Source, Unit
from veclane.isa.program import BusError, Image, Program
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import BLOCK_BYTES, REPEAT_BLOCKS, DType
from veclane.model import execute
from veclane.tb.rules.cases import SCALARS, changed, example, opcodes_of, tile

_SLVERR, _DECERR = 2, 3
#: The length of the indexed axis of every table.
_BOUNDARY = 7
#: Cases take turns at these addresses, cut to the lane's width, so that each bit is both 0 and 1.
#: From the first, tensors straddle a 4 KiB boundary.
_BASES = (0x2AAA_AAAA_AAAA_A000 + PAGE_BYTES - BLOCK_BYTES, 0x5555_5555_5555_5000)


@dataclass
class Case:
    """Commands, and their tensors. Each result ends up in GM, whatever UB held before."""

    name: str
    span: range
    """The addresses of all its tensors."""
    pushed: bool = False
    """Whether the commands go through the registers, and not on the stream."""
    response: int = 0
    """What GM answers to every access."""
    commands: list[Command] = field(default_factory=list)
    gm: SparseMemory = field(default_factory=SparseMemory)

    @property
    def program(self) -> Program:
        error = BusError(range(1 << 63), self.response) if self.response else BusError()
        return Program(tuple(self.commands), (), Image(b"", self.gm), error)

    def load(self, *starts: int, size: int = BLOCK_BYTES) -> Self:
        """Fill some places in UB with noise."""
        self.commands += [self._tile(Opcode.LOAD, (size,), DType.UINT8, dst=at) for at in starts]
        return self

    def store(self, *starts: int, size: int = BLOCK_BYTES) -> Self:
        self.commands += [self._tile(Opcode.STORE, (size,), DType.UINT8, src0=at) for at in starts]
        return self

    def edit(self, axes: tuple[Axis, ...] | None = None, **fields: int) -> Self:
        """Change the last command."""
        command = changed(self.commands.pop(), **fields)
        self.commands.append(command if axes is None else replace(command, axes=axes))
        return self

    def run(self, op: Opcode, shape: tuple[int, ...], dtype: DType, **fields: Any) -> Self:
        """Load the operands of one command, run it, and store its results."""
        make = _vector_command if op.unit is Unit.VECTOR else self._tile
        command, address, results = make(op, shape, dtype, **fields), 0, {}
        for slot, access in accesses(command).items():
            if size := len(access.place):
                command = changed(command, **{slot.field: address})
                if slot.is_written:
                    results[address] = size
                else:
                    self.load(address, size=size)
                    self.gm.write(self.span.stop - _whole_blocks(size), _contents(access))
                address += _whole_blocks(size)
        self.commands.append(command)
        # A command after a fault may or may not run.
        for address, size in results.items() if not command.head.check_index else ():
            self.store(address, size=size)
        return self

    def _tile(self, op: Opcode, shape: tuple[int, ...], dtype: DType, **fields: Any) -> Command:
        """A command on a new, dense table."""
        dim, start = (len(shape) - 1) // 2, self.span.stop
        table = [_BOUNDARY if op.is_indexed and n == dim else size for n, size in enumerate(shape)]
        end = start + prod(table) * dtype.itemsize
        self.span = range(self.span.start, _whole_blocks(end))
        # The padding is noise too, so that a stray write of zeros shows.
        self.gm.write(start, _noise(f"tensor at {start}", self.span.stop - start))
        axes = [Axis(size=s, stride=prod(table[n + 1 :]), end=s) for n, s in enumerate(shape)]
        place = {"pointer": start, "allocation_start": start, "allocation_end": end}
        return tile(op, axes, dtype=dtype, dim=dim, boundary=_BOUNDARY, **place, **fields)


def cases(config: Config) -> Iterator[Case]:
    bases = cycle(base % (1 << config.address_bits) for base in _BASES)

    def case(name: str, **options: Any) -> Case:
        return Case(name, range(base := next(bases), base), **options)

    size = max(ram_count(config) * ram_bytes(config), 1024)
    yield case("each RAM of the buffer").load(0, size=size).store(0, size=size)
    powers = range(BLOCK_BYTES.bit_length() - 1, config.ub_bytes.bit_length() - 1)
    starts = [0, *(1 << power for power in powers), config.ub_bytes - BLOCK_BYTES]
    yield case("each address bit of the buffer").load(*starts).store(*starts)
    for op in opcodes_of(config):
        yield _in_two_types(case(op.op.method), op, config)

    compares = case("compares in each type")
    for dtype, mode in zip(DType, cycle(CmpMode)):
        compares.run(Opcode.COMPARES, (15,), dtype, mode=mode)
    yield compares
    masked = case("compares under the mask register").run(Opcode.SET_MASK, (1,), DType.UINT8)
    repeats = {"form": Form.MASK_REGISTER, "src1_kind": Source.ELEMENT}
    yield masked.run(Opcode.COMPARES, (2, 1), DType.FLOAT16, **repeats)
    backwards = case("a load with a negative stride").load(0)
    axis = Axis(size=BLOCK_BYTES, stride=-1, end=BLOCK_BYTES)
    yield backwards.edit((axis,), pointer=backwards.span[-1]).store(0)

    # Each fault has one right outcome, whatever the timing.
    yield case("a malformed command").load(0, 0).edit(axes=()).store(0)
    yield case("a tile past the end of UB").load(config.ub_bytes)
    outside = case("an element outside its allocation").load(0)
    yield outside.edit(allocation_end=outside.span[-1])
    yield case("an error response to a read", response=_SLVERR).load(0)
    yield case("an error response to a write", response=_DECERR).store(0)
    gather = Opcode.GATHER, (48,), DType.FLOAT32
    yield case("an index out of range").run(*gather, aux_dtype=DType.INT8, check_index=1)
    pushed = case("a gather pushed through the registers", pushed=True)
    yield pushed.run(*gather, aux_dtype=DType.INT8)


def _in_two_types(case: Case, op: Opcode, config: Config) -> Case:
    """Of those that the op takes. The second run has a scalar in UB, and five axes."""
    has_mask = op.role(Slot.AUX) is Role.MASK
    first, second = (DType.BOOL, DType.INT32) if has_mask else (DType.INT16, DType.INT64)
    probes = {dtype: Case("", range(0)).run(op, (2,), dtype, aux_dtype=first) for dtype in DType}
    taken = [t for t in DType if execute(probes[t].program, config)[1] is None] or list(DType)
    scalar = {f"{operand}_kind": Source.ELEMENT for operand in SCALARS[op][-1:]}
    case.run(op, (3, 13), taken[len(taken) // 2], aux_dtype=first)
    return case.run(op, (2, 1, 4, 2, 3), taken[-1], aux_dtype=second, **scalar)


def _vector_command(op: Opcode, shape: tuple[int, ...], dtype: DType, **fields: Any) -> Command:
    rows, count = prod(shape[:-1]), shape[-1] if op.op.domain is Domain.ROWS else prod(shape)
    fields["mask_low"], fields["mask_high"] = _noise(op.name, 16).view("<u8").tolist()
    fields |= {"pitch": count + 3, "block_stride": 1, "repeat_stride": REPEAT_BLOCKS}
    return example(op, (rows, count), dtype=dtype, **fields)


def _noise(label: str, size: int) -> np.ndarray:
    """Arbitrary bytes that, unlike those of NumPy's generators, no release can change."""
    return np.frombuffer(hashlib.shake_128(label.encode()).digest(size), np.uint8)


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
