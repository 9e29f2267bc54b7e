"""The four indexed ops, which differ in their tile, and in whether they read or write GM."""

from dataclasses import dataclass
from typing import Any

from veclane.isa.command import Axis, Command, Head
from veclane.isa.ops import Opcode, Unit
from veclane.isa.types import MAX_BOUNDARY, MAX_RANK, DType

from . import operands
from .arithmetic import reduction_for
from .dma import memory_body
from .integers import Shape, integer, integers
from .recording import Recording
from .tensor import GmTensor, UbTensor


@dataclass(frozen=True)
class Arguments:
    """What all four ops take, as the user gave it."""

    tensor: object
    index: object
    index_boundary: object
    dim: object
    stride: object = None
    end_offset: object = None
    start_offset: object = None
    reduce: object = None
    """Only of the two that write."""


def gather(recording: Recording, arguments: Arguments, other: object, dst: object) -> UbTensor:
    access = _Access(recording, Opcode.GATHER, arguments)
    return access.read(access.index_tile(), other, dst)


def scatter(recording: Recording, arguments: Arguments, value: object) -> None:
    access = _Access(recording, Opcode.SCATTER, arguments)
    access.write(access.index_tile(), value)


def index_select(
    recording: Recording, arguments: Arguments, other: object, dst: object
) -> UbTensor:
    access = _Access(recording, Opcode.INDEX_SELECT, arguments)
    ends = access.end or access.tensor.shape
    shape = [end - start for start, end in zip(access.start, ends, strict=True)]
    shape[access.dim] = access.index.size
    if min(shape) < 0:
        raise ValueError(
            f"start_offset={access.start} must not be past end_offset={ends}, other than on dim"
        )
    return access.read(tuple(shape), other, dst)


def index_put(recording: Recording, arguments: Arguments, value: object) -> None:
    access = _Access(recording, Opcode.INDEX_PUT, arguments)
    value = operands.ub_tensor(recording, "value", value)
    access.require_rank("value", value)
    rank, dim = value.ndim, access.dim
    operands.vendor_rule(
        recording, rank >= 2, f"value has rank {rank}", f"it must have rank 2 to {MAX_RANK}"
    )
    operands.vendor_rule(
        recording, dim < rank - 1, f"dim={dim} is the last axis", "dim must be less than rank - 1"
    )
    if access.index.size != value.shape[dim]:
        raise ValueError(
            f"index has {access.index.size} elements, "
            f"but it must have value.shape[{dim}] = {value.shape[dim]}"
        )
    access.write(value.shape, value)


def index_put_tile(recording: Recording, arguments: Arguments, shape: Shape, value: object) -> None:
    """`index_put` for a caller that knows the tile's shape, so that ``value`` may be a scalar."""
    _Access(recording, Opcode.INDEX_PUT, arguments).write(shape, value)


class _Access:
    """The checked arguments of one indexed op."""

    def __init__(self, recording: Recording, opcode: Opcode, given: Arguments) -> None:
        self.recording = recording
        self.opcode = opcode
        reads = opcode.unit is Unit.READER
        self.name, stride_name = ("src", "src_stride") if reads else ("ptr", "dst_stride")

        self.tensor: GmTensor = operands.gm_tensor(recording, self.name, given.tensor)
        self.index = operands.ub_tensor(recording, "index", given.index)
        operands.vendor_types(
            recording, self.name, self.tensor, DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32
        )
        self.reduce = reduction_for(given.reduce, self.tensor.dtype)
        operands.require_integers("index", self.index)
        rank = self.tensor.ndim
        if not 1 <= rank <= MAX_RANK:
            raise ValueError(
                f"{self.name} has rank {rank}, but it and the tile must have rank 1 to {MAX_RANK}"
            )
        self.dim = integer(f"dim, for rank {rank},", given.dim, 0, rank - 1)
        self.boundary = integer("index_boundary", given.index_boundary, 0, MAX_BOUNDARY)
        self.stride = self._per_axis(stride_name, given.stride) or self.tensor.strides
        self.start = self._per_axis("start_offset", given.start_offset) or (0,) * rank
        self.end = self._per_axis("end_offset", given.end_offset)

    def _per_axis(self, name: str, given: object) -> Shape | None:
        if given is None:
            return None
        values = integers(name, given)
        if len(values) != self.tensor.ndim:
            raise ValueError(
                f"{name}={values} must have one entry for each of the "
                f"{self.tensor.ndim} axes of {self.name}"
            )
        return values

    def require_rank(self, name: str, tile: UbTensor) -> None:
        if tile.ndim != self.tensor.ndim:
            raise ValueError(
                f"{name} has rank {tile.ndim} and {self.name} has rank {self.tensor.ndim}, "
                "but they must have the same rank"
            )

    def index_tile(self) -> Shape:
        """The shape of the index, for an op that has an index for each element."""
        self.require_rank("index", self.index)
        for axis, (size, most) in enumerate(zip(self.index.shape, self.tensor.shape, strict=True)):
            operands.vendor_rule(
                self.recording,
                axis == self.dim or size <= most,
                f"index.shape[{axis}] is {size}",
                f"it must be at most {self.name}.shape[{axis}] = {most}, as that axis is not dim",
            )
        return self.index.shape

    def read(self, shape: Shape, other: object, dst: object) -> UbTensor:
        dtype = self.tensor.dtype
        filler = operands.scalar(self.recording, "other", 0 if other is None else other, dtype)
        dst = operands.destination(self.recording, dst, shape, dtype)
        operands.require_apart_or_same(dst, index=self.index, other=other)
        keep = self.recording.rules.keep_lines
        self._emit(shape, dst=dst.address, src1_kind=filler.kind, src1=filler.word, keep_lines=keep)
        return dst

    def write(self, shape: Shape, value: object) -> None:
        stored = operands.source(self.recording, "value", value, self.tensor.dtype, shape)
        self._emit(shape, src0_kind=stored.kind, src0=stored.word, reduce=self.reduce)

    def _emit(self, shape: Shape, **data: Any) -> None:
        head = Head(
            opcode=self.opcode,
            dtype=DType.of(self.tensor.dtype),
            aux_dtype=DType.of(self.index.dtype),
            aux=self.index.address,
            rank=len(shape),
            dim=self.dim,
            dialect=self.recording.rules.dialect,
            check_index=self.recording.rules.check_index,
            **data,
        )
        whole_tile = [start + size for start, size in zip(self.start, shape, strict=True)]
        ends = self.end or integers("(start_offset + the tile's shape)", whole_tile)
        axes = tuple(
            Axis(size=size, stride=stride, start=start, end=end)
            for size, stride, start, end in zip(shape, self.stride, self.start, ends, strict=True)
        )
        self.recording.emit(
            Command(head, memory_body(self.recording, self.tensor, self.boundary), axes)
        )
