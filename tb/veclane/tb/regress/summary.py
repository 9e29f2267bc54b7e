"""Adding up the results of a regression's seeds."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from veclane.io.command_line import describe
from veclane.isa.config import Config
from veclane.jobs import JobError

from ..coverage import Coverage
from ..junit import Case, write_junit
from .job import DIRECTED, SeedResult


class Summary:
    """Of a run of ``planned`` seeds.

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

    @property
    def finished(self) -> int:
        return len(self._cases)

    @property
    def not_run(self) -> int:
        return self.planned - self.finished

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
        cases = [case for _, case in sorted(self._cases.items())]
        if self.not_run:
            text = f"interrupted, with {self.not_run:,} of {self.planned:,} seeds not run"
            cases.append(Case("regress", "the remaining seeds", 0, "error", text))
        write_junit(path, "veclane regress", cases)
