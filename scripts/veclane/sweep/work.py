"""The three kinds of workload. Each carries its data, so that any machine can run it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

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


@dataclass(frozen=True, eq=False)
class StreamWork:
    """Indices. A stream that the buffer cannot hold runs in pieces, so no design gets less work."""

    name: str
    op: Op
    sample: Sample
    method: Method
    origins = ""

    @cached_property
    def digest(self) -> str:
        windows = [cache.digest(w.indices.tobytes(), w.weight) for w in self.sample.windows]
        # The length has already done its work on the windows.
        return cache.digest("streams", self.op, replace(self.method, length=None), windows)

    def measure(self, backend: str, config: Config, memory: Memory) -> Record:
        trials = stream_trials(self.op, self.sample, self.method, config)
        return _total(trials, backend, config, memory)


@dataclass(frozen=True, eq=False)
class RateWork:
    """One of the rates of ``veclane bench``, with all of its variants."""

    name: str
    length: int | None
    op = origins = ""

    @property
    def digest(self) -> str:
        return cache.digest("rate", self.name, self.length)

    def measure(self, backend: str, config: Config, memory: Memory) -> Record:
        return _total(rate_case(self.name, self.length).trials(config), backend, config, memory)


@dataclass(frozen=True, eq=False)
class KernelWork:
    """A user's kernel, which runs as it is.

    Its limit is what its busiest unit needs at full width. That leaves out the latency and the
    misses, so it is looser than a stream's.
    """

    name: str
    kernel: Kernel
    elements: int
    digest: str
    origins: str
    """A digest of the place and the text of its calls, which only a reason depends on."""
    op = ""

    @staticmethod
    def of(name: str, kernel: Kernel) -> "KernelWork":
        program = lower(kernel)
        if not (elements := count_elements(program.commands)):
            raise ValueError(f"{name}: the kernel works on no elements, so it has no throughput")
        pages = [(n, cache.digest(bytes(page))) for n, page in program.image.gm.pages.items()]
        commands = b"".join(command.encode() for command in program.commands)
        # Zeros have no pages, but they count towards the address bits that the kernel needs.
        gm_end = program.gm_end
        digest = cache.digest("kernel", commands, program.image.ub, sorted(pages), gm_end)
        calls = [(origin, source_text(origin)) for origin in dict.fromkeys(program.origins)]
        return KernelWork(name, kernel, elements, digest, cache.digest(calls))

    def measure(self, backend: str, config: Config, memory: Memory) -> Record:
        with _running(program := lower(self.kernel), config):
            result = run(self.kernel, backend=backend, config=config, memory=memory)
        limit = least_cycles(program.commands, config)
        return _record(self.elements, limit, result.counters)


Work = StreamWork | RateWork | KernelWork


def _total(trials: Iterable[Trial], backend: str, config: Config, memory: Memory) -> Record:
    def run_one(trial: Trial) -> tuple[Trial, dict[str, int]]:
        with _running(program := lower(trial.kernel), config):
            counters = run_trial(trial, backend, config, memory).counters
        # Some rates count bytes, and a sweep always counts elements.
        return replace(trial, work=count_elements(program.commands)), counters

    totals = add_up(map(run_one, trials), memory.latency)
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
