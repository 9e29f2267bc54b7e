"""What every proof has, whichever tool decides it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from veclane.hdl.hierarchy import Verilog

Design = Callable[[], Verilog]


class Verdict(NamedTuple):
    """The outcome of one task."""

    passed: bool
    detail: str = ""
    broken: tuple[str, ...] = ()
    """The properties that a counterexample breaks."""


TIMEOUT = Verdict(False, "timeout")


class Bug(NamedTuple):
    """A change to the Verilog, which must give a counterexample to the property ``breaks``."""

    what: str
    breaks: str
    change: tuple[str, str, str]
    """The instance whose module is changed, such as ``dut.master``, the old text and the new."""


@dataclass(frozen=True, kw_only=True)
class Proof(ABC):
    """A claim about a design, for any number of cycles. Each task works in an empty ``folder``."""

    name: str
    design: Design

    @property
    @abstractmethod
    def method(self) -> str:
        """How it is shown for any number of cycles."""

    @abstractmethod
    def prove(self, folder: Path, *, timeout: int) -> Verdict:
        """Passes if every property holds."""

    @abstractmethod
    def cover(self, folder: Path, *, timeout: int) -> Verdict:
        """Passes if the assumptions leave a way to each cover point."""

    @abstractmethod
    def refute(self, bug: Bug, folder: Path, *, timeout: int) -> Verdict:
        """The verdict on the design with ``bug`` in it."""

    def control(self, bug: Bug, folder: Path, *, timeout: int) -> Verdict:
        """Passes if ``bug`` breaks the property that it should."""
        verdict = self.refute(bug, folder, timeout=timeout)
        detail = "no counterexample" if verdict.passed else verdict.detail
        return Verdict(bug.breaks in verdict.broken, detail, verdict.broken)


@dataclass(frozen=True, kw_only=True)
class PropertyProof(Proof):
    """A proof of properties that are written in SystemVerilog."""

    properties: str
    """The template of the SystemVerilog module that surrounds the design."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Variables of the template."""
    kept: tuple[str, ...] = ("*",)
    """Patterns of the instances that take part. The outputs of the others are arbitrary."""
