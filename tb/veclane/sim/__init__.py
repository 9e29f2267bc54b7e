"""Run a kernel on the simulated lane, and check it against the golden model."""

from veclane.isa.config import Config

from .errors import LaneFault, Mismatch
from .memory import Memory
from .result import Result
from .runner import run

__all__ = ["Config", "LaneFault", "Memory", "Mismatch", "Result", "run"]
