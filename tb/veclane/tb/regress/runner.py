"""Running one random test on the bench. Under Icarus, it is a cocotb test named after its seed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from veclane.isa.config import Config
from veclane.isa.program import Program
from veclane.kernel import lower
from veclane.model.machine import Machine
from veclane.sim.check import Expectation, predict, with_guards
from veclane.sim.design import Design
from veclane.sim.driver import Driver
from veclane.sim.errors import SimulationError
from veclane.sim.simulator import simulate

from ..bench import Bench
from .random_test import RandomTest


@dataclass
class Verdict:
    failure: str | None = None
    commands: int = 0
    """Those that the lane completed or faulted at, and that were checked."""
    counters: Counter[str] = field(default_factory=Counter)
    fault: str | None = None
    """The fault that the lane rightly raised."""
    output: str = ""
    """What the design printed."""
    logs: dict[str, str] = field(default_factory=dict)

    @property
    def cycles(self) -> int:
        return self.counters["cycles"]


def expectations(test: RandomTest) -> list[Expectation]:
    """Of the test's program and, if that faults, of one that shows the lane to work afterwards."""
    garbage = test.memory.garbage(test.config)
    first = predict(with_guards(test.program(), garbage), test.config, garbage)
    if not first.outcome.fault:
        return [first]
    sound = _without_faults(with_guards(lower(test.kernel), garbage), test.config)
    return [first, predict(sound, test.config, garbage)]


def run_test(
    test: RandomTest,
    design: Design,
    backend: str,
    *,
    waves: Path | None = None,
    expected: list[Expectation] | None = None,
    show: Callable[[str], object] = lambda _: None,
) -> Verdict:
    """``expected`` spares the model's work when one test meets many designs.

    ``show`` gets each line that the design prints.
    """
    try:
        verdict, logs = simulate(
            partial(_check, expected or expectations(test), test.pushed),
            design,
            backend=backend,
            config=test.config,
            memory=test.memory,
            name=f"seed_{test.memory.seed}",
            waves=waves,
            show=show,
        )
    except SimulationError as error:
        return Verdict(str(error))
    return replace(verdict, logs=logs)


async def _check(expected: Sequence[Expectation], pushed: bool, lane: Driver) -> Verdict:
    bench, verdict = Bench(lane), Verdict()
    for expectation in expected:
        context = "after a fault, " if verdict.fault else ""
        outcome = await bench.run_program(expectation, pushed=pushed, context=context)
        verdict.commands += outcome.counters["commands"] + bool(outcome.fault)
        verdict.counters.update(outcome.counters)
        verdict.fault = outcome.fault.cause.name if outcome.fault else verdict.fault
    return verdict


def _without_faults(program: Program, config: Config) -> Program:
    machine = Machine(program.image, config)
    kept = [n for n, command in enumerate(program.commands) if not machine.step(command)]
    return replace(
        program,
        commands=tuple(program.commands[n] for n in kept),
        origins=tuple(program.origins[n] for n in kept),
    )
