"""From a study to its results, by running the jobs that the cache does not answer."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import asdict
from itertools import product, zip_longest
from math import prod
from shlex import join

from veclane.io.command_line import describe, options_for
from veclane.isa.config import Config
from veclane.jobs import JobError, run_jobs
from veclane.sim import Memory

from . import store
from .jobs import SYNTHESIZER, Job, Simulation, Synthesis, Toolchain, find_toolchains, run_batch
from .results import FAILED, INTERRUPTED, REFUSED, Design, Results, Row
from .study import Study
from .work import Work

#: What follows this in an error names files of the machine that ran the job, so no row has it.
_REPLAY = "\nTo open the waves"
_UNFINISHED: store.Record = {"status": INTERRUPTED, "reason": "the sweep was stopped first"}


class Sweep:
    """With ``install``, the tools that are missing are installed, here or on a worker.

    With a ``scheduler``, this machine needs no tool. One worker takes all the simulations of a
    configuration, and they reach the cache together.
    """

    def __init__(self, study: Study, scheduler: str | None = None, *, install: bool = True) -> None:
        self.study, self._scheduler = study, scheduler
        self._configs = [_build(combination) for combination in study.combinations]
        self._toolchains = self._find_toolchains(install)
        self.jobs: dict[str, Job] = {job.key: job for job in self._jobs()}
        """By key, so that workloads with the same content run once."""
        self._records = {
            key: record
            for key, job in self.jobs.items()
            if (record := store.load(key) or store.load(job.reason_key))
        }

    @property
    def size(self) -> dict[str, int]:
        counts = {
            "configurations": len(self.study.combinations),
            "memories": len(self.study.memories),
            "workloads": len(self.study.workloads),
        }
        return counts | {"rows": prod(counts.values())}

    @property
    def refusals(self) -> list[str]:
        """Why each combination that cannot be built cannot."""
        return [config for config in self._configs if isinstance(config, str)]

    @property
    def pending(self) -> list[Job]:
        return [job for key, job in self.jobs.items() if key not in self._records]

    def run(self, processes: int | None = None) -> Generator[tuple[Job, str], None, None]:
        """Yield each pending job as it ends, with the reason if it failed."""
        if not (batches := self._batches()):
            return
        is_local = self._scheduler is None
        ends = run_jobs(
            run_batch, is_local, batches, processes=processes, scheduler=self._scheduler
        )
        with closing(ends):
            for batch, outcome in ends:
                outcomes = [outcome] * len(batch) if isinstance(outcome, JobError) else outcome
                # All are kept before any is shown, in case the caller stops.
                yield from list(zip(batch, map(self._finish, batch, outcomes), strict=True))

    def results(self) -> Results:
        """Of the jobs that have ended."""
        study = self.study
        designs = list(map(self._design, study.combinations, self._configs))
        points = product(enumerate(designs), enumerate(study.memories), study.workloads)
        rows = []
        for (d, design), (m, memory), work in points:
            cells: store.Record = {"status": design.status, "reason": design.reason}
            if isinstance(config := self._configs[d], Config) and design.status != FAILED:
                cells |= self._record(self._simulation(config, memory, work))
            rows.append(Row(d, m, work.name, work.op, **cells))
        versions = {name: v for chain in self._toolchains.values() for name, v in chain.items()}
        return Results(
            title=study.title,
            synth=study.synth,
            tools={name: version for name, version in versions.items() if name != "sources"},
            notes=study.notes,
            designs=designs,
            memories=[asdict(memory) for memory in study.memories],
            rows=rows,
        )

    def _record(self, job: Job) -> store.Record:
        return self._records.get(job.key, _UNFINISHED)

    def _find_toolchains(self, install: bool) -> dict[str, Toolchain]:
        """Those of the machines that run the jobs."""
        names = (self.study.backend, *[SYNTHESIZER] * (self.study.synth != "none"))
        if self._scheduler is None:
            return find_toolchains(install, names)
        [(_, found)] = run_jobs(find_toolchains, install, [names], scheduler=self._scheduler)
        if isinstance(found, JobError):
            raise ValueError(f"a worker of {self._scheduler} lacks a tool: {found.message}")
        return found

    def _jobs(self) -> Iterator[Job]:
        study = self.study
        for config in (config for config in self._configs if isinstance(config, Config)):
            for work, memory in product(study.workloads, study.memories):
                yield self._simulation(config, memory, work)
            if study.synth != "none":
                yield self._synthesis(config)

    def _simulation(self, config: Config, memory: Memory, work: Work) -> Simulation:
        backend = self.study.backend
        return Simulation(backend, self._toolchains[backend], config, memory, work)

    def _synthesis(self, config: Config) -> Synthesis:
        return Synthesis(self._toolchains[SYNTHESIZER], config, self.study.synth == "route")

    def _batches(self) -> list[tuple[Job, ...]]:
        """Simulations show trouble soonest, so they come first. Large designs go before small."""
        simulations: dict[Config, list[Job]] = defaultdict(list)
        syntheses: list[tuple[Job, ...]] = []
        for job in sorted(self.pending, key=lambda job: -job.config.lanes * job.config.bus_bytes):
            if isinstance(job, Simulation):
                simulations[job.config].append(job)
            else:
                syntheses.append((job,))
        if self._scheduler:
            # Workers share no builds, so one of them gets all the simulations of a design.
            return [*map(tuple, simulations.values()), *syntheses]
        # The designs take turns, so that no process waits for another's build.
        turns = zip_longest(*simulations.values())
        return [(job,) for turn in turns for job in turn if job] + syntheses

    def _finish(self, job: Job, outcome: store.Record | JobError) -> str:
        """Note how a job ended, and give the reason if it failed."""
        is_result = not isinstance(outcome, JobError)
        record = dict(outcome) if is_result else {"status": FAILED, "reason": outcome.message}
        if failure := record["reason"] if record.get("status") == FAILED else "":
            record["reason"] = failure.partition(_REPLAY)[0]
        if is_result:
            store.save(job.reason_key if "reason" in record else job.key, record)
        self._records[job.key] = record
        return failure

    def _design(self, combination: dict[str, int], config: Config | str) -> Design:
        if isinstance(config, str):
            return Design(combination, status=REFUSED, reason=config)
        line = join(["veclane", "generate", "-o", "out", *options_for(config)])
        found = {} if self.study.synth == "none" else self._record(self._synthesis(config))
        return Design(combination, describe(config), line, **found)


def _build(combination: dict[str, int]) -> Config | str:
    try:
        return Config(**combination)
    except ValueError as error:
        return str(error)
