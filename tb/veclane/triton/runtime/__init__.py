"""``triton.runtime``: kernels as the host sees them."""

from . import driver
from .autotuner import Autotuner, Config, Heuristics, autotune, heuristics
from .jit import JITFunction, KernelInterface

__all__ = [
    "Autotuner",
    "Config",
    "Heuristics",
    "JITFunction",
    "KernelInterface",
    "autotune",
    "driver",
    "heuristics",
]
