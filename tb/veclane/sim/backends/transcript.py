"""Reading what the Verilog prints: the harness, the bus monitor, and the design itself."""

import errno
import math
import re
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path

from veclane.toolchain.disk import require_space

from .. import harness, monitor
from ..clock import PERIOD_NS
from ..design import Design
from ..errors import AssertionFailure, BusViolation

_OWN = re.compile(rf"({harness.MODULE}|{monitor.MODULE}):? (.*)")
_PLACE = r"(?P<place>\S.*?:\d+): ?"
#: ``$error``, ``$fatal``, a failed assertion or a missing data file, as each simulator tells it.
_ERRORS = (
    re.compile(rf"(?:ERROR|FATAL): {_PLACE}(?P<text>.*)"),
    re.compile(
        rf"(?:\[(?P<time>\d+)\] )?%(?:Error|Fatal): {_PLACE}"
        r"(?:Assertion failed in \S+ ?)?(?P<text>.*)"
    ),
    re.compile(rf"%Warning: {_PLACE}(?P<text>\$readmem file not found)"),
)
_ICARUS_TIME = re.compile(r"\s+Time: (\d+)\s+Scope:")
#: What a simulator says of its own work.
_NOTICE = re.compile(r"(FST|VCD) (info|warning): |.*\$finish called at |- .*: Verilog \$finish")
_LAST_LINES = 30


def print_output(line: str) -> None:
    """Standard output is left to the results."""
    print(line, file=sys.stderr)


class Transcript:
    """Passes what the design prints to ``show``, up to its first error.

    ``progress`` gets the cycle, and the number of commands that have yet to be sent.
    """

    def __init__(
        self,
        design: Design,
        folder: Path,
        show: Callable[[str], object] = print_output,
        progress: Callable[[int, int], object] = lambda *_: None,
    ) -> None:
        self._design, self._folder, self._show, self._progress = design, folder, show, progress
        self.last_lines: deque[str] = deque(maxlen=_LAST_LINES)
        self.is_past_error = False
        """Whether the simulation has gone on after an error, so that its waves have that cycle."""
        self._violations: list[str] = []
        self._unwritable: str | None = None
        self._error: str | None = None
        self._error_time: int | None = None
        # The latest edge under reset, and the clock's period, in the simulator's own time steps.
        self._reset_time = self._period = 0

    def add(self, line: str) -> None:
        line = line.removesuffix("\n")
        if own := _OWN.search(line):
            self._print(line[: own.start()] or None)
            self._note(own[2])
        elif self._error is not None:
            if self._error_time is None and (found := _ICARUS_TIME.match(line)):
                self._error_time = int(found[1])
        elif error := next(filter(None, (pattern.search(line) for pattern in _ERRORS)), None):
            self._print(line[: error.start()] or None)
            if not self._violations:
                self._error = ": ".join(filter(None, error.group("place", "text")))
                self._error_time = int(time) if (time := error.groupdict().get("time")) else None
        elif not _NOTICE.match(line):
            self._print(line)

    def require_no_error(self) -> None:
        """Raise the first failure that was printed. It explains any other."""
        if self._unwritable:
            require_space(self._folder)
            cause = "the simulator could not write it"
            raise OSError(errno.EIO, cause, str(self._folder / self._unwritable))
        if self._error is not None:
            when = "" if (cycle := self._error_cycle()) is None else f"in cycle {cycle}, "
            message = f"{when}the Verilog reports an error at {self._error}"
            raise AssertionFailure(self._design.with_own_lines(message))
        if self._violations:
            raise BusViolation("\n".join(self._violations))

    def for_user(self, log: str) -> str:
        """A simulator's whole log, without the lines that are meant for this class."""
        lines = (line for line in log.splitlines() if not _OWN.match(line))
        return self._design.with_own_lines("\n".join(lines))

    def _note(self, text: str) -> None:
        match text.split():
            case ["progress", cycle, commands_left]:
                self._progress(int(cycle), int(commands_left))
                self.is_past_error = (at := self._error_cycle()) is not None and at < int(cycle)
            case ["reset", nanoseconds, steps] if self._error is None:
                self._reset_time = int(steps)
                self._period = PERIOD_NS * int(steps) // max(int(nanoseconds), 1)
            case ["unwritable", name]:
                self._unwritable = name
            case ["in", "cycle", *_]:
                self._violations.append(text)

    def _print(self, line: str | None) -> None:
        if line is not None and self._error is None:
            self.last_lines.append(line)
            self._show(self._design.with_own_lines(line))

    def _error_cycle(self) -> int | None:
        """Between two edges, it is the cycle of the later one."""
        if self._error_time is None or not self._period:
            return None
        return max(math.ceil((self._error_time - self._reset_time) / self._period), 0)
