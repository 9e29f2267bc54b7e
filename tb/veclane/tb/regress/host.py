"""How the host drives the lane in one random test."""

from dataclasses import dataclass

from veclane.isa.registers import Mode


@dataclass(frozen=True)
class Host:
    """By default, commands go on the stream, and every register is as after reset."""

    pushed: bool = False
    fetched: bool = False
    mode: Mode = Mode(0)  # noqa: RUF009 (immutable)
    attributes: int | None = None
    """For AXI_ATTRIBUTES."""
    abort_after: int | None = None
    """The kernel is run once more and aborted after this many cycles, and then run again."""
    failed_fetch: int | None = None
    """The same, but it is fetched from a ring in which this bus word gives an error."""
    ring_bytes: int = 0
    """The least size of the ring of a kernel that is ``fetched``."""
