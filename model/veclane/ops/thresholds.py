"""Comparing a tensor with a scalar that its type may not hold, with NumPy's answer.

The lane compares two values of one type, while NumPy first promotes both sides. Promotion keeps
the order of a type's values, so those that pass a comparison are one interval. Bisection finds its
ends, by asking NumPy about at most 130 values, whatever the tensor's size.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from veclane.isa.command import CmpMode
from veclane.isa.types import DType
from veclane.kernel.scalars import require_number

#: ``a MODE b`` is ``b MIRRORED[MODE] a``.
MIRRORED = {
    CmpMode.LT: CmpMode.GT,
    CmpMode.GT: CmpMode.LT,
    CmpMode.LE: CmpMode.GE,
    CmpMode.GE: CmpMode.LE,
    CmpMode.EQ: CmpMode.EQ,
    CmpMode.NE: CmpMode.NE,
}
#: What a value must pass to be above the interval's lower end, and to be below its upper end.
_ENDS = {
    CmpMode.LT: (None, operator.lt),
    CmpMode.LE: (None, operator.le),
    CmpMode.GT: (operator.gt, None),
    CmpMode.GE: (operator.ge, None),
    CmpMode.EQ: (operator.ge, operator.le),
    CmpMode.NE: (operator.ge, operator.le),
}


def equivalent_bounds(
    dtype: np.dtype, mode: CmpMode, name: str, scalar: Any
) -> list[tuple[CmpMode, np.generic]]:
    """Comparisons with values of ``dtype`` that all hold just where ``x MODE scalar`` does.

    For NE, they hold just where it does not.
    """
    require_number(name, scalar)
    ranks, value = _in_order(dtype)
    above, below = _ENDS[mode]
    start, stop = ranks.start, ranks.stop
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            if above:
                start = _first(ranks, lambda rank: above(value(rank), scalar))
            if below:
                stop = _first(ranks, lambda rank: not below(value(rank), scalar))
    except OverflowError:
        raise ValueError(f"{name} is too large for NumPy to compare with {dtype}") from None

    if start >= stop:
        return [(CmpMode.LT, value(ranks.start)[0])]
    first, last = value(start)[0], value(stop - 1)[0]
    if first == last:
        return [(CmpMode.EQ, first)]
    return [(CmpMode.GE, first)] * bool(above) + [(CmpMode.LE, last)] * bool(below)


def _in_order(dtype: np.dtype) -> tuple[range, Callable[[int], np.ndarray]]:
    """A rank for each value but NaN, in rising order, and the array of one that has a rank."""
    if dtype == np.bool_:
        return range(2), lambda rank: np.array([rank], dtype)
    if not DType.of(dtype).is_float:
        limits = np.iinfo(dtype)
        return range(limits.min, limits.max + 1), lambda rank: np.array([rank], dtype)
    raw, sign = np.dtype(f"u{dtype.itemsize}"), 1 << 8 * dtype.itemsize - 1
    infinity = int(np.array(np.inf, dtype).view(raw))
    return (
        range(-infinity, infinity + 1),
        lambda rank: np.array([abs(rank) | sign * (rank < 0)], raw).view(dtype),
    )


def _first(ranks: range, holds: Callable[[int], Any]) -> int:
    """The first rank from which on ``holds`` does. `bisect` takes no range of 2^64."""
    low, high = ranks.start, ranks.stop
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle + 1, high)
    return low
