"""Recognising the loads that the loader can run."""

from typing import Any

from amaranth import Cat, Module, Value
from amaranth.utils import exact_log2

from veclane.isa.config import Config

from ..lib.logic import below, delayed


def is_direct(m: Module, config: Config, job: Any, loads_one_row: Value, elements: Value) -> Value:
    """Whether a job is one whole run that starts with a bus word and lies in its allocation.

    The answer comes three cycles after the inputs, which is sooner than the job's footprint.
    """
    rules = job.rules
    run_end = delayed(m, "run_end", job.base + delayed(m, "run_bytes", elements << rules.size))
    conditions = Cat(
        loads_one_row & job.contiguous,
        job.axes[0].active == elements,
        job.base[: exact_log2(config.bus_bytes)] == 0,
        ~below(job.base, rules.allocation_start),
        ~below(rules.allocation_end, run_end),
    )
    return delayed(m, "direct_conditions", conditions).all()
