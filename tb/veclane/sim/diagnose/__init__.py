"""Diagnosing a failed run: which command went wrong first, in which element, and in which cycle.

`entry_points` has the steps. `reference` gives what the golden model does in each command,
`command_writes` compares the lane's writes with that, and `first_mismatch` picks the command to
report. `elements` and `message` put it into words.
"""

from .entry_points import FailedRun, diagnose_error, diagnose_fault, diagnose_mismatch
from .message import Diagnosis
from .replay import replay_hint, run_options

__all__ = [
    "Diagnosis",
    "FailedRun",
    "diagnose_error",
    "diagnose_fault",
    "diagnose_mismatch",
    "replay_hint",
    "run_options",
]
