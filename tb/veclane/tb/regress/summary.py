"""Adding up the results of a regression's steps."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import cache
from pathlib import Path

from veclane.io.command_line import describe
from veclane.isa.config import Config
from veclane.jobs import JobError

from ..coverage import Coverage
from ..coverage.scores import Ratio
from ..junit import Case, write_junit
from .job import StepResult
from .steps import Seed, Step


class Summary:
    """Of a run of ``planned`` steps, and of a user's ``own_tests``.

    ``save_kernel`` keeps the kernel of a failed seed, and returns the line that replays it.
    The steps add to ``coverage``.
    """

    def __init__(
        self, planned: int, save_kernel: Callable[[Seed, bytes], str], coverage: Coverage
    ) -> None:
        self.planned, self._save_kernel = planned, save_kernel
        self._cases: dict[Step, Case] = {}
        self.configs: set[Config] = set()
        self.commands = self.cycles = 0
        self.kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """For each configuration by name, the kinds of its random commands."""
        self.faults: Counter[str] = Counter()
        self.failures: dict[Step, str] = {}
        self.coverage = coverage
        self.own_tests: list[Case] = []
        self._gates: list[Case] = []

    @property
    def finished(self) -> int:
        return len(self._cases)

    @property
    def not_run(self) -> int:
        return self.planned - self.finished

    @property
    def simulators(self) -> str:
        """Where the seeds ran, as the end of a sentence."""
        return "".join({f" in {step.backend}" for step in self._cases if isinstance(step, Seed)})

    def count(self, kind: type[Step]) -> Ratio:
        """Of the steps of that kind that have finished, those that passed."""
        steps = (step for step in self._cases if isinstance(step, kind))
        return Ratio.of(step not in self.failures for step in steps)

    def named_failures(self) -> dict[str, str]:
        """A seed goes by its number."""
        return {
            str(step.number)
            if isinstance(step, Seed)
            else f"{step} on {describe(step.config)}": text
            for step, text in sorted(self.failures.items(), key=_place)
        }

    def problems(self) -> list[str]:
        """Why the run fails."""
        steps, tests = len(self.failures), sum(c.status == "failure" for c in self.own_tests)
        noun = "seeds" if self.count(Seed).total == self.finished else "test cases"
        found = [
            steps and f"{steps:,} of {self.finished:,} {noun} failed",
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

    def add(self, step: Step, result: StepResult | JobError) -> None:
        hardware = _described(step.config)
        if isinstance(result, JobError):
            case = Case(
                hardware, str(step), 0, "error", f"{step} could not be run: {result.message}"
            )
        else:
            case = self._case(step, hardware, result)
            self.configs.add(step.config)
            self.commands += result.verdict.commands
            self.cycles += result.verdict.cycles
            self.kinds[hardware].update(result.kinds)
            self.faults.update(filter(None, [result.verdict.fault]))
            self.coverage.merge(result.coverage)
        self._cases[step] = case
        if case.status != "passed":
            self.failures[step] = case.text

    def _case(self, step: Step, hardware: str, result: StepResult) -> Case:
        if not result.verdict.failure:
            return Case(hardware, str(step), result.seconds)
        text, count = (
            f"{step} failed on {hardware}: {result.verdict.failure}",
            result.kernel_commands,
        )
        if isinstance(step, Seed) and result.kernel_file is not None:
            text += f"\nShrunk to {count} command{'s' * (count != 1)}. Replay it with waves:\n"
            text += self._save_kernel(step, result.kernel_file)
        return Case(hardware, str(step), result.seconds, "failure", text)

    def write_junit(self, path: Path) -> None:
        """The steps that were not run make one error, so a run that stopped early is not green."""
        cases = [case for _, case in sorted(self._cases.items(), key=_place)]
        cases += [*self.own_tests, *self._gates]
        if self.not_run:
            text = f"stopped early, with {self.not_run:,} of {self.planned:,} test cases not run"
            cases.append(Case("regress", "the remaining seeds", 0, "error", text))
        write_junit(path, "veclane regress", cases)


_described = cache(describe)


def _place(item: tuple[Step, object]) -> tuple[int, str, str]:
    """In a report, whichever step ended first: the seeds come last, and in order."""
    step = item[0]
    return step.number if isinstance(step, Seed) else -1, _described(step.config), str(step)
