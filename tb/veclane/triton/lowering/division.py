"""Integer division and shifts, on a lane that has neither.

A quotient is estimated with a float32 reciprocal that is a little too small, and the estimate is
repeated on the remainder until at most one is missing. The result is exact.
"""

from math import frexp, isfinite

import numpy as np

from veclane.isa.arithmetic import Operation
from veclane.isa.command import CmpMode
from veclane.isa.types import DType

from .arithmetic import (
    absolute,
    add,
    bitcast,
    cast,
    compare,
    like,
    linear,
    multiply,
    narrowed,
    operate,
    subtract,
    where,
)
from .materialize import in_ub
from .trace import current, refuse
from .values import Bounds, Constant, Linear, Value, bounded, bounds_of, unsigned

#: More than the roundings of one estimate add up to, so that it is never too large.
_MARGIN = 2.0**-20
#: These bits, less those of a float32, are its reciprocal to within 13%.
_RECIPROCAL_SEED = 0x7EF3_11C7
_NEWTON_STEPS = 3
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127


def divide(a: Value, b: Value) -> Value:
    """Rounds towards zero, as Triton does."""
    if isinstance(b, Constant):
        if b.value == 0:
            raise ZeroDivisionError("integer division by zero")
        if isinstance(a, Constant):
            return like(a, abs(a.value) // abs(b.value) * (-1 if a.value * b.value < 0 else 1))
        if b.value == 1:
            return a
        if bounds_of(a)[0] >= 0 and (quotient := _folded_floor(a, b.value)):
            return quotient
    computed, key = current().computed, (divide, a, b)
    if key not in computed:
        operands = (
            narrowed(a, b) if a.dtype.itemsize >= 4 else [cast(x, DType.INT32) for x in (a, b)]
        )
        if a.dtype.itemsize == 8 and bounds_of(a)[0] == -(2**31):
            operands = [a, b]  # Divided by -1, it would not fit.
        computed[key] = cast(_signed_quotient(*operands), a.dtype)
    return computed[key]


def remainder(a: Value, b: Value) -> Value:
    """Has the sign of ``a``, as in Triton."""
    (least, most), largest = bounds_of(a), max(map(abs, bounds_of(b))) - 1
    if least >= 0 and isinstance(b, Constant) and b.value > 0 and b.value.bit_count() == 1:
        return operate(Operation.AND, a, like(a, largest))
    rest = subtract(a, multiply(divide(a, b), b))
    if isinstance(rest, Constant) or (isinstance(rest, Linear) and not rest.index):
        return rest
    return _known(rest, (max(min(least, 0), -largest), min(max(most, 0), largest)))


def shift_left(a: Value, places: Value) -> Value:
    return multiply(a, _power_of_two(places))


def shift_right(a: Value, places: Value) -> Value:
    """Rounds down. A negative number is complemented before and after."""
    if isinstance(a, Constant) and isinstance(places, Constant):
        return like(a, a.value >> max(0, places.value))
    sign = where(compare(CmpMode.LT, a, like(a, 0)), like(a, -1), like(a, 0))

    def complemented(value: Value) -> Value:
        return value if sign == like(a, 0) else operate(Operation.XOR, value, sign)

    raw = unsigned(a.dtype)
    if isinstance(places, Constant) and not 0 <= places.value < 8 * raw.itemsize:
        return sign
    shifted = divide(cast(complemented(a), raw), _power_of_two(cast(places, raw)))
    return complemented(cast(shifted, a.dtype))


def divide_floats(a: Value, b: Value) -> Value:
    if isinstance(a, Constant) and isinstance(b, Constant):
        with np.errstate(all="ignore"):
            return like(a, a.value / b.value)
    if isinstance(b, Constant) and abs(frexp(b.value)[0]) == 0.5:
        reciprocal = like(b, 1 / float(b.value))
        if isfinite(reciprocal.value):
            return multiply(a, reciprocal)
    refuse(
        "float division (/) of a block is not supported, except by a power of two: the lane has "
        "no divider. Multiply by the reciprocal of a scalar instead"
    )


def _folded_floor(a: Value, divisor: int) -> Value | None:
    if isinstance(a, Linear) and not a.index and divisor > 0:
        quotient = a.layout.quotient(divisor)
        return quotient and linear(a.dtype, quotient)
    return None


def _known(value: Value, bounds: Bounds) -> Value:
    """Compute a value that is known to lie within ``bounds``, in 32 bits if they allow."""
    is_narrow = value.dtype.itemsize == 8 and max(map(abs, bounds)) < 2**31
    view = in_ub(cast(value, DType.INT32) if is_narrow else value)
    return cast(bounded(view, bounds), value.dtype)


def _power_of_two(exponent: Value) -> Value:
    if isinstance(exponent, Constant):
        return like(exponent, 1 << exponent.value if 0 <= exponent.value < 64 else 0)
    biased = cast(exponent, DType.INT32)
    biased = add(biased, like(biased, _EXPONENT_BIAS))
    power = bitcast(multiply(biased, like(biased, 1 << _MANTISSA_BITS)), DType.FLOAT32)
    return cast(cast(power, unsigned(exponent.dtype)), exponent.dtype)


def _signed_quotient(a: Value, b: Value) -> Value:
    raw = unsigned(a.dtype)
    magnitude = cast(_unsigned_quotient(cast(absolute(a), raw), cast(absolute(b), raw)), a.dtype)
    signs = [compare(CmpMode.LT, each, like(each, 0)) for each in (a, b)]
    is_negative = operate(Operation.XOR, *signs)
    return where(is_negative, subtract(like(a, 0), magnitude), magnitude)


def _unsigned_quotient(a: Value, b: Value) -> Value:
    reciprocal = _reciprocal(b)
    largest = bounds_of(a)[1] // max(1, bounds_of(b)[0])
    quotient, rest, missing = like(a, 0), a, largest + 1.0
    while missing > 2:
        estimate = cast(multiply(cast(rest, DType.FLOAT32), reciprocal), a.dtype)
        quotient, rest = add(quotient, estimate), subtract(rest, multiply(estimate, b))
        missing = missing * 2 * _MARGIN + 1
    quotient = add(quotient, cast(compare(CmpMode.GE, rest, b), a.dtype))
    return quotient if isinstance(quotient, Constant) else _known(quotient, (0, largest))


def _reciprocal(divisor: Value) -> Value:
    if isinstance(divisor, Constant):
        return Constant.of((1 - _MARGIN) / divisor.value, DType.FLOAT32, divisor.size)
    divisor = cast(divisor, DType.FLOAT32)
    raw = bitcast(divisor, DType.INT32)
    guess = bitcast(subtract(like(raw, _RECIPROCAL_SEED), raw), DType.FLOAT32)
    for _ in range(_NEWTON_STEPS):
        guess = multiply(guess, subtract(like(guess, 2), multiply(divisor, guess)))
    return multiply(guess, like(guess, 1 - _MARGIN))
