"""What each operation and each cast gives. Elements go in and come out as bits."""

import numpy as np

from veclane.isa.arithmetic import CANONICAL_NAN, Operation
from veclane.isa.types import DType

from .state import raw

_UFUNCS = {
    Operation.ADD: np.add,
    Operation.SUB: np.subtract,
    Operation.MIN: np.minimum,
    Operation.MAX: np.maximum,
    Operation.MUL: np.multiply,
    Operation.AND: np.bitwise_and,
    Operation.OR: np.bitwise_or,
    Operation.XOR: np.bitwise_xor,
}
_ORDERINGS = Operation.MIN, Operation.MAX


def values_of(bits: np.ndarray, dtype: DType) -> np.ndarray:
    return bits != 0 if dtype is DType.BOOL else bits.view(dtype.numpy)


@np.errstate(all="ignore")
def operate(operation: Operation, dtype: DType, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    left, right = values_of(a, dtype), values_of(b, dtype)
    result = _bits_of(_UFUNCS[operation](left, right), dtype)
    if dtype.is_float and operation in _ORDERINGS:
        # Equal floats differ at most in the sign of a zero, which NumPy leaves to the platform.
        return np.where(left == right, a | b if operation is Operation.MIN else a & b, result)
    return result


@np.errstate(all="ignore")
def accumulate(
    operation: Operation, dtype: DType, old: np.ndarray, indices: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """``old``, after ``old[index] = operation(old[index], value)`` for each pair in order."""
    totals = values_of(old, dtype).copy()
    _UFUNCS[operation].at(totals, indices, values_of(values, dtype))
    result = _bits_of(totals, dtype)
    if dtype.is_float and operation in _ORDERINGS:
        # A zero takes the preferred sign if any of its operands had that sign.
        signs = old.copy()
        (np.bitwise_or if operation is Operation.MIN else np.bitwise_and).at(signs, indices, values)
        return np.where(totals == 0, signs & 1 << 8 * dtype.itemsize - 1, result)
    return result


@np.errstate(all="ignore")
def convert(bits: np.ndarray, source: DType, target: DType) -> np.ndarray:
    if source is target:
        return bits
    values = values_of(bits, source)
    if source.is_float and target.is_integer:
        values = _truncated(values.astype(np.float64), target.numpy)
    elif source.is_integer and target is DType.BFLOAT16:
        values = _rounded_to_odd(values)
    elif source.is_float or target.is_float:
        values = values.astype(np.float32)
    return _bits_of(values.astype(target.numpy), target)


def _bits_of(values: np.ndarray, dtype: DType) -> np.ndarray:
    bits = values.view(raw(dtype))
    return np.where(np.isnan(values), CANONICAL_NAN[dtype], bits) if dtype.is_float else bits


def _truncated(values: np.ndarray, target: np.dtype) -> np.ndarray:
    """Towards zero and saturating, with 0 for a NaN."""
    limits = np.iinfo(target)
    too_large = values >= float(limits.max + 1)
    fitting = np.where(too_large | np.isnan(values), 0, np.maximum(values, float(limits.min)))
    return np.where(too_large, limits.max, fitting.astype(target))


def _rounded_to_odd(integers: np.ndarray) -> np.ndarray:
    """As float32s that round to the same bfloat16s. ``ml_dtypes`` would round twice."""
    wide = integers.astype(np.uint64)
    magnitudes = np.where(integers < 0, -wide, wide)
    _, lengths = np.frexp(magnitudes.astype(np.float64))
    # Keep the leading 15 or 16 bits, and make the last of them odd if any below it is set.
    unit = np.uint64(1) << np.maximum(lengths - 16, 0).astype(np.uint64)
    rest = magnitudes % unit
    odd = (magnitudes - rest | np.where(rest != 0, unit, 0)).astype(np.float32)
    return np.where(integers < 0, -odd, odd)
