"""What the front end makes of a well-formed command, in plain Python.

A job has only the fields that mean something: a source drives the others as X, and `Fields.check`
ignores them.
"""

from typing import Any

from veclane.hdl.jobs import Indexing
from veclane.isa.command import Command, Dialect, Form, Head, MemoryBody, VectorBody
from veclane.isa.config import Config, has_loader
from veclane.isa.footprint import accesses, element_count, has_repeats
from veclane.isa.ops import Domain, Opcode, Role, Slot, Source, Unit
from veclane.isa.record import WORD_BITS
from veclane.isa.types import MAX_RANK, DType, Family

Job = dict[str, Any]


def repeated(scalar: int, itemsize: int) -> int:
    """The low ``itemsize`` bytes, repeated to fill a word."""
    bits = 8 * itemsize
    return sum(scalar % (1 << bits) << at for at in range(0, WORD_BITS, bits))


def indexing_of(command: Command) -> Indexing:
    head = command.head
    if head.opcode.role(Slot.AUX) is Role.SLICE_INDEX:
        return Indexing.EACH_COLUMN if head.dim == head.rank - 1 else Indexing.EACH_ROW
    return Indexing.EACH_ELEMENT if head.opcode.is_indexed else Indexing.NONE


def operands_of(command: Command) -> dict[str, range]:
    """The bytes of UB that each operand spans, by its slot's name. An immediate spans none."""
    return {
        slot.name.lower(): access.place
        for slot, access in accesses(command).items()
        if access.place and (element_count(command) or slot is Slot.COUNT)
    }


def vector_job_of(command: Command, *, scalars: bool = True) -> Job:
    """With ``scalars``, which must be immediates, it is what the dispatcher hands on."""
    head, body, op = command.head, command.body, command.head.opcode.op
    assert isinstance(body, VectorBody)
    elements = element_count(command)
    job: Job = {"opcode": head.opcode, "is_empty": not elements}
    if elements:
        job |= {"last": elements - 1, "extent": (elements - 1) * head.dtype.itemsize}
    job |= {name: getattr(head, name) for name in op.options if name in Head.layout()}
    if "mask_low" in op.options or (has_repeats(command) and head.form is not Form.MASK_REGISTER):
        job["mask"] = body.mask_high << WORD_BITS | body.mask_low

    for slot, access in accesses(command).items():
        job["dtype"] = head.dtype
        if slot.has_kind:
            job[f"{slot.field}_is_scalar"] = access.source is not Source.TENSOR
        if access.source is Source.TENSOR:
            job[slot.field] = access.word
        elif scalars:
            job[f"scalar{slot - Slot.SRC0}"] = repeated(access.word, head.dtype.itemsize)
        if access.operand.role is Role.MASK:
            job["aux_size"] = size_code(head.aux_dtype)
        if access.operand.role is Role.CONVERTED:
            job["result_dtype"] = head.aux_dtype

    if op.domain is Domain.COUNT_OR_REPEATS:
        job["form"] = head.form
    if has_repeats(command):
        job |= {"block_stride": body.block_stride, "repeat_stride": body.repeat_stride}
    if op.domain is Domain.ROWS and elements:
        job |= {"count": body.count, "rows": body.rows, "pitch": body.pitch}
    return job


def memory_job_of(command: Command, config: Config, *, scalars: bool = True) -> Job:
    """As `vector_job_of`, for a command that is not empty."""
    head, body, indexing = command.head, command.body, indexing_of(command)
    assert isinstance(body, MemoryBody)
    item, modulus = head.dtype.itemsize, 1 << config.address_bits
    dim = None if indexing is Indexing.NONE else head.dim
    start_moves_index = indexing is Indexing.EACH_ELEMENT and head.dialect is Dialect.DOCUMENTED

    base, axes = body.pointer, [_axis(1, 1, 0)] * (MAX_RANK - head.rank)
    strides = [axis.stride * item % modulus for axis in command.axes]
    for d, (axis, stride) in enumerate(zip(command.axes, strides, strict=True)):
        if d != dim or start_moves_index:
            base += axis.start * stride
        axes.insert(0, _axis(axis.size, axis.end - axis.start, None if d == dim else stride))

    rules = {
        "size": size_code(head.dtype),
        "index_size": size_code(head.aux_dtype),
        "index_signed": head.aux_dtype.family is Family.SIGNED,
        "indexing": indexing,
        "check_index": head.check_index,
        "wrap_negative": head.dialect is Dialect.DEVICE,
        "boundary": body.boundary | (dim is None),
        "index_stride": 0 if dim is None else strides[dim],
        "column_stride": axes[0]["stride"],
        "allocation_start": body.allocation_start,
        "allocation_end": body.allocation_end // item * item,
    }
    job = {
        "base": base % modulus,
        "axes": axes,
        "rules": rules,
        "tile": _tile(command, config, scalars),
    }
    job["contiguous"] = is_contiguous(command, config)
    job["direct"] = is_direct(command, config)
    if scalars and head.opcode.unit is Unit.READER:
        job["expire"] = not job["contiguous"]
    return job if dim is None else job | {"index": head.aux}


def is_contiguous(command: Command, config: Config) -> bool:
    """Whether each row is one run of bytes in GM."""
    rows_share_index = indexing_of(command) in (Indexing.NONE, Indexing.EACH_ROW)
    return rows_share_index and command.axes[-1].stride % (1 << config.address_bits) == 1


def is_direct(command: Command, config: Config) -> bool:
    """Whether the loader runs it."""
    head, body, axis = command.head, command.body, command.axes[-1]
    assert isinstance(body, MemoryBody)
    start = (body.pointer + axis.start * head.dtype.itemsize) % (1 << config.address_bits)
    return (
        has_loader(config)
        and (head.opcode, head.rank) == (Opcode.LOAD, 1)
        and is_contiguous(command, config)
        and axis.end - axis.start >= axis.size
        and start % config.bus_bytes == 0
        and body.allocation_start <= start <= body.allocation_end - axis.size * head.dtype.itemsize
    )


def size_code(dtype: DType) -> int:
    return dtype.itemsize.bit_length() - 1


def _axis(size: int, length: int, stride: int | None) -> Job:
    """The indexed axis has no ``stride``."""
    extent = {"last": size - 1, "single": size == 1, "active": max(0, min(length, size))}
    return extent | {"stride": stride or 0, "indexed": stride is None}


def _tile(command: Command, config: Config, scalars: bool) -> Job:
    head, item = command.head, command.head.dtype.itemsize
    # Only the tile of a scattered scalar can exceed the buffer.
    tile: Job = {"extent": (element_count(command) - 1) * item % config.ub_bytes}
    tile |= {"reduce": head.reduction} | ({"dtype": head.dtype} if head.reduction else {})
    if head.opcode.unit is Unit.READER:
        tile, scalar = tile | {"address": head.dst}, head.src1
    elif head.src0_kind is Source.TENSOR:
        return tile | {"is_scalar": 0, "address": head.src0}
    else:
        tile, scalar = tile | {"is_scalar": 1}, head.src0
    return tile | {"scalar": repeated(scalar, item)} if scalars else tile
