"""One seed, from drawing it to its shrunk failure. All that comes and goes is data, not paths."""

import time
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

from veclane.isa.config import Config
from veclane.isa.fit import require_fit
from veclane.kernel import Kernel, lower
from veclane.sim.backends.job import executing
from veclane.sim.backends.transcript import print_output
from veclane.sim.design import Design
from veclane.sim.diagnose import focus_views
from veclane.sim.errors import BuildError, SimulationError, WrongRelease
from veclane.sim.simulator import SIMULATORS, simulate
from veclane.sim.user_verilog import UserVerilog
from veclane.toolchain.disk import scratch

from ..coverage import Coverage, run_directed, watcher
from .diagnosis import diagnose
from .hardware import config_of
from .host import Host
from .random_test import RandomTest, draw_test
from .runner import run_test
from .seed_test import Verdict
from .shrink import shrink

#: In place of a seed, the hand-made programs for what random kernels seldom reach.
DIRECTED = -1

#: Of what the design prints in one seed, only the end is kept.
_MOST_PRINTED_LINES = 10_000


@dataclass(frozen=True)
class Setup:
    """What all seeds of a regression share."""

    backend: str
    config: Config | None = None
    """None gives each seed a configuration of its own."""
    verilog: UserVerilog | None = None
    """A design of ``config``, in place of the generated one."""
    coverage: bool = True
    """Sample the cover points."""
    lines: bool = False
    """Have Verilator count lines and toggles."""

    def test(self, seed: int) -> RandomTest:
        return draw_test(seed, self.config or config_of(seed))

    def built(self, config: Config) -> Design:
        """Raises `BuildError` if it does not build, which is then not taken for a failed kernel."""
        design = replace(Design.of(config, self.verilog), code_coverage=self.lines)
        if self.coverage:
            design = design.watched(watcher(config, design.verilog))
        SIMULATORS[self.backend].build(design, config, None)
        return design


@dataclass(frozen=True)
class SeedResult:
    """What came of one seed."""

    seed: int
    config: Config
    verdict: Verdict
    seconds: float
    coverage: Coverage
    kernel_file: bytes | None = None
    """After a failure, the shrunk kernel."""
    kernel_commands: int = 0


def run_seed(setup: Setup, seed: int) -> SeedResult:
    if seed == DIRECTED:
        return _run_directed(setup)
    started, test = time.monotonic(), setup.test(seed)
    design = setup.built(test.config)
    printed: deque[str] = deque(maxlen=_MOST_PRINTED_LINES)
    verdict = run_test(test, design, setup.backend, show=printed.append)
    coverage = Coverage.of({} if verdict.failure else verdict.logs, test.config, design.verilog)
    verdict.logs, verdict.output = {}, "\n".join(printed)
    result = SeedResult(seed, test.config, verdict, time.monotonic() - started, coverage)
    return _with_small_kernel(result, test, design, setup.backend) if verdict.failure else result


def replay(setup: Setup, seed: int, kernel: Kernel, waves: Path | None) -> Verdict:
    """Run a kernel with the memory, the host and the injected fault of a seed."""
    test = replace(setup.test(seed), kernel=kernel)
    require_fit(lower(kernel), test.config)
    design = replace(setup, coverage=False, lines=False).built(test.config)
    verdict = run_test(test, design, setup.backend, waves=waves, show=print_output)
    if not (verdict.failure and (diagnosis := diagnose(test, design, setup.backend))):
        return verdict
    if waves:
        # The diagnosis counts the cycles of a run with the plain host.
        if test.host != Host():
            run_test(replace(test, host=Host()), design, setup.backend, waves=waves)
        focus_views(diagnosis, waves)
    return replace(verdict, failure=str(diagnosis))


def adapt(setup: Setup, _: object = None) -> Setup:
    """Do without coverage if a user's design lacks its signals. Refuses one of another release."""
    assert setup.config, "a given design has one configuration"
    try:
        design = setup.built(setup.config)
    except BuildError:
        if not setup.coverage:
            raise
        return adapt(replace(setup, coverage=False))
    try:
        simulate(executing([]), design, backend=setup.backend, config=setup.config)
    except WrongRelease:
        raise
    except SimulationError:
        pass  # Each seed reports a design that does not even start.
    return setup


def _run_directed(setup: Setup) -> SeedResult:
    started, config = time.monotonic(), setup.config or Config.preset("tiny")
    design, verdict, coverage = setup.built(config), Verdict(), Coverage()
    try:
        coverage = run_directed(design, backend=setup.backend, config=config)
    except SimulationError as error:
        verdict.failure = str(error)
    return SeedResult(DIRECTED, config, verdict, time.monotonic() - started, coverage)


def _with_small_kernel(
    result: SeedResult, test: RandomTest, design: Design, backend: str
) -> SeedResult:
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
