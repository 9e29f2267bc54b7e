"""One step of a regression, as a job. All that comes and goes is data, not paths."""

import time
from collections import Counter, deque
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from veclane.isa.config import Config
from veclane.isa.fit import require_fit
from veclane.kernel import Kernel, lower
from veclane.sim.backends.job import executing
from veclane.sim.backends.transcript import print_output
from veclane.sim.check import Expectation
from veclane.sim.design import Design
from veclane.sim.diagnose import focus_views
from veclane.sim.errors import BuildError, SimulationError, WrongRelease
from veclane.sim.simulator import SIMULATORS, simulate
from veclane.sim.user_verilog import UserVerilog
from veclane.toolchain.disk import scratch

from ..bench.runner import find_scenarios, run_chosen
from ..bench.settings import Settings
from ..coverage import Coverage, run_directed, watcher
from .diagnosis import diagnose
from .host import Host
from .kinds import kinds_of
from .random_test import RandomTest, draw_test
from .runner import expectations, run_test
from .seed_test import Verdict
from .shrink import shrink
from .steps import Directed, Scenario, Seed, Step

#: Of what the design prints in one seed, only the end is kept.
_MOST_PRINTED_LINES = 10_000


@dataclass(frozen=True)
class Setup:
    """What all steps of a regression share."""

    verilog: UserVerilog | None = None
    """A design in place of the generated one."""
    coverage: bool = True
    """Sample the cover points."""
    lines: bool = False
    """Have Verilator count lines and toggles."""

    def built(self, step: Step) -> Design:
        """Raises `BuildError` if it does not build, which is then not taken for a failed step."""
        config = step.config
        design = Design.of(config, self.verilog) if self.verilog else _generated(config)
        if isinstance(step, Scenario):
            return design
        design = replace(design, code_coverage=self.lines, short_runs=True)
        if self.coverage:
            design = design.watched(watcher(config, design.verilog))
        SIMULATORS[step.backend].build(design, config, None)
        return design


@lru_cache(maxsize=16)
def _generated(config: Config) -> Design:
    """To look a lane up in the cache reads all its sources, which takes a tenth of a seed."""
    return Design.of(config)


@dataclass(frozen=True)
class StepResult:
    verdict: Verdict
    seconds: float = 0
    coverage: Coverage = field(default_factory=Coverage)
    kinds: Counter[str] = field(default_factory=Counter)
    """Of the random commands that passed."""
    kernel_file: bytes | None = None
    """After the failure of a seed, its shrunk kernel."""
    kernel_commands: int = 0


def run_step(setup: Setup, step: Step) -> StepResult:
    """With the coverage that it gives. A seed that fails is shrunk and diagnosed."""
    design, started = setup.built(step), time.monotonic()
    result = replace(_run(step, design), seconds=time.monotonic() - started)
    if isinstance(step, Seed) and result.verdict.failure:
        return _with_small_kernel(result, _drawn(step)[0], design, step.backend)
    return result


def failure_of(step: Step, design: Design) -> str | None:
    """What goes wrong when a step runs on any design of its configuration."""
    return _run(step, design).verdict.failure


def _run(step: Step, design: Design) -> StepResult:
    try:
        match step:
            case Seed():
                return _run_seed(step, design)
            case Directed(config, backend, group):
                coverage = run_directed(design, backend=backend, config=config, group=group)
                return StepResult(Verdict(), coverage=coverage)
            case Scenario(name, config):
                settings = Settings(config, design.backdoor)
                run_chosen(find_scenarios([name]), design, settings, waves=None)
                return StepResult(Verdict())
    except BuildError:
        raise
    except SimulationError as error:
        return StepResult(Verdict(str(error)))


def _run_seed(seed: Seed, design: Design) -> StepResult:
    test, expected = _drawn(seed)
    printed: deque[str] = deque(maxlen=_MOST_PRINTED_LINES)
    verdict = run_test(test, design, seed.backend, expected=expected, show=printed.append)
    logs, verdict.logs, verdict.output = verdict.logs, {}, "\n".join(printed)
    if verdict.failure:
        return StepResult(verdict)
    coverage = Coverage.of(logs, test.config, design.verilog)
    return StepResult(verdict, coverage=coverage, kinds=kinds_of(test, expected[-1].program))


@lru_cache(maxsize=1)
def _drawn(seed: Seed) -> tuple[RandomTest, list[Expectation]]:
    """One seed may meet many designs in a row."""
    test = draw_test(seed.number, seed.config)
    return test, expectations(test)


def replay(setup: Setup, seed: Seed, kernel: Kernel, waves: Path | None) -> Verdict:
    """Run a kernel with the memory, the host and the injected fault of a seed."""
    test = replace(draw_test(seed.number, seed.config), kernel=kernel)
    require_fit(lower(kernel), test.config)
    design = replace(setup, coverage=False, lines=False).built(seed)
    verdict = run_test(test, design, seed.backend, waves=waves, show=print_output)
    if not (verdict.failure and (diagnosis := diagnose(test, design, seed.backend))):
        return verdict
    if waves:
        # The diagnosis counts the cycles of a run with the plain host.
        if test.host != Host():
            run_test(replace(test, host=Host()), design, seed.backend, waves=waves)
        focus_views(diagnosis, waves)
    return replace(verdict, failure=str(diagnosis))


def adapt(setup: Setup, step: Step) -> Setup:
    """Do without coverage if a user's design lacks its signals. Refuses one of another release."""
    try:
        design = setup.built(step)
    except BuildError:
        if not setup.coverage:
            raise
        return adapt(replace(setup, coverage=False), step)
    try:
        simulate(executing([]), design, backend=step.backend, config=step.config)
    except WrongRelease:
        raise
    except SimulationError:
        pass  # Each seed reports a design that does not even start.
    return setup


def _with_small_kernel(
    result: StepResult, test: RandomTest, design: Design, backend: str
) -> StepResult:
    def fails(kernel: Kernel) -> bool:
        return run_test(replace(test, kernel=kernel), design, backend).failure is not None

    small = shrink(test.kernel, fails)
    shrunk = replace(test, kernel=small)
    failure = diagnose(shrunk, design, backend) or run_test(shrunk, design, backend).failure
    with scratch() as folder:
        small.save(folder / "kernel")
        return replace(
            result,
            verdict=replace(result.verdict, failure=str(failure or result.verdict.failure)),
            kernel_file=(folder / "kernel").read_bytes(),
            kernel_commands=len(lower(small).commands),
        )
