"""The local executor: a process for each core."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection

from .job import Job, JobError, Shared, Value, attempt

#: A job is given up when this many processes have died while running it.
_ATTEMPTS = 3
#: Time for an interrupted worker to stop its simulator and remove its scratch files.
_UNWIND_SECONDS = 2


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(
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
