"""Functional, line and toggle coverage: sampled in a simulation, merged, and reported."""

from .database import Coverage
from .programs import run_directed
from .sampler import watcher
from .scores import Scores

__all__ = ["Coverage", "Scores", "run_directed", "watcher"]
