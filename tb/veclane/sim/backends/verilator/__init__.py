"""The Verilator back end. The driver stays in this process, and reaches the harness by a pipe."""

from .compiler import QUICK_BUILD_SETTING, TRACE_OPTIONS, WIDEST_TRACE, build, elaborate
from .link import run

__all__ = ["QUICK_BUILD_SETTING", "TRACE_OPTIONS", "WIDEST_TRACE", "build", "elaborate", "run"]
