"""The limit on how long a push waits. It is more cycles than Icarus has time for."""

from collections.abc import Sequence
from functools import partial

from veclane.isa.command import Axis, Command
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.program import FaultRecord
from veclane.isa.registers import PUSH_TIMEOUT, QUEUE_RECORDS
from veclane.isa.types import DType
from veclane.sim.design import Design
from veclane.sim.driver import RESET_MASK, Driver
from veclane.sim.errors import SimulationError
from veclane.sim.memory import Memory
from veclane.sim.simulator import simulate

from ..rules.cases import example, tile

#: More cycles than pushes take to fill the queue.
_MARGIN = PUSH_TIMEOUT // 8
#: The memory's latency, the round trips of a load, and the fault that a push behind it gives.
_CASES = (
    (PUSH_TIMEOUT - _MARGIN, 1, None),
    (PUSH_TIMEOUT + _MARGIN, 1, FaultRecord(Fault.ABORTED, 1, None)),
    (PUSH_TIMEOUT - _MARGIN, 2, None),
)


def check_push_timeout(design: Design, config: Config) -> None:
    """A push aborts the lane behind a bus that stands still, and not behind one that is slow."""
    for latency, round_trips, expected in _CASES:
        reads = (round_trips - 1) * config.outstanding + 1
        lines = Axis(size=reads, stride=config.bus_bytes, end=reads)
        load = tile(Opcode.LOAD, [lines], dtype=DType.UINT8, dst=0)
        commands = [load, example(Opcode.STORE, src0=0), *[RESET_MASK] * QUEUE_RECORDS]
        test, memory = partial(_push, commands), Memory(latency=latency)
        fault, _ = simulate(test, design, backend="verilator", config=config, memory=memory)
        if fault != expected:
            raise SimulationError(
                f"a push behind {round_trips} round trips of {latency} cycles "
                f"gave the fault {fault}, not {expected}"
            )


async def _push(commands: Sequence[Command], lane: Driver) -> FaultRecord | None:
    return await lane.run(commands, pushed=True)
