"""Telling a lane that is slow from one that will never finish."""

from collections.abc import Awaitable, Callable, Sequence

from veclane.isa.command import Command, VectorBody
from veclane.isa.config import Config
from veclane.isa.footprint import element_count
from veclane.isa.registers import Status

from .buses import WATCHED, Activity
from .errors import SimulationError

#: Far more cycles than the lane spends on a command, besides sweeping its cache, or an element.
_COMMAND_CYCLES = 2000
_ELEMENT_CYCLES = 32
#: The idle cycles between two looks at whether the lane is at work inside UB.
_LOOK_CYCLES = 256


def most_cycles(commands: Sequence[Command], config: Config) -> int:
    """Far more cycles than commands can take, besides those spent in waiting for the memory."""
    # A command that is larger than one bit for each element of UB faults at once.
    elements = sum(min(_steps(command), 8 * config.ub_bytes) for command in commands)
    command_cycles = _COMMAND_CYCLES + 2 * config.cache_lines
    return (1 + len(commands)) * command_cycles + elements * _ELEMENT_CYCLES


def _steps(command: Command) -> int:
    """An empty row takes time too."""
    rows = command.body.rows if isinstance(command.body, VectorBody) else 0
    return max(element_count(command), rows)


class Watchdog:
    """Watches one wait, which may last until the lane has had ``limit`` active cycles."""

    def __init__(
        self, read: Callable[[str], Awaitable[int]], config: Config, limit: float, commands: int
    ) -> None:
        self._read, self._limit, self._commands = read, limit, commands
        self._timeout = most_cycles([], config)
        self._work: tuple[int, int] | None = None
        self._looked_at = self._worked_at = 0

    async def check(self, seen: Activity) -> None:
        """Raise `SimulationError` if the lane hangs or is livelocked."""
        if seen.active_cycles > self._limit:
            problem = "is livelocked: it has run far longer than its commands can take"
            raise await self.failure(problem, seen)
        if min(seen.idle_cycles, seen.cycle - self._looked_at) < _LOOK_CYCLES:
            return
        # Work inside UB shows on no port, but it does in these counters.
        work = await self._read("COUNT_WORKING"), await self._read("COUNT_COMMANDS")
        self._looked_at = seen.cycle
        if work != self._work:
            self._work, self._worked_at = work, seen.cycle
        if (still := min(seen.idle_cycles, seen.cycle - self._worked_at)) > self._timeout:
            raise await self.failure(f"hung: nothing moved in {still} cycles", seen)

    async def failure(self, problem: str, seen: Activity) -> SimulationError:
        """An error that says what the lane was doing."""
        status = Status(await self._read("STATUS"))
        sent = max(self._commands - seen.commands_left, 0)
        return SimulationError(
            f"by cycle {seen.cycle}, the lane {problem}\n"
            f"  waiting for: {_awaited(status, seen, sent)}\n"
            f"  STATUS: {status.name or 0}\n"
            f"  commands: {sent} of {self._commands} sent, "
            f"{await self._read('COUNT_COMMANDS')} completed\n"
            f"  open AXI transactions: {seen.open_reads} reads, {seen.open_writes} writes, "
            f"{seen.beats_without_address} write beats without an address\n"
            f"  ports: {' '.join(f'{port}={seen.level(port)}' for port in WATCHED)}"
        )


def _awaited(status: Status, seen: Activity, sent: int) -> str:
    if seen.open_reads and not seen.level("m_axi_rready"):
        return "the lane to take read data"
    if seen.open_writes:
        return "the lane to send write data, or to take a write response"
    if seen.beats_without_address:
        return "the lane to send a write address"
    if units := status & (Status.VECTOR | Status.READER | Status.WRITER):
        return f"a command to complete in {units.name}"
    if seen.commands_left:
        return f"the lane to accept command {sent}"
    if seen.open_register_writes:
        return "the lane to answer a write to a register"
    return "STATUS.BUSY to fall"
