"""Running the scenarios on a Verilog file, under Icarus and the bus monitor."""

import pkgutil
from collections.abc import Sequence
from pathlib import Path

from veclane.isa.config import Config
from veclane.sim import icarus
from veclane.sim.design import Design

from ..modules import import_own
from . import scenarios
from .settings import Settings

#: The hand-made commands need this much buffer.
LEAST_UB_BYTES = 8192


def find_scenarios(modules: Sequence[str] = ()) -> dict[str, str]:
    """The module of each scenario, by name: the bench's own, and those of ``modules``."""
    own = pkgutil.iter_modules(scenarios.__path__, f"{scenarios.__name__}.")
    imported = map(import_own, (*(found.name for found in own), *modules))
    return {name: each.__name__ for each in imported for name in scenarios.NAMES[each.__name__]}


def run_scenarios(
    verilog: Path,
    config: Config,
    names: Sequence[str] = (),
    *,
    backdoor: bool = True,
    plusargs: Sequence[str] = (),
    full: bool = False,
    waves: Path | None = None,
    modules: Sequence[str] = (),
) -> None:
    """Run the named scenarios, or all, in one simulation. The first failure ends it.

    Raises `SimulationError`, which is a `BusViolation` if the monitor found the failure.
    Without the ``backdoor``, only the design's ports are used.
    """
    known = find_scenarios(modules)
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"unknown scenario {unknown[0]!r}: choose from {', '.join(known)}")
    if config.ub_bytes < LEAST_UB_BYTES:
        raise ValueError(f"the scenarios need ub_bytes of {LEAST_UB_BYTES}, not {config.ub_bytes}")
    names = names or list(known)
    settings = {
        **Settings(config, backdoor, full).environment(),
        "COCOTB_TEST_FILTER": rf"\.({'|'.join(names)})$",
        "COCOTB_MAX_FAILURES": "1",
    }
    design = Design(verilog, plusargs=tuple(plusargs)).monitored(config)
    chosen = ",".join(dict.fromkeys(known[name] for name in names))
    icarus.run_tests(chosen, design, settings=settings, waves=waves)
