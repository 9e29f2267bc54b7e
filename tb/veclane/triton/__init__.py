"""Run Triton kernels on the lane. This package stands in for ``triton``: see docs/triton.md."""

import operator
from typing import Any

from veclane.launch import OutOfBounds, ProgramError, Unsupported

from . import language, runtime
from .runtime import Config, JITFunction, KernelInterface, autotune, heuristics
from .runtime.devices import device
from .runtime.jit import jit

__all__ = [
    "Config",
    "JITFunction",
    "KernelInterface",
    "OutOfBounds",
    "ProgramError",
    "Unsupported",
    "autotune",
    "cdiv",
    "device",
    "heuristics",
    "jit",
    "language",
    "next_power_of_2",
    "runtime",
]

#: The release of Triton whose language this follows. Libraries compare it.
__version__ = "3.5.0"


def cdiv(x: Any, y: Any) -> Any:
    return (x + y - 1) // y


def next_power_of_2(n: Any) -> int:
    n = operator.index(n)
    return 1 << (n - 1).bit_length() if n > 0 else 0
