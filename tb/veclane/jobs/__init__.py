"""Running one function on many jobs: in local processes, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable

from veclane.toolchain.process import cores

from .job import Job, JobError, Shared, Value
from .local import run_locally

__all__ = ["JobError", "run_jobs"]


def run_jobs(
    function: Callable[[Shared, Job], Value],
    shared: Shared,
    jobs: Iterable[Job],
    *,
    processes: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Job, Value | JobError], None, None]:
    """Yield each job once, with ``function(shared, job)``, in the order in which they end.

    The function must be importable, and not from ``__main__``. Arguments and values are pickled,
    and have to carry their data, for a worker may share no file with this process. A job whose
    worker dies is run again. A full disk ends all jobs, with its `OSError`.
    Without a ``scheduler``, no port is opened, and ``processes`` defaults to one for each core.
    """
    if scheduler is not None:
        from .cluster import run_on_cluster

        return run_on_cluster(function, shared, jobs, scheduler)
    return run_locally(function, shared, jobs, processes or cores())
