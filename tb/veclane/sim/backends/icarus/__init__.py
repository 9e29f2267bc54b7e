"""The Icarus back end. Whatever runs on it is a cocotb test."""

from .cocotb_runner import run, run_tests
from .compiler import build, elaborate

__all__ = ["build", "elaborate", "run", "run_tests"]
