"""Running the checks on the mutants.

Most checks kill none of the mutants that are still alive. So all of those are switched on at once,
and a group that fails is halved until single mutants fail. Only a mutant that fails alone counts as
killed. Two mutants could hide each other, which could only lower the score.
"""

import re
import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache as memoize
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from veclane.jobs import JobError, run_jobs
from veclane.sim.design import Design, hierarchy
from veclane.sim.errors import SimulationError

from ..regress.timing import SMALL
from .checks import COUNTERS, Check
from .equivalence import is_equivalent
from .ledger import Kill, Ledger
from .mutants import VERILOG, Mutant, draw_mutants, plusargs

#: The first checks kill so many mutants that smaller groups take fewer runs.
_FIRST_GROUP_SIZES = (1, 4, 4, 8, 8, 8, 16, 16, 16, 16)
#: This many killed mutants go to ABC as well, which must not prove them equivalent.
_CONTROLS = 5

Group = Sequence[int]


class Draw(NamedTuple):
    """Each machine draws the same mutants from it."""

    mutants: int
    seed: int


@memoize
def drawn(draw: Draw) -> tuple[Path, list[Mutant]]:
    return draw_mutants(hierarchy(SMALL), *draw)


class Campaign:
    """Fills in a ledger. ``where`` has the options of `run_jobs`."""

    def __init__(self, ledger: Ledger, path: Path, **where: Any) -> None:
        self._ledger, self._path, self._where = ledger, path, where
        self._draw = Draw(ledger.count, ledger.seed)

    def run_checks(self, checks: Sequence[Check]) -> Iterator[str]:
        """Yields a line for each kill."""
        ledger = self._ledger
        sizes = dict(zip(checks, _FIRST_GROUP_SIZES, strict=False))
        open_jobs = Counter[Check]()

        def jobs(checks: list[Check]) -> Iterator[tuple[Check, Group]]:
            for check in checks:
                living = ledger.living(in_default_run=check.in_default_run)
                size = sizes.get(check, ledger.count)
                groups = [living[first : first + size] for first in range(0, len(living), size)]
                open_jobs[check] = len(groups)
                yield from ((check, group) for group in groups)

        due = [check for check in checks if str(check) not in ledger.finished]
        # A record that is out of date should not take most of the run to show.
        list(self._run(_kills, ((check, ()) for check in due if check.kind == COUNTERS)))
        for together in _rounds(checks):
            for (check, _), kills in self._run(_kills, jobs([c for c in together if c in due])):
                for number, kill in kills.items():
                    if number in ledger.living(in_default_run=kill.in_default_run):
                        ledger.kills[number] = kill
                        yield f"{number:4} is killed by {check}; {len(ledger.living())} are left"
                open_jobs[check] -= 1
                if not open_jobs[check]:
                    ledger.finished.add(str(check))
                if kills or not open_jobs[check]:
                    ledger.save(self._path)

    def prove_survivors(self) -> Iterator[str]:
        """Yields a line for each verdict. The controls are the mutants that were killed last."""
        ledger = self._ledger
        controls = list(ledger.kills)[-_CONTROLS:]
        due = [number for number in (*ledger.living(), *controls) if number not in ledger.proofs]
        for number, proved in self._run(_is_equivalent, iter(due)):
            ledger.proofs[number] = proved
            ledger.save(self._path)
            yield f"{number:4} is {'proved' if proved else 'not proved'} equivalent"
        for number, kill in ledger.kills.items():
            if ledger.proofs.get(number):
                raise SimulationError(
                    f"{kill.check} kills mutant {number}, yet ABC finds no change"
                )

    def _run(self, function: Callable[..., Any], jobs: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
        for job, value in run_jobs(function, self._draw, jobs, **self._where):
            if isinstance(value, JobError):
                raise SimulationError(f"the campaign cannot go on: {value.message}")
            yield job, value


def culprits(
    group: Group, failure: Callable[[Group], str | None], *, must_fail: bool = False
) -> dict[int, str]:
    """The members of a group that fail alone, each with its failure."""
    if len(group) == 1:
        return {group[0]: message} if (message := failure(group)) else {}
    if not (must_fail or failure(group)):
        return {}
    half = len(group) // 2
    first = culprits(group[:half], failure)
    return first | culprits(group[half:], failure, must_fail=not first)


def _rounds(checks: Sequence[Check]) -> Iterator[list[Check]]:
    """A cluster runs a round at once. The rounds grow, since each leaves fewer mutants to kill."""
    for _, alike in groupby(enumerate(checks), lambda each: (each[0].bit_length(), each[1].kind)):
        yield [check for _, check in alike]


def _kills(draw: Draw, job: tuple[Check, Group]) -> dict[int, Kill]:
    check, group = job

    def failure(some: Group) -> str | None:
        if (message := _failure(draw, check, some)) and (own := _failure_unchanged(draw, check)):
            raise SimulationError(f"{check} fails with no mutant, so no kill counts: {own}")
        return message

    found = culprits(group, failure)
    return {
        number: Kill(str(check), check.kind, check.in_default_run, message.partition("\n")[0])
        for number, message in found.items()
    }


def _failure(draw: Draw, check: Check, group: Group) -> str | None:
    design = Design(drawn(draw)[0] / VERILOG, short_runs=True, plusargs=plusargs(group))
    message = check.failure(design)
    # A simulator that was stopped from outside, as when memory runs out, has found no bug.
    if message and re.search(rf"status -({signal.SIGKILL:d}|{signal.SIGTERM:d})\b", message):
        raise SimulationError(message)
    return message


@memoize
def _failure_unchanged(draw: Draw, check: Check) -> str | None:
    return _failure(draw, check, ())


def _is_equivalent(draw: Draw, number: int) -> bool:
    folder, mutants = drawn(draw)
    return is_equivalent(folder, mutants[number - 1])
