"""The three kinds of workload. Each carries its data, so that any machine can run it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from veclane.isa.config import Config
from veclane.isa.fit import require_fit
from veclane.isa.program import Program
from veclane.kernel import Kernel, lower
from veclane.perf.case import Trial
from veclane.perf.commands import count_elements, least_cycles
from veclane.perf.measure import add_up, run_trial
from veclane.perf.rates import rate_case
from veclane.perf.streams import stream_trials
from veclane.sim import Memory, run
from veclane.sim.errors import SimulationError
from veclane.sim.source import source_text
from veclane.toolchain import cache
from veclane.workloads.method import Method
from veclane.workloads.sampling import Sample
from veclane.workloads.workload import Op

from .store import Record


@dataclass(frozen=True)
class Work:
    """A workload, as one op."""

    name: str
    op: str
    digest: str
    """Of all that its figures depend on."""
    measure: Callable[[str, Config, Memory], Record]
    """Takes the back end first. Raises `ValueError` only if the work does not fit the design."""
    origins: str = ""
    """A digest of the place and the text of a kernel's calls, which only a reason depends on."""


def stream_work(name: str, op: Op, sample: Sample, method: Method) -> Work:
    """Indices. A stream that the buffer cannot hold runs in pieces, so no design gets less work."""
    windows = [cache.digest(w.indices.tobytes(), w.weight) for w in sample.windows]
    # The length has already done its work on the windows.
    digest = cache.digest("streams", op, replace(method, length=None), windows)
    return Work(name, op, digest, partial(_total, partial(stream_trials, op, sample, method)))


def rate_work(name: str, length: int | None) -> Work:
    """One of the rates of ``veclane bench``, with all of its variants."""
    trials = partial(_rate_trials, name, length)
    return Work(name, "", cache.digest("rate", name, length), partial(_total, trials))


def kernel_work(name: str, kernel: Kernel) -> Work:
    """A user's kernel, which runs as it is.

    Its limit is what its busiest unit needs at full width. That leaves out the latency and the
    misses, so it is looser than a stream's.
    """
    program = lower(kernel)
    if not count_elements(program.commands):
        raise ValueError(f"{name}: the kernel works on no elements, so it has no throughput")
    pages = [(n, cache.digest(bytes(page))) for n, page in program.image.gm.pages.items()]
    commands = b"".join(command.encode() for command in program.commands)
    # Zeros have no pages, but they count towards the address bits that the kernel needs.
    digest = cache.digest("kernel", commands, program.image.ub, sorted(pages), program.gm_end)
    calls = [(origin, source_text(origin)) for origin in dict.fromkeys(program.origins)]
    return Work(name, "", digest, partial(_measure_kernel, kernel), cache.digest(calls))


def _rate_trials(name: str, length: int | None, config: Config) -> Iterable[Trial]:
    return rate_case(name, length).trials(config)


def _measure_kernel(kernel: Kernel, backend: str, config: Config, memory: Memory) -> Record:
    with _running(program := lower(kernel), config):
        counters = run(kernel, backend=backend, config=config, memory=memory).counters
    commands = program.commands
    return _record(count_elements(commands), least_cycles(commands, config), counters)


def _total(
    trials: Callable[[Config], Iterable[Trial]], backend: str, config: Config, memory: Memory
) -> Record:
    def run_one(trial: Trial) -> tuple[Trial, dict[str, int]]:
        with _running(program := lower(trial.kernel), config):
            counters = run_trial(trial, backend, config, memory).counters
        # Some rates count bytes, and a sweep always counts elements.
        return replace(trial, work=count_elements(program.commands)), counters

    totals = add_up(map(run_one, trials(config)), memory.latency)
    return _record(totals.work, totals.limit_cycles, totals.counters)


@contextmanager
def _running(program: Program, config: Config) -> Iterator[None]:
    """Raises `ValueError` only if the kernel does not fit, because that is kept as a result."""
    require_fit(program, config)
    try:
        yield
    except ValueError as error:
        raise SimulationError(f"{type(error).__name__}: {error}") from error


def _record(elements: int, limit_cycles: int, counters: dict[str, int]) -> Record:
    return {"elements": elements, "limit_cycles": limit_cycles, "counters": dict(counters)}
