"""Running the directed programs, and checking them against the golden model."""

from veclane.isa.config import Config
from veclane.sim.design import Design

from ..bench.directed import check_programs
from .database import Coverage
from .programs import programs

MIN_UB_BYTES = 8192


def run_directed(design: Design, *, backend: str, config: Config) -> Coverage:
    """Run every directed program in one simulation. Raises `SimulationError` if one goes wrong."""
    if config.ub_bytes < MIN_UB_BYTES:
        raise ValueError(
            f"the directed programs need ub_bytes={MIN_UB_BYTES}, not {config.ub_bytes}"
        )
    logs = check_programs(design, programs, backend=backend, config=config)
    return Coverage.of(logs, config, design.verilog)
