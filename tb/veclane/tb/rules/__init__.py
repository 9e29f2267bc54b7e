"""Hand-made commands on both sides of each check that the lane makes before it starts one."""

from veclane.isa.config import Config

from .cases import Case, Packet, program_around
from .form import arithmetic_cases, form_cases
from .ranges import range_cases

__all__ = ["Case", "Packet", "all_cases", "program_around"]


def all_cases(config: Config) -> list[Case]:
    """For a ``config`` with at least 8 KiB of buffer."""
    cases = [*form_cases(config), *range_cases(config)]
    runnable = (c for c in cases if config.arithmetic or not c.command.head.needs_arithmetic)
    return [*runnable, *arithmetic_cases(config)]
