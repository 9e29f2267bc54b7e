"""The bench: a lane with its clock, reset, bus drivers and memory, and a scoreboard."""

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate
from typing import Any, Generic, TypeVar

from veclane.isa.faults import Fault
from veclane.isa.fit import require_fit
from veclane.isa.program import BusError, Program
from veclane.kernel import Kernel, lower
from veclane.sim.check import Expectation, predict, with_guards
from veclane.sim.driver import Driver
from veclane.sim.errors import SimulationError
from veclane.sim.result import LaneFault, Mismatch, Outcome, Result
from veclane.sim.ring import Ring

from .axi_buses import Gm
from .lane import Lane
from .ram import Ram
from .scoreboard import Scoreboard

_SLVERR = 2

AnyLane = TypeVar("AnyLane", bound=Driver)


class Bench(Generic[AnyLane]):
    """Runs kernels on a lane, and checks them against the golden model::

    @cocotb.test()
    async def my_test(dut):
        bench = await Bench.start(dut)
        result = await bench.run(kernel)
    """

    def __init__(self, lane: AnyLane) -> None:
        self.lane, self.config = lane, lane.config

    @staticmethod
    async def start(dut: Any, memory: type[Gm] = Ram, *, seed: int | None = 0) -> "Bench[Lane]":
        """Start the clock, reset the lane, and read its configuration from its registers.

        ``memory`` is the class that serves ``m_axi``. Every channel pauses at random by ``seed``,
        or never if that is None.
        """
        return Bench(await Lane.start(dut, memory, seed=seed))

    async def run(self, kernel: Kernel, *, pushed: bool = False, fetched: bool = False) -> Result:
        """Run a kernel from its own memories. With ``pushed``, commands go through the registers,
        and with ``fetched`` through a ring in GM.

        Raises `Mismatch` if UB, GM, the fault or a counter is wrong, and `LaneFault` for a fault
        that the model has too. The bench can go on after either.
        """
        if not isinstance(kernel, Kernel):
            raise TypeError(f"kernel must be a Kernel, not {type(kernel).__name__}")
        program, garbage = lower(kernel), self.lane.garbage
        require_fit(program, self.config)
        expected = predict(with_guards(program, garbage), self.config, garbage)
        outcome = await self.lane.execute(
            expected.program, pushed=pushed, fetched=fetched, closely=True
        )
        await self.lane.clear_fault()
        result = Result(kernel, outcome)
        if difference := Scoreboard.difference(expected, outcome):
            raise Mismatch(difference.message, result, details=difference.details)
        if outcome.fault:
            from veclane.sim.diagnose import FailedRun, diagnose_fault  # Slow, and seldom needed.

            diagnosis = diagnose_fault(FailedRun(expected.program, self.config, garbage), outcome)
            raise LaneFault.of(outcome.fault, str(diagnosis), result, None)
        return result

    async def run_program(
        self,
        expected: Expectation,
        *,
        pushed: bool = False,
        fetched: bool | Ring = False,
        context: str = "",
    ) -> Outcome:
        """`run`, for any commands. A fault that the model has too is no failure here.

        Raises `SimulationError`, whose message starts with ``context``, on any difference.
        """
        outcome = await self.lane.execute(
            expected.program, pushed=pushed, fetched=fetched, closely=True
        )
        if difference := Scoreboard.difference(expected, outcome):
            raise SimulationError(context + difference.message)
        return outcome

    async def abort_program(self, program: Program, after: int, *, fetched: bool = False) -> int:
        """Abort a program that has no fault, and return FAULT_COMMAND.

        Raises `SimulationError` unless all commands before that one have run, and no others.
        """
        outcome = await self.lane.execute(program, fetched=fetched, abort_after=after, closely=True)
        return await self._require_stop(program, outcome, Fault.ABORTED)

    async def fail_fetch(self, program: Program, position: int) -> None:
        """Fetch a program that has no fault, with an error on the word at ``position`` of the ring.

        Raises `SimulationError` unless the commands before that word have run, and no others.
        """
        ring, word = self.lane.ring_for(program), self.config.bus_bytes
        ends = list(accumulate(len(command.encode()) for command in program.commands))
        offset = position * word % min(ring.size, ends[-1]) // word * word
        error = BusError(range(ring.address + offset, ring.address + offset + word), _SLVERR)
        failing = replace(program, bus_error=error)
        outcome = await self.lane.execute(failing, fetched=ring, closely=True)
        found = await self._require_stop(program, outcome, Fault.BUS_READ)
        if found != (due := bisect_right(ends, offset)):
            raise SimulationError(
                f"the fetch of command {due} failed, but FAULT_COMMAND is {found}"
            )

    async def _require_stop(self, program: Program, outcome: Outcome, cause: Fault) -> int:
        lane = self.lane
        await lane.clear_fault()
        if not outcome.fault or outcome.fault.cause is not cause:
            raise SimulationError(f"{cause.name} was due, but there was {outcome.fault or 'none'}")
        count = outcome.fault.command
        ran = replace(program, commands=program.commands[:count], origins=program.origins[:count])
        expected = predict(ran, self.config, lane.garbage)
        if difference := Scoreboard.difference(expected, replace(outcome, fault=None)):
            raise SimulationError(f"after {cause.name} at command {count}, {difference.message}")
        return count
