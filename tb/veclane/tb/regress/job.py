"""One seed, from drawing it to its shrunk failure. All that comes and goes is data, not paths."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.isa.config import Config
from veclane.kernel import Kernel
from veclane.kernel.kernel import recording_of
from veclane.kernel.lowering import lower, require_fit
from veclane.sim import Memory, cache
from veclane.sim.design import Design, verilog_file
from veclane.sim.errors import SimulationError
from veclane.sim.session import SIMULATORS, simulate

from ..coverage import NEEDS_PROBES, Coverage, watcher
from .hardware import config_of
from .scoreboard import Verdict, judge
from .shrink import shrink
from .trial import Trial, draw_trial


@dataclass(frozen=True)
class Setup:
    """What all seeds of a regression share."""

    backend: str
    config: Config | None = None
    """None gives each seed a configuration of its own."""
    verilog: bytes | None = field(default=None, repr=False)
    """A design of ``config``, in place of the generated one."""
    coverage: bool = True
    """Functional coverage, and on Verilator that of lines and toggles too."""
    backdoor: bool = True

    def trial(self, seed: int) -> Trial:
        return draw_trial(seed, self.config or config_of(seed))

    def design(self, config: Config) -> Design:
        if (text := self.verilog) is None:
            verilog = verilog_file(config)
        else:
            name = f"{TOP}.v"
            keep = cache.cached(
                "given", cache.digest(text), lambda to: (to / name).write_bytes(text)
            )
            verilog = keep / name
        design = Design(verilog, backdoor=self.backdoor)
        if not self.coverage:
            return design
        counts_lines = self.backend == "verilator"
        watchers = (watcher(config),)
        return replace(design, watchers=watchers, probes=NEEDS_PROBES, code_coverage=counts_lines)


@dataclass(frozen=True)
class Finding:
    """What came of one seed."""

    seed: int
    config: Config
    verdict: Verdict
    seconds: float
    coverage: Coverage
    kernel_file: bytes | None = None
    """After a failure, the shrunk kernel."""
    kernel_commands: int = 0


def run_seed(setup: Setup, seed: int) -> Finding:
    started, trial = time.monotonic(), setup.trial(seed)
    design = setup.design(trial.config)
    SIMULATORS[setup.backend](design, None)  # A design that does not build is no failed kernel.
    verdict = judge(trial, design, setup.backend)
    coverage = Coverage()
    if setup.coverage and not verdict.failure:
        coverage = Coverage.of(verdict.logs, trial.config, design.verilog)
    verdict.logs = {}
    finding = Finding(seed, trial.config, verdict, time.monotonic() - started, coverage)
    return _with_small_kernel(finding, trial, design, setup.backend) if verdict.failure else finding


def replay(setup: Setup, seed: int, kernel: Kernel, waves: Path | None) -> Verdict:
    """Run a kernel with the memory, and the injected trouble, of a seed."""
    trial = replace(setup.trial(seed), kernel=kernel)
    require_fit(kernel, trial.config)
    design = replace(setup, coverage=False).design(trial.config)
    return judge(trial, design, setup.backend, waves=waves)


def adapt(setup: Setup, _: object = None) -> Setup:
    """Do without what a user's design lacks: the signals of the cover points, or the back door."""
    assert setup.config, "a given design has one configuration"
    try:
        SIMULATORS[setup.backend](setup.design(setup.config), None)
    except SimulationError:
        if not setup.coverage:
            raise
        return adapt(replace(setup, coverage=False))
    design = setup.design(setup.config)
    try:
        with simulate(design, backend=setup.backend, config=setup.config, memory=Memory()) as lane:
            setup = replace(setup, backdoor=False)
            lane.run(lower(Kernel()))
            setup = replace(setup, backdoor=True)
    except SimulationError:
        pass  # Each seed reports a design that does not even start.
    return setup


def _with_small_kernel(finding: Finding, trial: Trial, design: Design, backend: str) -> Finding:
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
            kernel_commands=len(recording_of(small).commands),
        )
