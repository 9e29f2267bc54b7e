"""Running programs on the bench."""

from collections.abc import Iterable

from veclane.isa.config import Config
from veclane.isa.program import Program
from veclane.sim.check import find_difference
from veclane.sim.design import Design
from veclane.sim.errors import SimulationError
from veclane.sim.memory import Memory
from veclane.sim.session import garbage, simulate

from ..regress.scoreboard import _expect, wrong_address


def check_programs(
    design: Design, programs: Iterable[tuple[str, Program, bool]], *, backend: str, config: Config
) -> dict[str, str]:
    with simulate(design, backend=backend, config=config, memory=Memory()) as session:
        for name, program, pushed in programs:
            actual = session.run(program, pushed=pushed)
            expected = _expect(program, config, garbage(config, Memory()))
            problem = find_difference(program, expected.outcome, actual)
            if problem := problem or wrong_address(actual.fault, expected.offenders):
                raise SimulationError(f"in the directed program for {name}, {problem}")
    return session.logs
