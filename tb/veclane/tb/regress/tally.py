"""Collecting the findings of a regression, and writing them to its folder."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from veclane.isa.config import Config
from veclane.isa.files import atomic_write

from ..coverage import Coverage
from ..jobs import JobError
from .job import Finding
from .junit import Case, write_junit

JUNIT_FILE = "junit.xml"
COVERAGE_FILE = "coverage.json"
REPORT_FILE = "coverage.html"


class Tally:
    """``describe`` names a configuration, and ``replay_line`` gives the line for a kernel file."""

    def __init__(
        self,
        folder: Path,
        seeds: range,
        describe: Callable[[Config], str],
        replay_line: Callable[[Finding, Path], str],
    ) -> None:
        self._folder, self._seeds = folder, seeds
        self._describe, self._replay_line = describe, replay_line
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
        name = f"seed {seed}"
        if isinstance(finding, JobError):
            self.failures[seed] = f"{name} could not be run: {finding.message}"
            self._cases[seed] = Case("regress", name, status="error", text=self.failures[seed])
            return
        verdict, hardware = finding.verdict, self._describe(finding.config)
        self.configs.add(finding.config)
        self.commands += verdict.commands
        self.cycles += verdict.cycles
        self.faults.update([verdict.fault] if verdict.fault else [])
        self.coverage.merge(finding.coverage)
        self._cases[seed] = Case(hardware, name, finding.seconds)
        if finding.kernel_file is not None:
            path = self._folder / f"seed-{seed}.vlk"
            with atomic_write(path) as file:
                file.write(finding.kernel_file)
            count = finding.kernel_commands
            text = self.failures[seed] = (
                f"{name} failed on {hardware}: {verdict.failure}\n"
                f"Shrunk to {count} command{'s' * (count != 1)}. Replay it with waves:\n"
                f"{self._replay_line(finding, path)}"
            )
            self._cases[seed] = Case(hardware, name, finding.seconds, "failure", text)

    def write(self, *, coverage: bool) -> list[Path]:
        """Also after an interruption: the seeds that did not end are listed as skipped."""
        cases = [
            self._cases.get(seed) or Case("regress", f"seed {seed}", 0, "skipped", "interrupted")
            for seed in self._seeds
        ]
        paths = [self._folder / name for name in (JUNIT_FILE, COVERAGE_FILE, REPORT_FILE)]
        write_junit(paths[0], "veclane regress", cases)
        if not coverage:
            return paths[:1]
        self.coverage.save(paths[1])
        self.coverage.write_html(paths[2])
        return paths
