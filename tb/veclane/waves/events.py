"""What the lane's ports show. A value that a dump does not hold, or holds as X, is None."""

from dataclasses import dataclass, field
from typing import Literal

from veclane.isa.command import Command
from veclane.isa.faults import Fault

#: The names of AXI's response codes.
RESPONSES = ("OKAY", "EXOKAY", "SLVERR", "DECERR")
#: Each event has one of these as its ``category``.
CATEGORIES = ("commands", "reads", "writes", "faults", "registers")


@dataclass(slots=True)
class Packet:
    """A command as it arrived."""

    cycle: int
    """Of its first beat or word."""
    accepted: int | None
    """The cycle of its last."""
    via: Literal["stream", "registers"]
    command: Command | None = None
    problem: str | None = None
    """Why there is no ``command``."""
    is_malformed: bool = False
    dropped: bool = False
    """It met a lane that had stopped at a fault."""
    number: int | None = None
    gm_range: range = range(0)
    """The part of GM that it may touch."""
    end: int | None = None
    """The cycle of its last response, if its transactions are known and have all been answered."""

    category = "commands"

    @property
    def latency(self) -> int | None:
        return None if self.end is None else self.end - self.cycle


@dataclass(slots=True)
class Transaction:
    """A burst on ``m_axi``."""

    kind: Literal["read", "write"]
    cycle: int
    """In which its address was accepted."""
    address: int | None
    beats: int | None
    size: int
    """The bytes in all of its beats."""
    end: int | None = None
    """The cycle of a read's last beat, or of a write's response."""
    latency: int | None = None
    """From a read's address to its first beat, or from a write's last beat to its response."""
    response: str | None = None
    """The worst."""
    strobes: int | None = None
    """A bit for each byte of a write."""
    commands: tuple[Packet, Packet] | None = None
    """The first and the last command that it can belong to."""

    @property
    def category(self) -> str:
        return f"{self.kind}s"

    @property
    def command(self) -> Packet | None:
        """The one that it belongs to, if only one fits."""
        return self.commands[0] if self.commands and self.commands[0] is self.commands[1] else None

    @property
    def span(self) -> range:
        return range(0) if self.address is None else range(self.address, self.address + self.size)


@dataclass(slots=True)
class RegisterAccess:
    """A read or a write on ``s_axil``."""

    kind: Literal["read", "write"]
    cycle: int
    offset: int | None
    register: str | None
    value: int | None
    end: int | None = None
    response: str | None = None

    category = "registers"

    @property
    def latency(self) -> int | None:
        return None if self.end is None else self.end - self.cycle


@dataclass(slots=True)
class FaultEvent:
    """The lane stopped at a fault."""

    cycle: int
    """The first in which ``irq`` is high."""
    end: int | None
    """The first in which it is low again."""
    cause: Fault | None = None
    command: int | None = None
    address: int | None = None
    """For GM_RANGE."""
    position: int | None = None
    """For INDEX_RANGE: the place of the bad index in the command's ``aux``."""
    inferred: bool = False
    """Nobody read the cause, which is taken from an error response or a malformed packet."""

    category, latency = "faults", None


Event = Packet | Transaction | RegisterAccess | FaultEvent


@dataclass
class Run:
    """All that happened from one reset to the next."""

    first_cycle: int
    last_cycle: int
    counters: dict[str, int]
    """The last value that was read of each."""
    events: list[Event] = field(default_factory=list)
    """In the order of their cycles."""


def overlap(a: range, b: range) -> bool:
    return max(a.start, b.start) < min(a.stop, b.stop)
