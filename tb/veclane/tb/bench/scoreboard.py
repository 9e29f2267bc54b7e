"""Holding a lane's memories, its fault and its counters to the golden model and to the ports."""

from typing import Any, Self

from veclane.isa.ops import Unit
from veclane.isa.program import FaultRecord, Program
from veclane.isa.registers import CYCLE_CLASSES
from veclane.kernel import Kernel, lower
from veclane.sim.check import Difference, Expectation, predict, with_guards
from veclane.sim.driver import RESET_MASK, Driver
from veclane.sim.result import Outcome
from veclane.sim.watchdog import most_cycles

from .axi_buses import Gm
from .lane import Lane
from .ram import Ram


class Scoreboard:
    """`difference` judges a whole run. The other methods are its steps, for a scenario."""

    def __init__(self, lane: Driver) -> None:
        self._lane = lane

    @classmethod
    async def start(cls, dut: Any, gm: type[Gm] = Ram) -> tuple[Lane, Self]:
        """A lane that is out of reset, and its scoreboard, for a scenario.

        A scenario fails if it waits for something that never comes. It runs many short kernels, so
        without a back door, only the part of UB that each of them uses is compared.
        """
        lane = await Lane.start(dut, gm)
        lane.traffic.timeout, lane.skips_unused_ub = 2 * most_cycles([], lane.config), True
        return lane, cls(lane)

    @staticmethod
    def difference(expected: Expectation, actual: Outcome) -> Difference | None:
        """The first thing that is wrong: the fault, a byte of UB or GM, or a counter."""
        if difference := expected.difference(actual):
            return difference
        for name, least, most in _counter_ranges(expected, actual):
            if not least <= (value := actual.counters[name]) <= most:
                due = f"{least} to {most}" if least != most else least
                message = f"the counter {name} holds {value}, and should hold {due}"
                return Difference(message, {"counter": name, "expected": due, "actual": value})
        return None

    async def check(self, work: Kernel | Program, *, pushed: bool = False) -> FaultRecord | None:
        """Run from the work's own memories. They must end up, and it must fault, as the model."""
        program = await self.fill(work)
        fault = await self._lane.run(program.commands, pushed=pushed)
        await self.compare(work, fault)
        return fault

    async def check_random(self, seed: int, *, commands: int = 5, pushed: bool = False) -> None:
        """The lane runs a random kernel correctly, whatever its mask register held."""
        from ..stimulus import random_kernel  # Slow, and only scenarios need it.

        config = self._lane.config
        kernel = random_kernel(
            seed, ub_bytes=config.ub_bytes, commands=commands, arithmetic=config.arithmetic
        )
        assert await self._lane.run([RESET_MASK]) is None, "SET_MASK faulted"
        assert await self.check(kernel, pushed=pushed) is None

    async def fill(self, work: Kernel | Program) -> Program:
        """Set both memories of an idle lane. Returns the program, with the UB that was set."""
        await self._lane.fill(program := self._program(work))
        return program

    async def compare(
        self, work: Kernel | Program, fault: FaultRecord | None, injected: FaultRecord | None = None
    ) -> None:
        """Hold what a run left to the model. An ``injected`` fault is one that it cannot know."""
        expected = predict(self._program(work), self._lane.config, self._lane.garbage, injected)
        if difference := expected.difference(Outcome(await self._lane.image(), fault)):
            raise AssertionError(difference.message)

    def _program(self, work: Kernel | Program) -> Program:
        return with_guards(lower(work), self._lane.garbage) if isinstance(work, Kernel) else work


def _counter_ranges(expected: Expectation, actual: Outcome) -> list[tuple[str, int, int]]:
    """The least and the most that counters may hold, by the model, the ports and each other."""
    counters, seen, fault = actual.counters, actual.observed, actual.fault
    commands, classes = len(expected.program.commands), sum(counters[n] for n in CYCLE_CLASSES)
    ranges = [
        ("cycles", seen["least_cycles"], seen["most_cycles"]),
        ("cycles", classes, classes),
        ("commands", fault.command, commands - 1) if fault else ("commands", commands, commands),
    ]
    for side, unit in ("read", Unit.READER), ("write", Unit.WRITER):
        beats = seen[f"{side}_beats"]
        ranges += [(f"{side}_beats", beats, beats), (f"{side}_misses", 0, beats)]
        if not fault:
            hits = expected.single_elements[unit] - counters[f"{side}_misses"]
            ranges.append((f"{side}_hits", hits, hits))
    return ranges
