"""What a back end is asked to run."""

from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from veclane.isa.config import Config
from veclane.isa.program import Program

from ..driver import Driver
from ..harness import Harness, Link
from ..memory import Memory
from ..registers import identify
from ..result import Outcome

#: Under Icarus, a job goes to the simulator in one file, and its value or its error comes back.
JOB_FILE, VALUE_FILE = "job.pickle", "value.pickle"

Value = TypeVar("Value")

#: Drives a lane that is out of reset. It is pickled, and so are its value and its errors.
Test = Callable[[Driver], Coroutine[Any, Any, Value]]


@dataclass(frozen=True)
class Job(Generic[Value]):
    name: str
    test: Test[Value]
    config: Config
    memory: Memory
    backdoor: bool

    async def run(self, link: Link) -> Value:
        """Drive a lane that is out of reset, through its harness."""
        buses = Harness(link, self.memory)
        config = await identify(buses, self.config)
        garbage = self.memory.garbage(config)
        return await self.test(Driver(buses, config, garbage, backdoor=self.backdoor))


def executing(programs: Iterable[Program], *, pushed: bool = False) -> Test[list[Outcome]]:
    """The test that only runs programs, and compares nothing."""
    bare = [replace(program, origins=(), tensors=()) for program in programs]
    return partial(_execute_each, bare, pushed)


async def _execute_each(programs: list[Program], pushed: bool, lane: Driver) -> list[Outcome]:
    return [await lane.execute(program, pushed=pushed) for program in programs]
