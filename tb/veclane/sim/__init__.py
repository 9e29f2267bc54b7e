"""Run a kernel on the simulated lane, and check it against the golden model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veclane.isa.config import Config

    from .errors import LaneFault, Mismatch
    from .memory import Memory
    from .result import Result
    from .runner import run

__all__ = ["Config", "LaneFault", "Memory", "Mismatch", "Result", "run"]


# Loaded on first use: every Icarus run imports this package for its bench, which needs none of
# these, and would start a second later.
def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".runner", __name__), name)


def __dir__() -> list[str]:
    return __all__
