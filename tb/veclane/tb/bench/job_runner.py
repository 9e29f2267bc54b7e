"""The cocotb test in which `run`, and each seed of `regress`, drive the bench under Icarus."""

import pickle
import traceback
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from veclane.io.atomic import atomic_write
from veclane.sim.backends.job import JOB_FILE, VALUE_FILE, Job
from veclane.sim.errors import SimulationError

from .bench import Bench
from .settings import Settings

job: Job[object] = pickle.loads(Path(JOB_FILE).read_bytes())


@cocotb.test(name=job.name)
async def run_job(dut: Any) -> None:
    try:
        bench = await Bench.start(dut, job.memory, settings=Settings(job.config, job.backdoor))
        _hand_back(await job.test(bench.lane))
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
