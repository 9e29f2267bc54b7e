"""Adding up the results of a regression's seeds."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from veclane.io.command_line import describe
from veclane.isa.config import Config
from veclane.jobs import JobError

from ..coverage import Coverage
from ..coverage.scores import Ratio
from ..junit import Case, write_junit
from .job import DIRECTED, SeedResult


class Summary:
    """Of a run of ``planned`` seeds, and of a user's ``own_tests``.

    ``save_kernel`` keeps the kernel of a failed seed, and returns the line that replays it.
    """

    def __init__(self, planned: int, save_kernel: Callable[[SeedResult], str]) -> None:
        self.planned, self._save_kernel = planned, save_kernel
        self._cases: dict[int, Case] = {}
        self.configs: set[Config] = set()
        self.commands = self.cycles = 0
        self.faults: Counter[str] = Counter()
        self.failures: dict[int, str] = {}
        self.coverage = Coverage()
        self.own_tests: list[Case] = []
        self._gates: list[Case] = []

    @property
    def finished(self) -> int:
        return len(self._cases)

    @property
    def not_run(self) -> int:
        return self.planned - self.finished

    def problems(self) -> list[str]:
        """Why the run fails."""
        seeds, tests = len(self.failures), sum(c.status == "failure" for c in self.own_tests)
        found = [
            seeds and f"{seeds:,} of {self.finished:,} seeds failed",
            tests and f"{tests:,} of your {len(self.own_tests):,} tests failed",
            *(gate.text for gate in self._gates),
        ]
        return [problem for problem in found if problem]

    def require_coverage(self, percent: Decimal) -> None:
        """Add the check that so many of the sampled bins were hit."""
        ratio = Ratio.of(self.coverage.hits.values())
        case = Case("regress", "functional coverage")
        if not (ratio.total and ratio.reaches(percent)):
            text = f"functional coverage is {ratio}, below {percent}%"
            case = replace(case, status="failure", text=text)
        self._gates.append(case)

    def add(self, seed: int, result: SeedResult | JobError) -> None:
        name = "the directed programs" if seed == DIRECTED else f"seed {seed}"
        if isinstance(result, JobError):
            case = Case("regress", name, 0, "error", f"{name} could not be run: {result.message}")
        else:
            case = self._case(name, result)
            self.configs.add(result.config)
            self.commands += result.verdict.commands
            self.cycles += result.verdict.cycles
            self.faults.update(filter(None, [result.verdict.fault]))
            self.coverage.merge(result.coverage)
        self._cases[seed] = case
        if case.status != "passed":
            self.failures[seed] = case.text

    def _case(self, name: str, result: SeedResult) -> Case:
        hardware, count = describe(result.config), result.kernel_commands
        if not result.verdict.failure:
            return Case(hardware, name, result.seconds)
        text = f"{name} failed on {hardware}: {result.verdict.failure}"
        if result.kernel_file is not None:
            text += f"\nShrunk to {count} command{'s' * (count != 1)}. Replay it with waves:\n"
            text += self._save_kernel(result)
        return Case(hardware, name, result.seconds, "failure", text)

    def write_junit(self, path: Path) -> None:
        """The seeds that were not run make one error, so a run that stopped early is not green."""
        cases = [*(case for _, case in sorted(self._cases.items())), *self.own_tests, *self._gates]
        if self.not_run:
            text = f"interrupted, with {self.not_run:,} of {self.planned:,} seeds not run"
            cases.append(Case("regress", "the remaining seeds", 0, "error", text))
        write_junit(path, "veclane regress", cases)
