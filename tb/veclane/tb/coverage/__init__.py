"""Functional, line and toggle coverage: sampled in a simulation, merged, and reported."""

from .database import Coverage
from .directed import run_directed
from .sampler import NEEDS_PROBES, watcher

__all__ = ["NEEDS_PROBES", "Coverage", "run_directed", "watcher"]
