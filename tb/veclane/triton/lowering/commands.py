"""One function for each command. An operand is a dense view, one element of UB, or a constant."""

from dataclasses import replace
from typing import Any

from veclane.isa.arithmetic import Operation, Reduce
from veclane.isa.command import Axis, CmpMode, MemoryBody, VectorBody
from veclane.isa.ops import Opcode
from veclane.isa.types import DType

from ..schedule.steps import Buffer, exact_body, merged
from .layout import Layout
from .trace import current
from .values import Constant, View, bounded, bounds_of, unsigned

Operand = View | Constant


def result_view(buffer: Buffer, dtype: DType, size: int, *, packed: bool = False) -> View:
    return View(buffer, dtype, Layout.dense(size), packed)


def _vector(opcode: Opcode, result: DType, size: int, **fields: Any) -> View:
    fields.setdefault("dtype", result)
    buffer = current().emit(opcode, VectorBody(count=size), **fields)
    return result_view(buffer, result, size, packed=opcode is Opcode.COMPARES)


def iota(dtype: DType, size: int, start: int, step: int) -> View:
    first, stride = Constant.of(start, dtype), Constant.of(step, dtype)
    view = _vector(Opcode.IOTA, dtype, size, src0=first, src1=stride)
    return bounded(view, Layout.of([size], [step], start).bounds)


def fill(value: Operand) -> View:
    """A tensor of one value."""
    bits = _vector(Opcode.IOTA, unsigned(value.dtype), value.size, src0=value)
    return bits.as_type(value.dtype)


def elementwise(operation: Operation, a: Operand, b: Operand) -> View:
    return _vector(Opcode.ELEMENTWISE, a.dtype, a.size, operation=operation, src0=a, src1=b)


def combine_bits(operation: Operation, a: View, b: View) -> View:
    """A logical operation on packed bools, eight to an element."""
    size = -(-a.size // 8)
    bits = _vector(Opcode.ELEMENTWISE, DType.UINT8, size, operation=operation, src0=a, src1=b)
    return result_view(bits.buffer, DType.BOOL, a.size, packed=True)


def compare(mode: CmpMode, a: Operand, b: Operand) -> View:
    return _vector(Opcode.COMPARES, DType.BOOL, a.size, dtype=a.dtype, mode=mode, src0=a, src1=b)


def select(bits: View, if_true: Operand, if_false: Operand) -> View:
    return _vector(
        Opcode.SELECT_BITS, if_true.dtype, bits.size, src0=if_true, src1=if_false, aux=bits
    )


def cast(view: View, dtype: DType) -> View:
    between_integers = view.dtype.is_integer and dtype.is_integer
    if view.dtype is dtype or (between_integers and view.dtype.itemsize == dtype.itemsize):
        return view.as_type(dtype)
    result = _vector(Opcode.CAST, dtype, view.size, dtype=view.dtype, aux_dtype=dtype, src0=view)
    return bounded(result, bounds_of(view)) if between_integers else result


def axes_of(layout: Layout) -> list[Axis]:
    pairs = zip(layout.sizes, layout.strides, strict=True)
    return [Axis(size=size, stride=stride, end=size) for size, stride in pairs]


def _strided(address: int, layout: Layout, dtype: DType) -> tuple[MemoryBody, tuple[Axis, ...]]:
    axes, _ = merged(axes_of(layout), None)
    return exact_body(address + layout.start * dtype.itemsize, axes, dtype.itemsize), axes


def load(address: int, layout: Layout, dtype: DType) -> View:
    buffer = current().emit(Opcode.LOAD, *_strided(address, layout, dtype), dtype=dtype)
    return result_view(buffer, dtype, layout.size)


def store(address: int, layout: Layout, value: Operand) -> None:
    body, axes = _strided(address, layout, value.dtype)
    current().emit(Opcode.STORE, body, axes, dtype=value.dtype, src0=value)


def accumulate(address: int, layout: Layout, value: Operand, reduce: Reduce) -> None:
    """Only a scatter can reduce, so this is one with a single index, which is 0."""
    body, axes = _strided(address, layout, value.dtype)
    zero = fill(Constant(DType.INT32, 0))
    current().emit(
        Opcode.INDEX_PUT,
        replace(body, boundary=1),
        (Axis(size=1, end=1), *axes),
        dtype=value.dtype,
        aux_dtype=zero.dtype,
        aux=zero,
        src0=value,
        reduce=reduce,
    )
