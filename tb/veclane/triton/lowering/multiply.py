"""Multiplication on the lane, whose multiplier is 32 bits wide."""

from dataclasses import replace

from veclane.isa.arithmetic import Operation
from veclane.isa.command import CmpMode
from veclane.isa.types import DType

from .commands import Operand, cast, compare, elementwise, fill, select
from .values import Constant, View, bounded, bounds_of, fits, product_bounds, signed, wrapped


def multiply(a: Operand, b: Operand, dtype: DType) -> View:
    """The product of two integers of any types, wrapped to ``dtype``."""
    bounds = product_bounds(bounds_of(a), bounds_of(b))
    working = DType.INT32 if dtype.itemsize == 8 and fits(bounds, DType.INT32) else dtype
    a, b = _converted(a, working), _converted(b, working)
    if working.itemsize < 8:
        return cast(bounded(elementwise(Operation.MUL, a, b), bounds), dtype)
    if isinstance(a, Constant) or (isinstance(b, View) and _bit_length(a) < _bit_length(b)):
        a, b = b, a
    a = _tensor(a)
    product = _by_constant(a, b.value) if isinstance(b, Constant) else _by_tensor(a, _tensor(b))
    return bounded(product, bounds)


def _tensor(operand: Operand) -> View:
    return operand if isinstance(operand, View) and operand.is_dense else fill(operand)


def _converted(operand: Operand, dtype: DType) -> Operand:
    if isinstance(operand, Constant):
        return Constant.of(operand.value, dtype, operand.size)
    return operand if operand.dtype is dtype else cast(_tensor(operand), dtype)


def _bit_length(operand: Operand) -> int:
    least, most = bounds_of(operand)
    return 64 if least < 0 else max(1, most.bit_length())


def _by_constant(a: View, factor: int) -> View:
    """Double and add, from the top bit down."""
    factor, zero = wrapped(factor, signed(a.dtype)), Constant(a.dtype, 0, a.size)
    product = replace(a, bounds=None) if factor else fill(zero)
    for bit in f"{abs(factor):b}"[1:]:
        product = elementwise(Operation.ADD, product, product)
        if bit == "1":
            product = elementwise(Operation.ADD, product, a)
    return elementwise(Operation.SUB, zero, product) if factor < 0 else product


def _by_tensor(a: View, b: View) -> View:
    zero = Constant(a.dtype, 0, a.size)
    product = fill(zero)
    for place in reversed(range(_bit_length(b))):
        bit = elementwise(Operation.AND, b, Constant.of(1 << place, b.dtype, b.size))
        addend = select(compare(CmpMode.NE, bit, zero), a, zero)
        product = elementwise(Operation.ADD, elementwise(Operation.ADD, product, product), addend)
    return product
