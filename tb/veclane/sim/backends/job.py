"""What a back end is asked to run."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from veclane.isa.config import Config
from veclane.isa.program import Program

from ..driver import Driver
from ..memory import Memory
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


async def execute_each(programs: Sequence[Program], pushed: bool, lane: Driver) -> list[Outcome]:
    """With its first two arguments bound, the test that only runs programs."""
    return [await lane.execute(program, pushed=pushed) for program in programs]
