"""What the front end makes of a well-formed command, in plain Python.

A job has only the fields that mean something: a source drives the others as X, and `Fields.check`
ignores them.
"""

from math import prod
from typing import Any

from veclane.hdl.jobs import Indexing
from veclane.isa.command import Command, Dialect, Form, MemoryBody, VectorBody
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.record import WORD_BITS
from veclane.isa.types import BLOCK_BYTES, MAX_RANK, REPEAT_BLOCKS, REPEAT_BYTES, DType, Family

Job = dict[str, Any]


def repeated(scalar: int, itemsize: int) -> int:
    """The low ``itemsize`` bytes, repeated to fill a word."""
    bits = 8 * itemsize
    return sum(scalar % (1 << bits) << at for at in range(0, WORD_BITS, bits))


def is_repeat_form(command: Command) -> bool:
    return command.head.opcode is Opcode.COMPARES and command.head.form is not Form.COUNT


def indexing_of(command: Command) -> Indexing:
    head = command.head
    if head.opcode in (Opcode.GATHER, Opcode.SCATTER):
        return Indexing.EACH_ELEMENT
    if head.opcode in (Opcode.INDEX_SELECT, Opcode.INDEX_PUT):
        return Indexing.EACH_COLUMN if head.dim == head.rank - 1 else Indexing.EACH_ROW
    return Indexing.NONE


def elements_of(command: Command) -> int:
    head, body = command.head, command.body
    if isinstance(body, MemoryBody):
        return prod(axis.size for axis in command.axes)
    if is_repeat_form(command):
        return body.rows * REPEAT_BYTES // head.dtype.itemsize
    return body.count * {Opcode.SELECT: body.rows, Opcode.SET_MASK: 0}.get(head.opcode, 1)


def operands_of(command: Command) -> dict[str, range]:
    """The bytes of UB that each operand spans, by its name. An immediate spans none."""
    head, body, elements = command.head, command.body, elements_of(command)
    op, item, aux_item = head.opcode, head.dtype.itemsize, head.aux_dtype.itemsize
    tensor = source = elements * item
    packed = -(-elements // 8)

    sizes = {} if op.unit is Unit.WRITER else {"dst": packed if op is Opcode.COMPARES else tensor}
    if isinstance(body, MemoryBody):
        if (indexing := indexing_of(command)) is Indexing.EACH_ELEMENT:
            sizes["aux"] = elements * aux_item
        elif indexing is not Indexing.NONE:
            sizes["aux"] = command.axes[head.dim].size * aux_item
    elif is_repeat_form(command):
        last = (body.rows - 1) * body.repeat_stride + (REPEAT_BLOCKS - 1) * body.block_stride
        source = (last + 1) * BLOCK_BYTES
    elif op is not Opcode.COMPARES:
        sizes["aux"] = body.rows * body.pitch * aux_item if op is Opcode.SELECT else packed
    for name in {Unit.READER: ["src1"], Unit.WRITER: ["src0"]}.get(op.unit, ["src0", "src1"]):
        if (kind := getattr(head, f"{name}_kind")) is not Source.IMMEDIATE:
            sizes[name] = source if kind is Source.TENSOR else item

    spans = {name: _span(getattr(head, name), size) for name, size in sizes.items() if elements}
    if isinstance(body, VectorBody) and op is Opcode.COMPRESS:
        spans["count"] = _span(body.pitch, DType.UINT32.itemsize)
    return spans


def vector_job_of(command: Command, *, scalars: bool = True) -> Job:
    """With ``scalars``, which must be immediates, it is what the dispatcher hands on."""
    head, body = command.head, command.body
    assert isinstance(body, VectorBody)
    job: Job = {"opcode": head.opcode, "elements": elements_of(command)}
    mask = body.mask_high << WORD_BITS | body.mask_low
    if head.opcode is Opcode.SET_MASK:
        return job | {"mask": mask}

    job |= {"dtype": head.dtype, "dst": head.dst}
    for n, (kind, word) in enumerate([(head.src0_kind, head.src0), (head.src1_kind, head.src1)]):
        job[f"src{n}_is_scalar"] = kind is not Source.TENSOR
        if kind is Source.TENSOR:
            job[f"src{n}"] = word
        elif scalars:
            job[f"scalar{n}"] = repeated(word, head.dtype.itemsize)
    if head.opcode is Opcode.COMPARES:
        job |= {"mode": head.mode, "form": head.form}
        if head.form is not Form.COUNT:
            job |= {"block_stride": body.block_stride, "repeat_stride": body.repeat_stride}
        if head.form in (Form.MASK_COUNT, Form.MASK_BITS):
            job["mask"] = mask
        return job

    job["aux"] = head.aux
    if head.opcode is Opcode.SELECT:
        job["aux_size"] = size_code(head.aux_dtype)
        if job["elements"]:
            job |= {"count": body.count, "rows": body.rows, "pitch": body.pitch}
    if head.opcode is Opcode.COMPRESS:
        job["pitch"] = body.pitch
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
    job = {"base": base % modulus, "axes": axes, "rules": rules, "tile": _tile(command, scalars)}
    job["contiguous"] = is_contiguous(command, config)
    return job if dim is None else job | {"index": head.aux}


def is_contiguous(command: Command, config: Config) -> bool:
    """Whether each row is one run of bytes in GM."""
    rows_share_index = indexing_of(command) in (Indexing.NONE, Indexing.EACH_ROW)
    return rows_share_index and command.axes[-1].stride % (1 << config.address_bits) == 1


def size_code(dtype: DType) -> int:
    return dtype.itemsize.bit_length() - 1


def _span(address: int, size: int) -> range:
    return range(address, address + size)


def _axis(size: int, length: int, stride: int | None) -> Job:
    """The indexed axis has no ``stride``."""
    extent = {"last": size - 1, "single": size == 1, "active": max(0, min(length, size))}
    return extent | {"stride": stride or 0, "indexed": stride is None}


def _tile(command: Command, scalars: bool) -> Job:
    head, item = command.head, command.head.dtype.itemsize
    tile: Job = {"extent": (elements_of(command) - 1) * item}
    if head.opcode.unit is Unit.READER:
        tile, scalar = tile | {"address": head.dst}, head.src1
    elif head.src0_kind is Source.TENSOR:
        return tile | {"is_scalar": 0, "address": head.src0}
    else:
        tile, scalar = tile | {"is_scalar": 1}, head.src0
    return tile | {"scalar": repeated(scalar, item)} if scalars else tile
