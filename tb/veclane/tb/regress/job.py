"""One seed, from drawing it to its shrunk failure. All that comes and goes is data, not paths."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from veclane.isa.config import Config
from veclane.isa.fit import require_fit
from veclane.kernel import Kernel, lower
from veclane.sim import Memory
from veclane.sim.design import Design, given_file, verilog_file
from veclane.sim.errors import SimulationError
from veclane.sim.session import SIMULATORS, simulate
from veclane.sim.user_verilog import UserVerilog
from veclane.toolchain import cache

from ..coverage import Coverage, run_directed, watcher
from .hardware import config_of
from .random_test import Trial, draw_trial
from .scoreboard import Verdict, judge
from .shrink import shrink

#: In place of a seed, the hand-made programs for what random kernels seldom reach.
DIRECTED = -1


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
    backdoor: bool = True

    def trial(self, seed: int) -> Trial:
        return draw_trial(seed, self.config or config_of(seed))

    def design(self, config: Config) -> Design:
        if isinstance(self.verilog, bytes):
            verilog = given_file(self.verilog)
        else:
            verilog = self.verilog.joined_file() if self.verilog else verilog_file(config)
        watchers = (watcher(config, verilog),) if self.coverage else ()
        return Design(verilog, watchers, code_coverage=self.lines, backdoor=self.backdoor)

    def built(self, config: Config) -> Design:
        """Raises if the design does not build, which is then not mistaken for a failed kernel."""
        design = self.design(config)
        SIMULATORS[self.backend](design.monitored(config), None)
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
    started, trial = time.monotonic(), setup.trial(seed)
    design = setup.built(trial.config)
    verdict = judge(trial, design, setup.backend)
    coverage = Coverage.of({} if verdict.failure else verdict.logs, trial.config, design.verilog)
    verdict.logs = {}
    finding = SeedResult(seed, trial.config, verdict, time.monotonic() - started, coverage)
    return _with_small_kernel(finding, trial, design, setup.backend) if verdict.failure else finding


def replay(setup: Setup, seed: int, kernel: Kernel, waves: Path | None) -> Verdict:
    """Run a kernel with the memory, and the injected trouble, of a seed."""
    trial = replace(setup.trial(seed), kernel=kernel)
    require_fit(lower(kernel), trial.config)
    design = replace(setup, coverage=False, lines=False).built(trial.config)
    return judge(trial, design, setup.backend, waves=waves)


def adapt(setup: Setup, _: object = None) -> Setup:
    """Do without what a user's design lacks: the signals of the cover points, or the back door."""
    assert setup.config, "a given design has one configuration"
    try:
        design = setup.built(setup.config)
    except (SimulationError, ValueError):
        if not setup.coverage:
            raise
        return adapt(replace(setup, coverage=False))
    try:
        with simulate(design, backend=setup.backend, config=setup.config, memory=Memory()) as lane:
            setup = replace(setup, backdoor=False)
            lane.run(lower(Kernel()))
            setup = replace(setup, backdoor=True)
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
    finding: SeedResult, trial: Trial, design: Design, backend: str
) -> SeedResult:
    def fails(kernel: Kernel) -> bool:
        return judge(replace(trial, kernel=kernel), design, backend).failure is not None

    small = shrink(trial.kernel, fails)
    failure = judge(replace(trial, kernel=small), design, backend).failure
    with cache.scratch() as folder:
        small.save(folder / "kernel")
        return replace(
            finding,
            verdict=replace(finding.verdict, failure=failure or finding.verdict.failure),
            kernel_file=(folder / "kernel").read_bytes(),
            kernel_commands=len(lower(small).commands),
        )


Finding = SeedResult
