"""Sums, minima and maxima along an axis, and gathers within a block."""

from math import inf

from veclane.isa.arithmetic import Reduce
from veclane.isa.types import BLOCK_BYTES

from . import commands
from .arithmetic import operate
from .layout import Layout
from .materialize import dense, operand, take
from .pointers import start_of
from .trace import current
from .values import Argument, Constant, Pointer, Value, limits


def identity(reduce: Reduce, value: Value) -> Constant:
    least, most = (-inf, inf) if value.dtype.is_float else limits(value.dtype)
    numbers = {Reduce.ADD: -0.0, Reduce.MIN: most, Reduce.MAX: least}
    return Constant.of(numbers[reduce], value.dtype, value.size)


def reduce_axis(reduce: Reduce, value: Value, before: int, length: int, after: int) -> Value:
    """Reduce the middle axis of a block of shape ``(before, length, after)``."""
    dtype = value.dtype
    # Halves that start on blocks of UB combine in place.
    while before == 1 and length % 2 == 0 and value.size // 2 * dtype.itemsize % BLOCK_BYTES == 0:
        value, half, length = dense(value), value.size // 2, length // 2
        halves = (take(value, Layout.dense(half, start)) for start in (0, half))
        value = operate(reduce.operation, *halves)
    if length == 1:
        return value
    source, totals = operand(value), Layout.dense(before * after)
    address = current().scratch(totals.size * dtype.itemsize)
    commands.store(address, totals, identity(reduce, value))
    commands.accumulate(address, Layout.of((before, length, after), (after, 0, 1)), source, reduce)
    return commands.load(address, totals, dtype)


def spilled(value: Value, name: str) -> Pointer:
    """A pointer to a copy in GM. The next access must come before any other scratch is taken."""
    source, size = operand(value), value.size * value.dtype.itemsize
    address = current().scratch(size)
    commands.store(address, Layout.dense(value.size), source)
    return start_of(Argument(name, value.dtype, address, range(address, address + size)))
