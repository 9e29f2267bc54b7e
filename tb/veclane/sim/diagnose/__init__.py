"""Diagnosing a failed run: which command went wrong first, in which element, and in which cycle.

`entry_points` has the steps. `reference` gives what the golden model does in each command,
`command_writes` compares the lane's writes with that, and `first_mismatch` picks the command to
report. `elements` and `message` put it into words.
"""

from .entry_points import FailedRun as FailedRun
from .entry_points import diagnose_error as diagnose_error
from .entry_points import diagnose_fault as diagnose_fault
from .entry_points import diagnose_mismatch as diagnose_mismatch
from .message import Diagnosis as Diagnosis
from .replay import focus_views as focus_views
from .replay import replay_hint as replay_hint
from .replay import run_options as run_options
