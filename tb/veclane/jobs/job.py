"""What the executors share."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from veclane.io.atomic import is_disk_full

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Value = TypeVar("Value")


@dataclass(frozen=True)
class JobError:
    """Stands for the value of a job that raised, or that killed whichever process ran it."""

    message: str


def attempt(function: Callable[[Shared, Job], Value], shared: Shared, job: Job) -> Value | JobError:
    try:
        return function(shared, job)
    except Exception as error:
        if is_disk_full(error) or os.environ.get("VECLANE_TRACEBACK"):
            raise
        return JobError(f"{type(error).__name__}: {error}")
