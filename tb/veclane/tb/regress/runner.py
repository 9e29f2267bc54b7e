"""Predicting what one random test does, and running it on the bench."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from veclane.isa.config import Config
from veclane.isa.program import Program
from veclane.kernel import lower
from veclane.model.machine import Machine
from veclane.sim.check import Expectation, predict, with_guards
from veclane.sim.design import Design
from veclane.sim.errors import BuildError, SimulationError
from veclane.sim.simulator import simulate

from .random_test import RandomTest
from .seed_test import Verdict, seed_test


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

    ``show`` gets each line that the design prints. A design that does not build has failed no
    test, so that is raised.
    """
    try:
        verdict, logs = simulate(
            seed_test(expected or expectations(test), host=test.host),
            design,
            backend=backend,
            config=test.config,
            memory=test.memory,
            name=f"seed_{test.memory.seed}",
            waves=waves,
            show=show,
        )
    except BuildError:
        raise
    except SimulationError as error:
        return Verdict(str(error))
    return replace(verdict, logs=logs)


def _without_faults(program: Program, config: Config) -> Program:
    machine = Machine(program.image, config)
    kept = [n for n, command in enumerate(program.commands) if not machine.step(command)]
    return replace(
        program,
        commands=tuple(program.commands[n] for n in kept),
        origins=tuple(program.origins[n] for n in kept),
    )
