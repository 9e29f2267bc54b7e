"""The Icarus back end. Whatever runs on it is a cocotb test."""

from .cocotb_runner import JOB_FILE, VALUE_FILE, run, run_tests
from .compiler import build, elaborate

__all__ = ["JOB_FILE", "VALUE_FILE", "build", "elaborate", "run", "run_tests"]
