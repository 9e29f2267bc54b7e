"""The three kinds of workload. Each carries its data, so that any machine can run it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from veclane.isa.config import Config
from veclane.isa.fit import require_fit
from veclane.kernel import Kernel, lower
from veclane.perf.case import Trial
from veclane.perf.commands import count_elements, least_cycles
from veclane.perf.measure import run_trial
from veclane.perf.rates import rate_case
from veclane.perf.streams import longest_stream, stream_trial
from veclane.sim import Memory, run
from veclane.sim.errors import SimulationError
from veclane.sim.source import source_text
from veclane.toolchain import cache
from veclane.workloads.workload import Op, Stream

from .store import Record


@dataclass(frozen=True, eq=False)
class StreamWork:
    """Indices. A stream that the buffer cannot hold runs in pieces, so no design gets less work."""

    name: str
    op: Op
    streams: list[Stream]
    origins = ""

    @cached_property
    def digest(self) -> str:
        return cache.digest("streams", self.op, *(stream.tobytes() for stream in self.streams))

    def measure(self, backend: str, config: Config, memory: Memory) -> Record:
        trials = (stream_trial(self.op, piece, config) for piece in self._pieces(config))
        return _total(trials, backend, config, memory)

    def _pieces(self, config: Config) -> Iterator[Stream]:
        size = longest_stream(config)
        return (s[at : at + size] for s in self.streams for at in range(0, len(s), size))


@dataclass(frozen=True, eq=False)
class RateWork:
    """One of the rates of ``veclane bench``, with all of its variants."""

    name: str
    length: int
    op = origins = ""

    @property
    def digest(self) -> str:
        return cache.digest("rate", self.name, self.length)

    def measure(self, backend: str, config: Config, memory: Memory) -> Record:
        return _total(rate_case(self.name, self.length).trials(config), backend, config, memory)


@dataclass(frozen=True, eq=False)
class KernelWork:
    """A user's kernel, which runs as it is."""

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
        with _running(self.kernel, config):
            result = run(self.kernel, backend=backend, config=config, memory=memory)
        limit = least_cycles(lower(self.kernel).commands, config)
        return _record(self.elements, limit, result.counters)


Work = StreamWork | RateWork | KernelWork


def _total(trials: Iterable[Trial], backend: str, config: Config, memory: Memory) -> Record:
    elements, limit, counters = 0, 0, Counter[str]()
    for trial in trials:
        with _running(trial.kernel, config):
            counters.update(run_trial(trial, backend, config, memory).counters)
        elements += count_elements(lower(trial.kernel).commands)
        limit += trial.limit(memory.latency)
    return _record(elements, limit, counters)


@contextmanager
def _running(kernel: Kernel, config: Config) -> Iterator[None]:
    """Raises `ValueError` only if the kernel does not fit, because that is kept as a result."""
    require_fit(lower(kernel), config)
    try:
        yield
    except ValueError as error:
        raise SimulationError(f"{type(error).__name__}: {error}") from error


def _record(elements: int, limit_cycles: int, counters: dict[str, int]) -> Record:
    return {"elements": elements, "limit_cycles": limit_cycles, "counters": dict(counters)}
