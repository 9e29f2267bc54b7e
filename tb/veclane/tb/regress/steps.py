"""The steps of a regression. Each is one simulation from reset, and one test case."""

from dataclasses import dataclass
from typing import ClassVar

from veclane.isa.config import Config


@dataclass(frozen=True)
class Seed:
    """A random test."""

    number: int
    config: Config
    backend: str

    def __str__(self) -> str:
        return f"seed {self.number}"


@dataclass(frozen=True)
class Directed:
    """The directed programs of one of their `GROUPS`, or of all."""

    config: Config
    backend: str
    group: str | None = None

    def __str__(self) -> str:
        return "the directed programs" + (f" for {self.group}" if self.group else "")


@dataclass(frozen=True)
class Scenario:
    """One of the cocotb bench's scenarios, in its short form."""

    name: str
    config: Config
    backend: ClassVar[str] = "icarus"

    def __str__(self) -> str:
        return f"the scenario {self.name}"


Step = Seed | Directed | Scenario
