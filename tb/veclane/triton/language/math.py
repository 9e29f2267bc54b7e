"""``tl.math``, which is also each vendor's ``libdevice``."""

from math import inf
from typing import Any

from .core import builtin
from .missing import any_function
from .operators import abs, ceil, cos, erf, exp, exp2, fdiv, floor, log, log2, rsqrt, sin, sqrt
from .operators import maximum as max
from .operators import minimum as min

__all__ = [
    "abs",
    "ceil",
    "cos",
    "erf",
    "exp",
    "exp2",
    "fdiv",
    "floor",
    "isfinited",
    "isinf",
    "isnan",
    "log",
    "log2",
    "max",
    "min",
    "rsqrt",
    "sin",
    "sqrt",
]


@builtin
def isnan(x: Any) -> Any:
    return x != x


@builtin
def isinf(x: Any) -> Any:
    return abs(x) == inf


@builtin
def isfinited(x: Any) -> Any:
    return ~(isnan(x) | isinf(x))


__getattr__ = any_function("math")
