"""``tl.math``, which is also each vendor's ``libdevice``."""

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
    "log",
    "log2",
    "max",
    "min",
    "rsqrt",
    "sin",
    "sqrt",
]

__getattr__ = any_function("math")
