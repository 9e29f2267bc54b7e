"""What a kernel hands to a back end, and what a back end hands back."""

from dataclasses import dataclass

from .command import Command
from .faults import Fault
from .sparse import SparseMemory


@dataclass(frozen=True)
class Origin:
    """The call in the user's code that recorded a command."""

    op: str
    file: str
    line: int


@dataclass(frozen=True)
class Image:
    """The contents of both memories."""

    ub: bytes
    """The buffer from address 0 to the end of its last tensor."""
    gm: SparseMemory


@dataclass(frozen=True)
class BusError:
    """GM bytes that fail. ``place`` is whole bus words, of the widest bus that it is used on."""

    place: range = range(0)
    response: int = 0
    """The AXI response to any access: 2 is SLVERR, and 3 is DECERR."""


@dataclass(frozen=True)
class Program:
    """Commands, each with its origin, and the memories that they start from."""

    commands: tuple[Command, ...]
    origins: tuple[Origin, ...]
    image: Image
    bus_error: BusError = BusError()


@dataclass(frozen=True)
class FaultRecord:
    """The earliest faulting command."""

    cause: Fault
    command: int
    address: int | None
    """For `Fault.GM_RANGE`, the address of an element outside the allocation."""
