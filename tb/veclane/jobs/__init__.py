"""Running one function on many jobs: in local processes, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable

from .job import Job, JobError, Shared, Value
from .local import cores, run_locally

__all__ = ["JobError", "cores", "run_jobs"]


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
    return run_locally(function, shared, iter(jobs), processes or cores())
