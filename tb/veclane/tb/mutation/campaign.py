"""Running the benches on one mutant, from the quickest to the slowest, until one of them fails."""

import re
import signal
from enum import Enum
from functools import cache as memoize
from pathlib import Path
from typing import NamedTuple

from veclane.sim.design import Design, hierarchy
from veclane.sim.errors import SimulationError
from veclane.toolchain.sources import source_digest

from ..bench import wraparound
from ..bench.runner import run_scenarios
from ..coverage import run_directed
from ..regress.random_test import RandomTest, draw_test
from ..regress.runner import Expectation, expectations, run_test
from ..regress.timing import SMALL, recorded
from .circuits import is_same_circuit
from .mutants import SWITCH, Mutant, draw_mutants, explanation

#: Most mutants die within these, which is quicker than comparing their circuits.
_FIRST_SEEDS = 20
#: What only the cocotb bench does.
_SCENARIOS = (
    "registers_describe_the_lane",
    "wrong_register_accesses_are_refused",
    "clearing_a_fault_abandons_a_half_sent_command",
    "a_reset_ends_a_stall_a_push_or_a_fault",
    "commands_are_numbered_modulo_2_to_the_32",
    "counters_count_modulo_2_to_the_32",
)


class Outcome(Enum):
    SEEDS = "killed by a random kernel"
    TIMING = "killed by the recorded counters"
    DIRECTED = "killed by a directed program"
    SCENARIOS = "killed by a bus scenario"
    ALIVE = "alive"
    UNCHANGED = "proved to be the same circuit"

    @property
    def is_killed(self) -> bool:
        return self not in (Outcome.ALIVE, Outcome.UNCHANGED)


class Campaign(NamedTuple):
    mutants: int
    seed: int
    regression_seeds: int

    def drawn(self) -> tuple[Path, list[Mutant]]:
        """Each machine draws the same mutants for itself."""
        return draw_mutants(hierarchy(SMALL), self.mutants, self.seed)


def fresh_seed() -> int:
    """A seed that changes with the design and the tests, so no test can be written for its draw."""
    benches = (f"tb.{package}" for package in ("bench", "coverage", "regress", "stimulus"))
    return int(source_digest("hdl", "sim", *benches)[:7], 16) + 1


def run_mutant(campaign: Campaign, mutant: Mutant | None) -> Outcome:
    """The lane with no mutant meets every bench. A known survivor is spared the slow ones."""
    verilog, number = _design(campaign), mutant.number if mutant else 0
    design = Design(verilog, backdoor=False, plusargs=(f"+{SWITCH}={number}",))
    counted = {}
    for seed in range(campaign.regression_seeds):
        if number and seed == _FIRST_SEEDS and is_same_circuit(verilog, number):
            return Outcome.UNCHANGED
        test, expected = _prepared(seed)
        verdict = run_test(test, design, "verilator", expected=expected)
        if verdict.failure:
            return _killed(Outcome.SEEDS, verdict.failure)
        counted[seed] = dict(verdict.counters)
    if any(counted.get(seed, known) != known for seed, known in recorded().items()):
        return Outcome.TIMING
    if mutant and explanation(mutant):
        return Outcome.ALIVE
    try:
        run_directed(design, backend="verilator", config=SMALL)
    except SimulationError as error:
        return _killed(Outcome.DIRECTED, str(error))
    try:
        run_scenarios(
            verilog,
            SMALL,
            _SCENARIOS,
            backdoor=False,
            plusargs=design.plusargs,
            modules=[wraparound.__name__],
        )
    except SimulationError as error:
        return _killed(Outcome.SCENARIOS, str(error))
    return Outcome.ALIVE


def _killed(outcome: Outcome, failure: str) -> Outcome:
    """A simulator that was stopped from outside, as when memory runs out, has found no bug."""
    if re.search(rf"status -({signal.SIGKILL:d}|{signal.SIGTERM:d})\b", failure):
        raise SimulationError(failure)
    return outcome


@memoize
def _design(campaign: Campaign) -> Path:
    return campaign.drawn()[0]


@memoize
def _prepared(seed: int) -> tuple[RandomTest, list[Expectation]]:
    test = draw_test(seed, SMALL)
    return test, expectations(test)
