"""Lines that a regression need not reach, each with its reason."""

import re
from dataclasses import dataclass

from .code import Line


@dataclass(frozen=True)
class Waiver:
    """``module`` and ``kind`` are patterns to match, and ``text`` is one to search for."""

    name: str
    module: str
    kind: str
    text: str
    reason: str

    def covers(self, line: Line) -> bool:
        patterns = (self.module, line.module), (self.kind, line.kind)
        is_here = all(re.fullmatch(pattern, text) for pattern, text in patterns)
        return is_here and re.search(self.text, line.text) is not None


WAIVERS = (
    Waiver(
        "time zero",
        ".*",
        "if",
        r"if \(time_zero\)",
        "An empty statement, under a register that stays 0. It is there to wake the block at time "
        "zero in an event-driven simulator.",
    ),
    Waiver(
        "always true",
        ".*",
        "else",
        r"if \(1'h1\)",
        "The condition is the constant 1. It is there so that Yosys keeps assignments in order.",
    ),
    Waiver(
        "never true",
        ".*",
        "cond_then",
        r"\(1'h0 & \w+\) \?",
        "The condition is the constant 0.",
    ),
)
