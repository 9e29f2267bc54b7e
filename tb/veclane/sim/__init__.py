"""Run a kernel on the simulated lane, and check it against the golden model.

From top to bottom: `runner` has `run`, `simulator` starts one of the `backends`, and in there the
`driver` feeds the lane through the `harness`. Then `check` compares the result with the model's.
"""

from veclane.isa.config import Config

from .memory import Memory
from .result import LaneFault, Mismatch, Result
from .runner import run

__all__ = ["Config", "LaneFault", "Memory", "Mismatch", "Result", "run"]
