"""How a run can fail."""

from typing import TYPE_CHECKING

from veclane.toolchain.errors import ToolError as ToolError

if TYPE_CHECKING:
    from .result import Result


class SimulationError(RuntimeError):
    """The design did not build, hung, drove an X or broke a bus rule."""

    cycle: int | None = None


class AssertionFailure(SimulationError):
    """The Verilog itself reported an error."""


class BusViolation(SimulationError):
    """The bus monitor saw a rule broken. Each line of the message names one, and the cycle."""


class _FinishedRun(Exception):
    command: int | None
    """The number of the first command that went wrong, if that can be told."""
    cycle: int | None
    """When it did, counted from the end of reset, as in waves."""

    def __init__(
        self, message: str, result: "Result", command: int | None = None, cycle: int | None = None
    ) -> None:
        super().__init__(message, result)
        self.result, self.command, self.cycle = result, command, cycle
        self.details: dict[str, object] = {}

    def __str__(self) -> str:
        return self.args[0]


class Mismatch(_FinishedRun):
    """The hardware and the golden model disagree. ``result`` holds what the hardware left."""


class LaneFault(_FinishedRun):
    """The lane stopped at a faulting command. ``result`` holds the state at the fault."""


class IndexFault(LaneFault, IndexError):
    """The lane stopped at an index that is out of range, in a command that checks them."""
