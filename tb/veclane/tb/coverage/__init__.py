"""Functional, line and toggle coverage: sampled in a simulation, merged, and reported."""

from .database import Coverage
from .directed import run_directed
from .sampler import watcher

__all__ = ["Coverage", "run_directed", "watcher"]
