"""What the lane's ports show. A value that a dump does not hold, or holds as X, is None."""

from dataclasses import dataclass
from typing import Literal

from veclane.isa.command import Command
from veclane.isa.faults import Fault
from veclane.isa.ops import Unit
from veclane.isa.program import Origin
from veclane.isa.registers import REGISTERS

Route = Literal["stream", "registers", "ring"]
Kind = Literal["read", "write"]

#: The names of AXI's response codes.
RESPONSES = ("OKAY", "EXOKAY", "SLVERR", "DECERR")
REGISTER_NAMES = {register.offset: name for name, register in REGISTERS.items()}
#: Each event has one of these as its ``category``.
CATEGORIES = ("commands", "reads", "writes", "faults", "registers")


@dataclass(slots=True, kw_only=True)
class _Timed:
    cycle: int
    end: int | None = None
    latency: int | None = None


@dataclass(slots=True)
class Packet(_Timed):
    """A command, from its first beat or word to its last response from GM, if that is known."""

    accepted: int | None
    """The cycle of its last beat or word."""
    via: Route
    command: Command | None = None
    problem: str | None = None
    """Why there is no ``command``."""
    is_malformed: bool = False
    dropped: bool = False
    """It met a lane that had stopped at a fault."""
    number: int | None = None
    gm_range: range = range(0)
    """The part of GM that it may touch."""
    origin: Origin | None = None

    category = "commands"

    @property
    def unit(self) -> Unit | None:
        return self.command.head.opcode.unit if self.command else None

    @property
    def reduces(self) -> bool:
        return bool(self.command and self.command.head.reduction)


@dataclass(slots=True)
class Transaction(_Timed):
    """A burst on ``m_axi``, from the acceptance of its address to its last beat or its response.

    The latency is from a read's address to its first beat, or from a write's last beat to its
    response.
    """

    kind: Kind
    address: int | None
    beats: int | None
    size: int
    """The bytes in all of its beats."""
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
class RegisterAccess(_Timed):
    """A read or a write on ``s_axil``, from the acceptance of its address to its response."""

    kind: Kind
    offset: int | None
    register: str | None
    value: int | None
    response: str | None = None

    category = "registers"


@dataclass(slots=True)
class FaultEvent(_Timed):
    """The lane stopped at a fault, from the rise of ``irq`` to its fall."""

    cause: Fault | None = None
    command: int | None = None
    packet: Packet | None = None
    """The one with that number, if the dump has it."""
    address: int | None = None
    """For GM_RANGE."""
    position: int | None = None
    """For INDEX_RANGE: the place of the bad index in the command's ``aux``."""
    inferred: bool = False
    """Nobody read the cause, which is taken from an error response or a malformed packet."""

    category = "faults"


Event = Packet | Transaction | RegisterAccess | FaultEvent


@dataclass
class Run:
    """All that happened from one reset to the next."""

    first_cycle: int
    last_cycle: int
    counters: dict[str, int]
    """The last value that was read of each."""
    events: list[Event]
    """In the order of their cycles."""


def overlap(a: range, b: range) -> bool:
    return max(a.start, b.start) < min(a.stop, b.stop)
