"""Integer arguments: Python's and NumPy's, but never a bool or a float."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, TypeGuard

import numpy as np

from .dlpack import from_dlpack, unwrapped

Shape = tuple[int, ...]
Integer = int | np.integer
Integers = Sequence[Integer] | np.ndarray

INT64_MIN, INT64_MAX, UINT64_MAX = -(1 << 63), (1 << 63) - 1, (1 << 64) - 1


def is_integer(value: object) -> TypeGuard[Integer]:
    if type(value) is int:  # The test against an abstract class is slow.
        return True
    return isinstance(value, Integral) and not isinstance(value, bool | np.timedelta64)


def integer(name: str, value: object, least: int = INT64_MIN, most: int = INT64_MAX) -> int:
    """``value`` as a Python integer from ``least`` to ``most``."""
    if not is_integer(value := unwrapped(value)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least and most == INT64_MAX:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")
    return int(value)


def integers(name: str, values: Any, least: int = INT64_MIN, most: int = INT64_MAX) -> Shape:
    """A tuple, list or 1-D array of integers, as a tuple of Python integers."""
    values = from_dlpack(values)
    is_vector = isinstance(values, np.ndarray) and values.ndim == 1
    if not is_vector and not isinstance(values, tuple | list | range):
        raise TypeError(f"{name} must be a tuple of integers, not {values!r}")
    return tuple(integer(f"{name}[{n}]", value, least, most) for n, value in enumerate(values))


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)


def round_up(value: int, multiple: int) -> int:
    return value + -value % multiple
