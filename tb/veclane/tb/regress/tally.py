"""Collecting the findings of a regression, and writing them to its folder."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from veclane.io.atomic import atomic_write
from veclane.io.command_line import describe
from veclane.isa.config import Config
from veclane.jobs import JobError

from ..coverage import Coverage
from .job import DIRECTED, Finding
from .junit import Case, write_junit

JUNIT_FILE = "junit.xml"
COVERAGE_FILE = "coverage.json"
REPORT_FILE = "coverage.html"


class Tally:
    """``replay_line`` gives the line that replays a finding, from its kernel file."""

    def __init__(
        self, folder: Path, seeds: Sequence[int], replay_line: Callable[[Finding, Path], str]
    ) -> None:
        self._folder, self._seeds = folder, seeds
        self._replay_line = replay_line
        self._cases: dict[int, Case] = {}
        self.configs: set[Config] = set()
        self.commands = self.cycles = 0
        self.faults: Counter[str] = Counter()
        self.failures: dict[int, str] = {}
        self.coverage = Coverage()

    @property
    def finished(self) -> int:
        return len(self._cases)

    def add(self, seed: int, finding: Finding | JobError) -> None:
        name = _name(seed)
        if isinstance(finding, JobError):
            self.failures[seed] = f"{name} could not be run: {finding.message}"
            self._cases[seed] = Case("regress", name, status="error", text=self.failures[seed])
            return
        verdict, hardware = finding.verdict, describe(finding.config)
        self.configs.add(finding.config)
        self.commands += verdict.commands
        self.cycles += verdict.cycles
        self.faults.update([verdict.fault] if verdict.fault else [])
        self.coverage.merge(finding.coverage)
        self._cases[seed] = Case(hardware, name, finding.seconds)
        if verdict.failure:
            text = f"{name} failed on {hardware}: {verdict.failure}{self._keep(finding)}"
            self.failures[seed] = text
            self._cases[seed] = Case(hardware, name, finding.seconds, "failure", text)

    def _keep(self, finding: Finding) -> str:
        """Write a failure's kernel, if it has one, and say how to replay it."""
        if finding.kernel_file is None:
            return ""
        path, count = self._folder / f"seed-{finding.seed}.vlk", finding.kernel_commands
        with atomic_write(path) as file:
            file.write(finding.kernel_file)
        return (
            f"\nShrunk to {count} command{'s' * (count != 1)}. Replay it with waves:\n"
            f"{self._replay_line(finding, path)}"
        )

    def write(self, *, coverage: bool) -> list[Path]:
        """Also after an interruption: the seeds that did not end are listed as skipped."""
        cases = [
            self._cases.get(seed) or Case("regress", _name(seed), 0, "skipped", "interrupted")
            for seed in self._seeds
        ]
        paths = [self._folder / name for name in (JUNIT_FILE, COVERAGE_FILE, REPORT_FILE)]
        write_junit(paths[0], "veclane regress", cases)
        if not coverage:
            return paths[:1]
        self.coverage.save(paths[1])
        self.coverage.write_html(paths[2])
        return paths


def _name(seed: int) -> str:
    return "the directed programs" if seed == DIRECTED else f"seed {seed}"
