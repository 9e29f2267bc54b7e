"""Which steps a regression runs, and in which order."""

from collections.abc import Iterator

from veclane.isa.config import PRESETS, Config

from ..bench.runner import LEAST_UB_BYTES, find_scenarios
from ..coverage.programs import GROUPS
from .hardware import config_of
from .steps import Directed, Scenario, Seed, Step

#: `default_plan` has its seeds and its directed programs simulated by this.
FAST_BACKEND = "verilator"

#: Without a choice of hardware. ``wide`` alone takes longer to build than all these take to run.
_PRESETS = ("tiny", "fpga", "default")
_SEEDS = 200
#: These come first, because a seed that fails is shrunk and diagnosed.
_EARLY_SEEDS = 16

#: Icarus has time for every scenario on a lane whose words have no more bytes than this.
_NARROW_BYTES = 8
#: For a wider lane, those of four-state values and of resets, which no other step has.
_KEY_SCENARIOS = (
    "no_output_is_unknown_after_reset",
    "a_reset_restores_every_setting",
    "kept_lines_last_until_a_write_a_fault_or_a_reset",
)


def default_plan(config: Config | None = None) -> list[Step]:
    """What ``veclane regress`` runs on ``config``, or with no choice of hardware."""
    if config:
        return _steps_for(config, range(_SEEDS))
    plans = [
        _steps_for(PRESETS[name], range(n * _SEEDS, (n + 1) * _SEEDS))
        for n, name in enumerate(_PRESETS)
    ]
    # The first step on each lane builds it, so the longest build starts first.
    builds = [plan.pop(0) for plan in plans]
    return [builds.pop(), *builds, *(step for plan in plans for step in plan)]


def chosen_plan(
    seeds: range, config: Config | None, backend: str, *, directed: bool
) -> Iterator[Step]:
    """Without a ``config``, the directed programs run on ``tiny``."""
    if directed:
        yield Directed(config or PRESETS["tiny"], backend)
    yield from (seed_step(number, config, backend) for number in seeds)


def seed_step(number: int, config: Config | None, backend: str) -> Seed:
    """Without a ``config``, the seed chooses its own."""
    return Seed(number, config or config_of(number), backend)


def _steps_for(config: Config, numbers: range) -> list[Step]:
    seeds = [Seed(number, config, FAST_BACKEND) for number in numbers]
    if config.ub_bytes < LEAST_UB_BYTES:
        return [*seeds]
    is_narrow = max(config.width, config.bus_bytes) <= _NARROW_BYTES
    scenarios = find_scenarios(() if is_narrow else _KEY_SCENARIOS)
    return [
        *seeds[:_EARLY_SEEDS],
        *(Directed(config, FAST_BACKEND, group) for group in GROUPS),
        *(Scenario(each.test.name, config) for each in scenarios),
        *seeds[_EARLY_SEEDS:],
    ]
