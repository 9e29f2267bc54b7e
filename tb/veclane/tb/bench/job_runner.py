"""The cocotb test in which `run`, and each seed of `regress`, drive the bench under Icarus."""

import pickle
import traceback
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from veclane.io.atomic import atomic_write
from veclane.isa.config import Config
from veclane.sim import harness
from veclane.sim.backends.job import JOB_FILE, VALUE_FILE, Job
from veclane.sim.errors import SimulationError

from .backdoor import BufferBackdoor
from .lane import power_on

job: Job[object] = pickle.loads(Path(JOB_FILE).read_bytes())


@cocotb.test(name=job.name)
async def run_job(dut: Any) -> None:
    try:
        await power_on(dut)
        _hand_back(await job.run(_CocotbLink(dut)))
    except Exception as error:
        if not isinstance(error, SimulationError):
            error.add_note(f"In the simulator:\n{traceback.format_exc()}")
        _hand_back(error)
        raise
    finally:
        # The watchers, and the waves, have yet to see the end of the last edge.
        await Timer(1, "step")


def _hand_back(value: object) -> None:
    with atomic_write(VALUE_FILE) as file:
        pickle.dump(value, file)


class _CocotbLink:
    """The harness's `Link`. Python sleeps while the harness runs."""

    def __init__(self, dut: Any) -> None:
        self._dut, self._harness = dut, cocotb.tops[harness.MODULE]
        self.folder = Path.cwd()

    def poke(self, **values: int) -> None:
        for name, value in values.items():
            self._harness[name].value = value

    def peek(self, *names: str) -> list[int]:
        return [int(self._harness[name].value) for name in names]

    async def run(self) -> None:
        await self._harness.done.value_change

    def load_gm(self) -> None:
        self.poke(has_new_gm=1)

    def save_gm(self) -> None:
        """Under Icarus, every write goes straight to the file."""

    def backdoor(self, config: Config) -> BufferBackdoor | None:
        return BufferBackdoor.find(self._dut, config)
