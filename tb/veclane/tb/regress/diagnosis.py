"""Giving a failed seed the diagnosis that `veclane.sim.run` gives."""

from dataclasses import replace
from pathlib import Path

from veclane.sim import recorder
from veclane.sim.backends.job import executing
from veclane.sim.design import Design
from veclane.sim.diagnose import Diagnosis, FailedRun, diagnose_error, diagnose_mismatch
from veclane.sim.errors import AssertionFailure, SimulationError
from veclane.sim.result import Outcome
from veclane.sim.simulator import Simulator, simulate

from .random_test import RandomTest
from .runner import expectations


def diagnose(test: RandomTest, design: Design, backend: str) -> Diagnosis | None:
    """Of the test's program with its injected fault, sent on the stream to a lane just reset.

    None if that does not fail, or only in a counter or an assertion. The failure may then need the
    test's host, or the run after its fault.
    """
    config, memory, expected = test.config, test.memory, expectations(test)[0]

    def execute(on: Design) -> Outcome:
        [outcome], _ = simulate(
            executing([expected.program]),
            on,
            backend=backend,
            config=config,
            memory=memory,
            show=lambda _: None,
        )
        return outcome

    def rerun(record: Path) -> None:
        recorded = Design.of(config, design.user).watched(recorder.watcher(config, design.verilog))
        plusargs = recorder.plusargs(record, samples=1, writes=True)
        execute(replace(recorded, plusargs=plusargs, short_runs=design.short_runs))

    missing_probe = Simulator(backend, config, memory, design.user).missing_probe
    failed = FailedRun(expected.program, config, memory.garbage(config), rerun, missing_probe)
    try:
        outcome = execute(design)
    except AssertionFailure:
        return None
    except SimulationError as error:
        return diagnose_error(failed, str(error))
    difference = expected.difference(outcome)
    return difference and diagnose_mismatch(failed, difference.message, outcome.fault)
