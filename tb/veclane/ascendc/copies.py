"""``DataCopy`` and ``DataCopyPad``.

A command's tile is dense in UB. So rows with gaps between them in UB take a command each.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from veclane.isa.arithmetic import Reduce
from veclane.isa.command import Axis, Head, MemoryBody
from veclane.isa.ops import Opcode, Source
from veclane.isa.types import BLOCK_BYTES, DType
from veclane.launch import Unsupported, whole_blocks

from . import operands
from .arguments import Global, Local, Padding, Rows, Scalar, type_name
from .core import Core
from .operands import Operand, immediate

_ZERO = immediate(0)


@dataclass(frozen=True)
class _Layout:
    """The rows of a copy between GM and UB, in bytes."""

    rows: int
    length: int
    width: int
    """A row's length in UB, with its padding."""
    ub_gap: int
    gm_gap: int

    @property
    def ub_pitch(self) -> int:
        return self.width + self.ub_gap

    @property
    def gm_pitch(self) -> int:
        return self.length + self.gm_gap


def elements(core: Core, dst: Local | Global, src: Local | Global, count: int) -> None:
    whole, rest = divmod(operands.require_count(count) * dst.dtype.itemsize, BLOCK_BYTES)
    if rest:
        core.warn(f"as on Ascend, the bytes past the last whole {BLOCK_BYTES} are not copied")
    blocks(core, dst, src, Rows(1, whole, 0, 0))


def blocks(core: Core, dst: Local | Global, src: Local | Global, rows: Rows) -> None:
    length, src_gap, dst_gap = (BLOCK_BYTES * number for number in rows[1:])
    if not (rows.number and length):
        return
    match dst, src:
        case Local(), Global():
            _load(core, dst, src, _Layout(rows.number, length, length, dst_gap, src_gap))
        case Global(), Local():
            _store(core, dst, src, _Layout(rows.number, length, length, src_gap, dst_gap))
        case Local(), Local():
            _copy_within_ub(core, dst, src, Rows(rows.number, length, src_gap, dst_gap))


def load_padded(
    core: Core, dst: Local, src: Global, rows: Rows, padding: Padding, is_compact: int
) -> None:
    if not (rows.number and rows.length):
        return
    size = dst.dtype.itemsize
    bits = padding.bits if padding.has_value else core.registers.pad_bits
    value = immediate(bits or 0)
    if is_compact:
        _load(core, dst, src, _Layout(rows.number, rows.length, rows.length, 0, rows.src_gap))
        _pad_block(core, dst, dst.address + rows.number * rows.length, value)
        return
    if (most := max(padding.left, padding.right) * size) > BLOCK_BYTES:
        raise Unsupported(f"one side has {most} bytes of padding, but the limit is {BLOCK_BYTES}")
    width = whole_blocks(rows.length + (padding.left + padding.right) * size)
    layout = _Layout(rows.number, rows.length, width, BLOCK_BYTES * rows.dst_gap, rows.src_gap)
    _load(core, dst, src, layout, value, padding.left)
    if bits is None and not (padding.left or padding.right):
        # The vendor then fills the last block of each row with the row's first element.
        for start in range(dst.address, dst.address + _ub_span(layout), layout.ub_pitch):
            _pad_block(core, dst, start + rows.length, Operand(Source.ELEMENT, start))


def store_padded(core: Core, dst: Global, src: Local, rows: Rows, is_compact: int) -> None:
    if rows.number and rows.length:
        width = rows.length if is_compact or rows.number == 1 else whole_blocks(rows.length)
        gap = 0 if is_compact else BLOCK_BYTES * rows.src_gap
        _store(core, dst, src, _Layout(rows.number, rows.length, width, gap, rows.dst_gap))


def set_pad_value(core: Core, value: Scalar) -> None:
    core.registers.pad_bits = value.bits


def set_atomic(core: Core, name: str, zero: Scalar) -> None:
    """``zero`` gives the type."""
    operands.require_type("the template argument", zero.dtype, Reduce[name].types)
    core.registers.reduce, core.registers.reduce_type = Reduce[name], zero.dtype


