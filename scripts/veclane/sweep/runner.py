"""From a study to its results, by running the jobs that the cache does not answer."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import asdict
from itertools import product, zip_longest
from math import prod
from shlex import join

from veclane.isa.config import Config
from veclane.kernel.lowering import require_fit
from veclane.sim import Memory
from veclane.sim.naming import describe, options_for
from veclane.tb.jobs import JobError, run_jobs

from . import store
from .jobs import SYNTHESIZER, Job, Simulation, Synthesis, Toolchain, find_toolchains, run_batch
from .results import FAILED, OK, REFUSED, UNROUTED, Design, Results, Row
from .study import Study
from .work import KernelWork, Work


class Sweep:
    """With ``install``, the tools that are missing are installed, here or on a worker."""

    def __init__(self, study: Study, scheduler: str | None = None, *, install: bool = True) -> None:
        self.study, self._scheduler = study, scheduler
        self._configs = [_build(combination) for combination in study.combinations]
        self._toolchains = self._find_toolchains(install)
        self.jobs: dict[str, Job] = {job.key: job for job in self._jobs()}
        """By key, so that workloads with the same content run once."""
        self._records = {key: record for key in self.jobs if (record := store.recall(key))}

    @property
    def size(self) -> dict[str, int]:
        study = self.study
        lists = study.combinations, study.memories, study.workloads
        counts = dict(
            zip(("configurations", "memories", "workloads"), map(len, lists), strict=True)
        )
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
        ends = run_jobs(run_batch, None, batches, processes=processes, scheduler=self._scheduler)
        with closing(ends):
            for batch, outcome in ends:
                outcomes = [outcome] * len(batch) if isinstance(outcome, JobError) else outcome
                for job, record in zip(batch, outcomes, strict=True):
                    if isinstance(record, JobError):
                        self._records[job.key] = {"failure": record.message}
                    else:
                        self._records[job.key] = record
                        store.keep(job.key, record)
                yield from ((job, self._records[job.key].get("failure", "")) for job in batch)

    def results(self) -> Results:
        study = self.study
        designs = list(map(self._design, study.combinations, self._configs))
        points = product(enumerate(designs), enumerate(study.memories), study.workloads)
        rows = []
        for (d, design), (m, memory), work in points:
            status, reason, record = self._outcome(design, self._configs[d], memory, work)
            rows.append(Row(d, m, work.name, work.op, status, reason, **record))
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
            for work in (work for work in study.workloads if not _misfit(work, config)):
                yield from (self._simulation(config, memory, work) for memory in study.memories)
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
        for job in sorted(self.pending, key=lambda job: _bulk(job.config), reverse=True):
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

    def _design(self, combination: dict[str, int], config: Config | str) -> Design:
        if isinstance(config, str):
            return Design(combination, status=REFUSED, reason=config)
        line = join(["veclane", "generate", "-o", "out", *options_for(config)])
        named = combination, describe(config), line
        if self.study.synth == "none":
            return Design(*named)
        record = dict(self._records[self._synthesis(config).key])
        if "failure" in record:
            return Design(*named, status=FAILED, reason=record["failure"])
        reason = record.pop("unrouted")
        return Design(*named, status=UNROUTED if reason else OK, reason=reason, **record)

    def _outcome(
        self, design: Design, config: Config | str, memory: Memory, work: Work
    ) -> tuple[str, str, store.Record]:
        """A row's status, the reason for it, and its figures."""
        if isinstance(config, str) or design.status == FAILED:
            return design.status, design.reason, {}
        if misfit := _misfit(work, config):
            return REFUSED, misfit, {}
        record = self._records[self._simulation(config, memory, work).key]
        if "failure" in record:
            return FAILED, record["failure"], {}
        return design.status, design.reason, record


def _build(combination: dict[str, int]) -> Config | str:
    try:
        return Config(**combination)
    except ValueError as error:
        return str(error)


def _misfit(work: Work, config: Config) -> str:
    """Why a kernel cannot run on a configuration, if it cannot."""
    try:
        if isinstance(work, KernelWork):
            require_fit(work.kernel, config)
    except ValueError as error:
        return str(error)
    return ""


def _bulk(config: Config) -> int:
    """Grows with the time that the tools take."""
    return config.width + config.bus_bytes + 4 * config.lanes * config.address_generators
