"""Checking hand-made programs on the bench, under either simulator."""

from collections.abc import Callable, Iterable
from functools import partial

from veclane.isa.config import Config
from veclane.isa.program import Program
from veclane.sim.check import predict
from veclane.sim.design import Design
from veclane.sim.driver import Driver
from veclane.sim.simulator import simulate

from .bench import Bench

#: Yields what each program is for, the program, and whether to push it through the registers.
#: It is called in the simulator, since thousands of programs would not fit in memory together.
Programs = Callable[[Config], Iterable[tuple[str, Program, bool]]]


def check_programs(
    design: Design, programs: Programs, *, backend: str, config: Config
) -> dict[str, str]:
    """Returns the watchers' logs. Raises `SimulationError` at the first program that goes wrong."""
    test = partial(_check, programs)
    return simulate(test, design, backend=backend, config=config, name="directed")[1]


async def _check(programs: Programs, lane: Driver) -> None:
    bench = Bench(lane)
    for purpose, program, pushed in programs(lane.config):
        expected = predict(program, lane.config, lane.garbage)
        context = f"in the directed program for {purpose}, "
        await bench.run_program(expected, pushed=pushed, context=context)
