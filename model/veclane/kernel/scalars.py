"""Turning a number into the bits of an element, with one rounding at most."""

from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from veclane.isa.types import DType

from .dlpack import unwrapped


def scalar_bits(name: str, value: object, dtype: np.dtype) -> int:
    """The bits of ``value`` as a ``dtype``. Floats round to nearest even; integers must fit."""
    number = require_number(name, value)
    if isinstance(number, np.generic) and number.dtype == dtype:
        return _bits_of(number)
    if DType.of(dtype).is_float:
        return _float_bits(number, dtype)
    return _integer_bits(name, number, dtype)


def require_number(name: str, value: object) -> Any:
    """An exact `Fraction` for an integer or a ratio, and a NumPy scalar for a float."""
    number = unwrapped(value)
    if isinstance(number, np.generic):
        if number.dtype.kind in "biu":
            return Fraction(int(number.item()))
        if number.dtype.kind == "f" or number.dtype == DType.BFLOAT16.numpy:
            return number
    elif isinstance(number, float):
        return np.float64(number)
    elif isinstance(number, Rational):
        return Fraction(number)
    raise TypeError(f"{name} must be a scalar (a real number or a UB element), not {value!r}")


def _bits_of(number: np.generic) -> int:
    return int.from_bytes(np.asarray(number).tobytes(), "little")


def _exact(number: Any) -> Fraction | None:
    """The value of a number, or None for an infinity or a NaN."""
    if isinstance(number, Fraction):
        return number
    with np.errstate(invalid="ignore"):
        if not np.isfinite(number):
            return None
    wide = number if isinstance(number, np.floating) else float(number)
    return Fraction(*wide.as_integer_ratio())


def _integer_bits(name: str, number: Any, dtype: np.dtype) -> int:
    least, most = (0, 1) if dtype == np.bool_ else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    exact = _exact(number)
    if exact is None or exact.denominator != 1 or not least <= exact <= most:
        raise ValueError(
            f"{name}={number} does not fit {dtype}, which holds the integers {least} to {most}"
        )
    return int(exact) % (1 << 8 * dtype.itemsize)


def _float_bits(number: Any, dtype: np.dtype) -> int:
    info = _float_info(dtype)
    infinity = ((1 << info.nexp) - 1) << info.nmant
    exact = _exact(number)
    if exact is None:
        magnitude = infinity | _payload(number, info.nmant)
    else:
        magnitude = min(_round(abs(exact), info.nmant, info.minexp), infinity)
    negative = number < 0 if isinstance(number, Fraction) else np.signbit(number)
    return int(negative) << info.bits - 1 | magnitude


def _float_info(dtype: np.dtype) -> np.finfo:
    # Imported late: it takes most of a second, which every start of Icarus would pay.
    import ml_dtypes

    return ml_dtypes.finfo(dtype)


def _round(value: Fraction, mantissa_bits: int, least_exponent: int) -> int:
    """The exponent and mantissa fields nearest to ``value``, as if the exponent had no top."""
    if not value:
        return 0
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    if value < Fraction(2) ** exponent:
        exponent -= 1
    exponent = max(exponent, least_exponent)
    significand = round(value / Fraction(2) ** (exponent - mantissa_bits))
    # The leading bit of the significand, and any carry from rounding, add to the exponent field.
    return (exponent - least_exponent << mantissa_bits) + significand


def _payload(number: np.generic, mantissa_bits: int) -> int:
    """The leading mantissa bits of an infinity or a NaN. A NaN that loses them all is quiet."""
    if number.itemsize > 8:
        number = number.astype(np.float64)
    width = _float_info(number.dtype).nmant
    mantissa = _bits_of(number) % (1 << width)
    if not mantissa:
        return 0
    return (mantissa << mantissa_bits) >> width or 1 << mantissa_bits - 1
