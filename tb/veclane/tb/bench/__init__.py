"""The cocotb bench of the whole lane, and the scenarios that run on it."""

from .bench import Bench

__all__ = ["Bench"]
