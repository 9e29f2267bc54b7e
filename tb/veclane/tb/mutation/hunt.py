"""Running the benches on one mutant, from the quickest to the slowest, until one of them fails."""

from dataclasses import dataclass, replace
from functools import cache as memoize
from pathlib import Path

from veclane.isa.config import PRESETS
from veclane.sim.design import Design
from veclane.sim.errors import SimulationError

from ..bench.runner import run_scenarios
from ..coverage import run_directed
from ..regress.scoreboard import Expectation, expectations, judge
from ..regress.trial import Trial, draw_trial

#: Small, but with every block: two lanes, both caches and both address generators.
CONFIG = replace(
    PRESETS["tiny"], lanes=2, ub_bytes=8192, outstanding=8, cache_lines=8, address_generators=2
)
#: What only the cocotb bench does.
_SCENARIOS = (
    "registers_describe_the_lane",
    "wrong_register_accesses_are_refused",
    "clearing_a_fault_abandons_a_half_sent_command",
    "a_reset_ends_a_stall_a_push_or_a_fault",
)


@dataclass(frozen=True)
class Hunt:
    verilog: Path
    seeds: int


def killer(hunt: Hunt, plusarg: str) -> str | None:
    """The bench that fails with that mutant switched on, if any does."""
    design = Design(hunt.verilog, backdoor=False, plusargs=(plusarg,))
    for seed in range(hunt.seeds):
        trial, expected = _prepared(seed)
        if judge(trial, design, "verilator", expected=expected).failure:
            return f"seed {seed}"
    try:
        run_directed(design, backend="verilator", config=CONFIG)
    except SimulationError:
        return "the directed programs"
    try:
        run_scenarios(hunt.verilog, CONFIG, _SCENARIOS, backdoor=False, plusargs=[plusarg])
    except SimulationError:
        return "the bus scenarios"
    return None


@memoize
def _prepared(seed: int) -> tuple[Trial, list[Expectation]]:
    trial = draw_trial(seed, CONFIG)
    return trial, expectations(trial)