def _load(
    core: Core, dst: Local, src: Global, layout: _Layout, other: Operand = _ZERO, left: int = 0
) -> None:
    head = Head(opcode=Opcode.LOAD, dtype=dst.dtype, rank=2, src1_kind=other.kind, src1=other.word)
    tiles = list(_tiles(core, layout, ("dst", dst), ("src", src)))
    width, length = (size // dst.dtype.itemsize for size in (layout.width, layout.length))
    if left:
        # A load can pad only on the right. A gather pads wherever its index is out of bounds.
        index = core.temporary(width * DType.UINT32.itemsize)
        core.fill(index, DType.UINT32, immediate(-left % (1 << 32)), step=1)
        head = replace(
            head, opcode=Opcode.INDEX_SELECT, dim=1, aux=index.word, aux_dtype=DType.INT32
        )
    for address, body, rows in tiles:
        row = Axis(size=width, stride=1, end=width if left else length)
        core.emit(replace(head, dst=address), replace(body, boundary=length), rows, row)


def _store(core: Core, dst: Global, src: Local, layout: _Layout) -> None:
    head = Head(opcode=Opcode.STORE, dtype=src.dtype, rank=2)
    tiles = list(_tiles(core, layout, ("src", src), ("dst", dst)))
    width, length = (size // src.dtype.itemsize for size in (layout.width, layout.length))
    outer: tuple[Axis, ...] = ()
    if reduce := core.registers.reduce:
        if (dtype := core.registers.reduce_type) and dtype is not src.dtype:
            raise Unsupported(
                f"src has type {type_name(src.dtype)}, "
                f"but the atomic operation was set for {type_name(dtype)}"
            )
        # Only a scatter can accumulate. This one has the whole tile at index 0.
        head = replace(head, opcode=Opcode.INDEX_PUT, rank=3, reduce=reduce)
        head, outer = replace(head, aux=core.constant(0).word), (Axis(size=1, end=1),)
    for address, body, rows in tiles:
        row = Axis(size=width, stride=1, end=length)
        core.emit(replace(head, src0=address), replace(body, boundary=1), *outer, rows, row)


def _tiles(
    core: Core, layout: _Layout, ub: tuple[str, Local], gm: tuple[str, Global]
) -> Iterator[tuple[int, MemoryBody, Axis]]:
    """Check both named tensors, and give each command's UB address, body and axis of rows."""
    size = ub[1].dtype.itemsize
    gm_pitch = layout.gm_pitch if layout.rows > 1 else 0
    if layout.length % size or gm_pitch % size:
        raise Unsupported(f"blockLen and the stride in GM must be multiples of {size} bytes")
    if layout.ub_gap < 0:
        raise Unsupported("the stride in UB must not be negative")
    address = operands.tensor_bytes(*ub, _ub_span(layout)).word
    last = (layout.rows - 1) * gm_pitch
    body = core.gm.locate(*gm, range(min(0, last), max(0, last) + layout.length))
    together = 1 if layout.ub_gap else layout.rows
    rows = Axis(size=together, stride=gm_pitch // size, end=together)
    for row in range(0, layout.rows, together):
        pointer = body.pointer + row * gm_pitch
        yield address + row * layout.ub_pitch, replace(body, pointer=pointer), rows


def _ub_span(layout: _Layout) -> int:
    return layout.rows * layout.ub_pitch - layout.ub_gap


def _pad_block(core: Core, tensor: Local, address: int, value: Operand) -> None:
    """From ``address`` to the next boundary."""
    if count := -address % BLOCK_BYTES // tensor.dtype.itemsize:
        core.blend(address, count, tensor.dtype, value)


def _copy_within_ub(core: Core, dst: Local, src: Local, rows: Rows) -> None:
    """``rows`` counts bytes."""
    if not (rows.src_gap or rows.dst_gap):
        rows = Rows(1, rows.number * rows.length, 0, 0)
    dst_pitch, src_pitch = rows.length + rows.dst_gap, rows.length + rows.src_gap
    target = operands.tensor_bytes("dst", dst, rows.number * dst_pitch - rows.dst_gap)
    source = operands.tensor_bytes("src", src, rows.number * src_pitch - rows.src_gap)
    for row in range(rows.number):
        into = target.part(row * dst_pitch, rows.length)
        out_of = source.part(row * src_pitch, rows.length)
        operands.require_apart_or_same(into, src=out_of)
        core.copy(into, out_of)
