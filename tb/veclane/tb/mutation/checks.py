"""The checks that a mutant meets, and their order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache as memoize
from typing import ClassVar

from veclane.isa.program import Program
from veclane.sim.design import Design
from veclane.sim.errors import BuildError, SimulationError

from ..bench import wraparound
from ..bench.directed import check_programs
from ..bench.push_timeout import check_push_timeout
from ..bench.runner import Scenario as CocotbTest
from ..bench.runner import run_case, tests_of
from ..bench.settings import Settings
from ..coverage.programs import programs
from ..regress import timing
from ..regress.job import failure_of
from ..regress.plan import FAST_BACKEND, default_plan
from ..regress.steps import Directed, Scenario, Seed
from ..regress.timing import SMALL

SEEDS, DIRECTED, SCENARIOS, COUNTERS = KINDS = "seeds", "directed", "scenarios", "counters"

#: A failing check runs about ten more times, to find its mutants. So it should be short.
_PIECE = 32


@dataclass(frozen=True)
class Step:
    """A seed or a bus scenario, as ``veclane regress`` runs it."""

    step: Seed | Scenario
    in_default_run: bool

    @property
    def kind(self) -> str:
        return SEEDS if isinstance(self.step, Seed) else SCENARIOS

    def __str__(self) -> str:
        return str(self.step)

    def failure(self, design: Design) -> str | None:
        return failure_of(self.step, design)


@dataclass(frozen=True)
class Piece:
    """A few of a group's directed programs, from reset."""

    step: Directed
    first: int
    kind: ClassVar[str] = DIRECTED
    in_default_run: ClassVar[bool] = True

    def __str__(self) -> str:
        return f"{self.step}, from number {self.first}"

    def failure(self, design: Design) -> str | None:
        chosen = _programs(self.step.group)[self.first : self.first + _PIECE]
        return _raised_by(
            lambda: check_programs(design, lambda _: chosen, backend=FAST_BACKEND, config=SMALL)
        )


@dataclass(frozen=True)
class PushTimeout:
    kind: ClassVar[str] = DIRECTED
    in_default_run: ClassVar[bool] = False

    def __str__(self) -> str:
        return "the pushes that wait"

    def failure(self, design: Design) -> str | None:
        return _raised_by(lambda: check_push_timeout(design, SMALL))


@dataclass(frozen=True)
class Counters:
    """A seed, held to its recorded counters."""

    seed: int
    kind: ClassVar[str] = COUNTERS
    in_default_run: ClassVar[bool] = False

    def __str__(self) -> str:
        return f"the record of seed {self.seed}"

    def failure(self, design: Design) -> str | None:
        try:
            now = timing.measure(self.seed, FAST_BACKEND, design)
        except BuildError:
            raise
        except SimulationError as error:
            return str(error)
        return timing.difference(now, timing.recorded()[self.seed])


@dataclass(frozen=True)
class Wraparound:
    """A scenario that writes to registers by name.

    Yosys renames a register whose output it mutates. The scenario then fails with no mutant
    switched on, and kills none.
    """

    name: str
    kind: ClassVar[str] = SCENARIOS
    in_default_run: ClassVar[bool] = False

    def __str__(self) -> str:
        return f"the scenario {self.name}"

    def failure(self, design: Design) -> str | None:
        if _wraparound_failure(self.name, replace(design, plusargs=())):
            return None
        return _wraparound_failure(self.name, design)


Check = Step | Piece | PushTimeout | Counters | Wraparound


def all_checks(seeds: int) -> list[Check]:
    """Those of the default run come first, and in both parts the quickest kind."""
    plan = default_plan(SMALL)
    planned = [step for step in plan if isinstance(step, Seed) and step.number < seeds]
    others = (Seed(number, SMALL, FAST_BACKEND) for number in range(seeds))
    return [
        *(Step(seed, in_default_run=True) for seed in planned),
        *(
            Piece(step, first)
            for step in plan
            if isinstance(step, Directed)
            for first in range(0, len(_programs(step.group)), _PIECE)
        ),
        *(Step(step, in_default_run=True) for step in plan if isinstance(step, Scenario)),
        *map(Counters, timing.recorded()),
        *(Step(seed, in_default_run=False) for seed in others if seed not in planned),
        PushTimeout(),
        *map(Wraparound, _wraparound_tests()),
    ]


def _raised_by(check: Callable[[], object]) -> str | None:
    """The message of a check that fails. A design that does not build has not failed one."""
    try:
        check()
    except BuildError:
        raise
    except SimulationError as error:
        return str(error)
    return None


@memoize
def _programs(group: str | None) -> list[tuple[str, Program, bool]]:
    return list(programs(SMALL, group))


def _wraparound_tests() -> dict[str, CocotbTest]:
    return {each.test.name: each for each in tests_of([wraparound.__name__])}


@memoize
def _wraparound_failure(name: str, design: Design) -> str | None:
    case = run_case(_wraparound_tests()[name], design, Settings(SMALL))
    return case.text if case.status == "failure" else None
