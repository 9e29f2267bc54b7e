"""Running one function on many jobs: in processes here, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import TypeVar

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Value = TypeVar("Value")

#: A job is given up when this many processes have died while running it.
_ATTEMPTS = 3
#: Time for an interrupted worker to stop its simulator and remove its scratch files.
_UNWIND_SECONDS = 2


@dataclass(frozen=True)
class JobError:
    """Stands for the value of a job that raised, or that killed whichever process ran it."""

    message: str


def run_jobs(
    function: Callable[[Shared, Job], Value],
    shared: Shared,
    jobs: Iterable[Job],
    *,
    processes: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Job, Value | JobError], None, None]:
    """Yield each job once, with ``function(shared, job)``, in the order in which they end.

    The function must be importable. Arguments and values are pickled, and have to carry their
    data, for a worker may share no file with this process. A job whose worker dies is run again.
    Without a ``scheduler``, no port is opened, and ``processes`` defaults to one for each core.
    """
    if scheduler is not None:
        from .cluster import run_on_cluster

        return run_on_cluster(function, shared, jobs, scheduler)
    return _run_here(function, shared, iter(jobs), processes or cores())


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def attempt(function: Callable[[Shared, Job], Value], shared: Shared, job: Job) -> Value | JobError:
    try:
        return function(shared, job)
    except Exception as error:
        if os.environ.get("VECLANE_TRACEBACK"):
            raise
        return JobError(f"{type(error).__name__}: {error}")


def _run_here(
    function: Callable[[Shared, Job], Value], shared: Shared, jobs: Iterator[Job], processes: int
) -> Generator[tuple[Job, Value | JobError], None, None]:
    # A pool for each process, so that a death is known to be the fault of one job.
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    idle: deque[ProcessPoolExecutor] = deque()
    running: dict[Future[Value | JobError], tuple[ProcessPoolExecutor, Job, int]] = {}

    def start(job: Job, tries: int) -> None:
        pool = idle.pop() if idle else ProcessPoolExecutor(1, context, _end_with, (lifeline,))
        try:
            running[pool.submit(attempt, function, shared, job)] = pool, job, tries
        except BrokenProcessPool:
            start(job, tries)

    def finish_some() -> Iterator[tuple[Job, Value | JobError]]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            pool, job, tries = running.pop(future)
            if not isinstance(future.exception(), BrokenProcessPool):
                idle.append(pool)
                yield job, future.result()
            elif tries < _ATTEMPTS:
                start(job, tries + 1)
            else:
                yield job, JobError(f"{tries} processes died while running this job")

    try:
        for job in jobs:
            while len(running) >= processes:
                yield from finish_some()
            start(job, 1)
        while running:
            yield from finish_some()
    finally:
        for pool in idle:
            pool.shutdown()
        held_end.close()
        for pool, _, _ in running.values():
            pool.shutdown()


def _end_with(lifeline: Connection) -> None:
    """Have a worker unwind and exit once the other end of ``lifeline`` closes, however that is."""

    def watch() -> None:
        lifeline.poll(None)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        time.sleep(_UNWIND_SECONDS)
        os._exit(1)

    def unwind(*_: object) -> None:
        raise SystemExit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, unwind)
    threading.Thread(target=watch, daemon=True).start()
