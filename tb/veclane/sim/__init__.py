"""Run a kernel on the simulated lane, and check it against the golden model.

From top to bottom: `runner` has `run`, `simulator` starts one of the `backends`, and there the
`driver` feeds the lane through the `harness`. Then `check` compares the result with the model's.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veclane.isa.config import Config

    from .memory import Memory
    from .result import LaneFault, Mismatch, Result
    from .runner import run

__all__ = ["Config", "LaneFault", "Memory", "Mismatch", "Result", "run"]


# Loaded on first use: the bench inside Icarus needs only a part of this package, and every run
# would pay for the rest.
def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".runner", __name__), name)


def __dir__() -> list[str]:
    return __all__
