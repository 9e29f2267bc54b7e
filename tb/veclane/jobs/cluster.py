"""The Dask executor."""

import pickle
import re
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import closing
from functools import cache as memoize
from itertools import islice
from typing import Any

from distributed import Client, KilledWorker, as_completed

from veclane.toolchain.sources import source_digest

from .job import Job, JobError, Shared, Value, attempt

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 120
#: Jobs are handed over this far ahead, which keeps any cluster busy and its scheduler small.
_WINDOW = 2000
_PACKAGES = ("hdl", "io", "isa", "jobs", "kernel", "model", "sim", "tb", "toolchain")


def run_on_cluster(
    function: Callable[[Shared, Job], Value], shared: Shared, jobs: Iterable[Job], address: str
) -> Generator[tuple[Job, Value | JobError], None, None]:
    with closing(_connect(address)) as client:
        # A task, and not scattered data, so that it is made again if its worker dies.
        common = client.submit(bytes, pickle.dumps((function, shared)), pure=False)
        pending, futures, job_of = enumerate(jobs), as_completed(loop=client.loop), {}

        def submit(count: int) -> None:
            for number, job in islice(pending, count):
                arguments = _release(), common, pickle.dumps(job)
                future = client.submit(_work, *arguments, pure=False, priority=-number)
                job_of[future.key] = job
                futures.add(future)

        submit(_WINDOW)
        for future in futures:
            yield job_of.pop(future.key), _value(future, address)
            future.release()
            submit(1)


def _connect(address: str) -> Client:
    if not re.fullmatch(r"((tcp|tls)://)?(\[[\da-fA-F:]+\]|[\w.-]+):\d{1,5}", address):
        raise ValueError(f"{address!r} is not a scheduler's address, such as tcp://HOST:8786")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise ValueError(f"no Dask scheduler answers at {address}") from None
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        client.close()
        raise ValueError(f"the scheduler at {address} has no workers") from None
    return client


def _value(future: Any, address: str) -> Any:
    try:
        return pickle.loads(future.result())
    except KilledWorker:
        return JobError("too many workers died while running this job")
    except CancelledError:
        raise OSError(f"lost the Dask scheduler at {address}") from None
    except (ImportError, RuntimeError) as error:
        raise ValueError(
            f"the scheduler at {address} and its workers must all have this release of veclane "
            f"installed: {error}"
        ) from None


def _work(release: str, common: bytes, job: bytes) -> bytes:
    if release != _release():
        raise ImportError("a worker's sources differ")
    function, shared = pickle.loads(common)
    return pickle.dumps(attempt(function, shared, pickle.loads(job)))


@memoize
def _release() -> str:
    """A digest of the code that decides a job's result."""
    return source_digest(*_PACKAGES)
