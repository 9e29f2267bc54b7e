"""What can be wrong with a user's program. Each error names the line, and quotes it."""

from typing import Self

from veclane.isa.program import Origin
from veclane.sim.source import full_place, source_text


class SourceError(Exception):
    origin: Origin | None = None

    @classmethod
    def at(cls, origin: Origin, cause: str) -> Self:
        source = source_text(Origin("", origin.file, origin.line))
        error = cls(f"{full_place(origin)}: {cause}" + f"\n    {source}" * bool(source))
        error.origin = origin
        return error

    @property
    def details(self) -> dict[str, object]:
        """The place, as values for JSON."""
        return {"file": self.origin.file, "line": self.origin.line} if self.origin else {}


class Unsupported(SourceError, ValueError):
    """The program uses something that the lane cannot do. The exit status is 2."""


class ProgramError(SourceError, RuntimeError):
    """The program is wrong, or it failed. The exit status is 1."""


class OutOfBounds(ProgramError, IndexError):
    """An access that no mask turns off lies outside its tensor."""
