"""What a back end is asked to run."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from veclane.isa.config import Config

from ..driver import Driver
from ..memory import Memory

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
