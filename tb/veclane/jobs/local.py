"""The local executor: a worker process for each core."""

import os
import subprocess
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import Any

from veclane.toolchain.disk import scratch
from veclane.toolchain.process import python_path

from .job import Job, JobError, Shared, Value

#: A job is given up when this many workers have died while running it.
_ATTEMPTS = 3


class _Worker:
    """A process that runs `worker.serve`, and the job that it has."""

    job: Any
    attempts: int

    def __init__(self, folder: Path) -> None:
        self.connection, theirs = Pipe()
        program = f"from {__package__}.worker import serve; serve({theirs.fileno()})"
        with theirs:
            # In a group of its own, it gets no signal from the terminal: only we stop it.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                process_group=0,
                env=os.environ | python_path() | {"TMPDIR": str(folder)},
            )

    def stop(self) -> None:
        """Tell it to unwind and exit, without waiting for that."""
        assert self.process.stdin
        self.process.stdin.close()
        self.connection.close()


def run_locally(
    function: Callable[[Shared, Job], Value], shared: Shared, jobs: Iterable[Job], processes: int
) -> Generator[tuple[Job, Value | JobError], None, None]:
    workers: list[_Worker] = []
    idle: list[_Worker] = []
    busy: dict[Any, _Worker] = {}

    def start(job: Job, attempts: int) -> None:
        if not idle:
            workers.append(_Worker(folder))
        worker = idle.pop() if idle else workers[-1]
        worker.job, worker.attempts, busy[worker.connection] = job, attempts, worker
        with suppress(ConnectionError):  # Its death shows when its reply is read.
            worker.connection.send((function, shared, job))

    def finish_some() -> Iterator[tuple[Job, Value | JobError]]:
        for worker in map(busy.pop, wait(busy)):
            try:
                value, error = worker.connection.recv()
            except (EOFError, OSError):
                worker.stop()
                if worker.attempts < _ATTEMPTS:
                    start(worker.job, worker.attempts + 1)
                else:
                    yield worker.job, JobError(f"{_ATTEMPTS} processes died while running this job")
                continue
            if error:
                raise error
            idle.append(worker)
            yield worker.job, value

    # The workers' temporary files go in here, so one that is stopped or dies leaves none behind.
    with scratch() as folder:
        try:
            for job in jobs:
                start(job, 1)
                while len(busy) >= processes:
                    yield from finish_some()
            while busy:
                yield from finish_some()
        finally:
            for worker in workers:
                worker.stop()
            for worker in workers:
                worker.process.wait()
