"""How the host drives the lane in one random test."""

from dataclasses import dataclass

from veclane.isa.registers import REGISTER_BITS, Mode

from ..stimulus import Rng

_LONGEST_ABORT_DELAY = 2000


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


def draw_host(rng: Rng, *, pushed: bool) -> Host:
    return Host(
        pushed=pushed,
        fetched=rng.chance(0.25) and not pushed,
        mode=Mode(Mode.DONE_IRQ * rng.chance(0.3) | Mode.NO_WAIT * rng.chance(0.5)),
        attributes=rng.getrandbits(REGISTER_BITS) if rng.chance(0.3) else None,
        abort_after=1 + rng.length(_LONGEST_ABORT_DELAY) if rng.chance(0.1) else None,
        failed_fetch=rng.getrandbits(16) if rng.chance(0.05) else None,
    )
