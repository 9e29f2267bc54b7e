"""From a study to its results, by running the jobs that the cache does not answer."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import product, starmap, zip_longest
from math import prod
from typing import Any

from veclane.isa.config import Config
from veclane.jobs import JobError, run_jobs
from veclane.perf.case import Case
from veclane.sim import Memory
from veclane.toolchain.cache import digest

from .jobs import (
    CELL_MAPPER,
    SYNTHESIZER,
    Job,
    find_toolchains,
    map_to_cells,
    run_batch,
    synthesize,
)
from .results import CELLS, FAILED, INTERRUPTED, REFUSED, Design, Results, Row
from .study import Study
from .work import Record, measure

#: What follows this in an error names files of the machine that ran the job, so no row has it.
_REPLAY = "\nTo open the waves"
_UNFINISHED: Record = {"status": INTERRUPTED, "reason": "the sweep was stopped first"}


class Sweep:
    """With ``install``, the tools that are missing are installed, here or on a worker.

    With a ``scheduler``, this machine needs no tool. One worker takes all the simulations of a
    configuration, and they reach the cache together.

    In standard cells, a simulation with a DRAM waits for the synthesis that gives it its clock.
    """

    def __init__(self, study: Study, scheduler: str | None = None, *, install: bool = True) -> None:
        self.study, self._scheduler = study, scheduler
        self._synthesizer = CELL_MAPPER if study.synth == CELLS else SYNTHESIZER
        self._library = digest(study.library)
        tools = (study.backend, *[self._synthesizer] * (study.synth != "none"))
        if scheduler is None:
            found = find_toolchains(install, tools)
        else:
            [(_, found)] = run_jobs(find_toolchains, install, [tools], scheduler=scheduler)
        if isinstance(found, JobError):
            raise ValueError(f"a worker of {scheduler} lacks a tool: {found.message}")
        self._toolchains = found

        self._configs = [_build(combination) for combination in study.combinations]
        self.refusals = [config for config in self._configs if isinstance(config, str)]
        """Why each combination that cannot be built cannot."""
        configs = [config for config in self._configs if isinstance(config, Config)]
        points = list(product(configs, study.workloads, study.memories))
        jobs = list(starmap(self._simulation, points))
        self._awaiting_clock = {
            job.key: point
            for job, point in zip(jobs, points, strict=True)
            if self._needs_clock(point[-1])
        }
        jobs += map(self._synthesis, configs) if study.synth != "none" else []
        self.jobs = {job.key: job for job in jobs}
        """By key, so that workloads with the same content run once."""
        self._records = {key: record for key, job in self.jobs.items() if (record := job.load())}

    @property
    def size(self) -> dict[str, int]:
        counts = {
            "configurations": len(self.study.combinations),
            "memories": len(self.study.memories),
            "workloads": len(self.study.workloads),
        }
        return counts | {"rows": prod(counts.values())}

    @property
    def pending(self) -> list[Job]:
        return [job for key, job in self.jobs.items() if key not in self._records]

    def run(self, processes: int | None = None) -> Generator[tuple[Job, str], None, None]:
        """Yield each pending job as it ends, with the reason if it failed."""
        yield from self._run(
            [j for j in self.pending if j.key not in self._awaiting_clock], processes
        )
        yield from self._run([*filter(None, map(self._clocked, self.pending))], processes)

    def _run(self, jobs: list[Job], processes: int | None) -> Iterator[tuple[Job, str]]:
        if not jobs:
            return
        batches, scheduler = self._batches(jobs), self._scheduler
        ends = run_jobs(run_batch, not scheduler, batches, processes=processes, scheduler=scheduler)
        with closing(ends):
            for batch, outcome in ends:
                outcomes = [outcome] * len(batch) if isinstance(outcome, JobError) else outcome
                # All are kept before any is shown, in case the caller stops.
                yield from list(zip(batch, map(self._finish, batch, outcomes), strict=True))

    def results(self) -> Results:
        """Of the jobs that have ended."""
        study, rows = self.study, []
        designs = list(map(self._design, study.combinations, self._configs))
        points = product(enumerate(designs), enumerate(study.memories), study.workloads)
        for (d, design), (m, memory), case in points:
            cells: Record = {"status": design.status, "reason": design.reason}
            if isinstance(config := self._configs[d], Config) and design.status != FAILED:
                cells |= self._record(self._simulation(config, case, memory))
            rows.append(Row(d, m, case.name, case.op or "", **cells))
        tools = {name: v for chain in self._toolchains.values() for name, v in chain.items()}
        tools.pop("sources", None)
        memories = study.memory_fields
        return Results(study.title, study.synth, tools, study.notes, designs, memories, rows)

    def _record(self, job: Job) -> Record:
        return self._records.get(job.key, _UNFINISHED)

    def _simulation(self, config: Config, case: Case, memory: Memory) -> Job:
        tool, toolchain = self.study.backend, self._toolchains[self.study.backend]
        run = partial(measure, case, tool, config, memory)
        clock = [self._synthesis(config).key] if self._needs_clock(memory) else []
        key = digest(toolchain, config, memory, memory.device, case.digest, *clock)
        return Job(case.name, tool, toolchain, config, run, key, case.origins)

    def _needs_clock(self, memory: Memory) -> bool:
        return self.study.synth == CELLS and memory.dram is not None

    def _clocked(self, job: Job) -> Job | None:
        """A simulation that has waited, at its design's frequency. None if that has none."""
        config, case, memory = self._awaiting_clock[job.key]
        if not (mhz := self._record(self._synthesis(config)).get("fmax_mhz")):
            return None
        return replace(self._simulation(config, case, memory.retimed(clock_mhz=mhz)), key=job.key)

    def _synthesis(self, config: Config) -> Job:
        toolchain, route = self._toolchains[self._synthesizer], self.study.synth == "route"
        run, key = partial(synthesize, config, route), digest(toolchain, config, route)
        if self.study.synth == CELLS:
            run, key = partial(map_to_cells, config, self.study.library), digest(key, self._library)
        return Job("synthesis", self._synthesizer, toolchain, config, run, key)

    def _batches(self, jobs: list[Job]) -> list[tuple[Job, ...]]:
        """Simulations show trouble soonest, so they come first. Large designs go before small."""
        simulations: dict[Config, list[Job]] = defaultdict(list)
        syntheses: list[tuple[Job, ...]] = []
        for job in sorted(jobs, key=lambda job: -job.config.lanes * job.config.bus_bytes):
            if job.tool != self._synthesizer:
                simulations[job.config].append(job)
            else:
                syntheses.append((job,))
        if self._scheduler:
            # Workers share no builds, so one of them gets all the simulations of a design.
            return [*map(tuple, simulations.values()), *syntheses]
        # The designs take turns, so that no process waits for another's build.
        turns = zip_longest(*simulations.values())
        return [(job,) for turn in turns for job in turn if job] + syntheses

    def _finish(self, job: Job, outcome: Record | JobError) -> str:
        """Note how a job ended, and give the reason if it failed."""
        is_result = not isinstance(outcome, JobError)
        record = dict(outcome) if is_result else {"status": FAILED, "reason": outcome.message}
        if failure := record["reason"] if record.get("status") == FAILED else "":
            record["reason"] = failure.partition(_REPLAY)[0]
        if is_result:
            job.save(record)
        self._records[job.key] = record
        return failure

    def _design(self, combination: dict[str, int], config: Config | str) -> Design:
        if isinstance(config, str):
            return Design(combination, status=REFUSED, reason=config)
        found = {} if self.study.synth == "none" else self._record(self._synthesis(config))
        return Design(combination, **found).named_for(config)


def _build(combination: dict[str, Any]) -> Config | str:
    try:
        return Config(**combination)
    except ValueError as error:
        return str(error)
