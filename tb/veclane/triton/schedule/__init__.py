"""From the steps of a grid's programs to one stream of commands."""

from collections.abc import Iterable

from veclane.isa.types import DType
from veclane.launch import CommandStream

from .allocate import Allocator
from .batch import batch
from .order import Scheduler
from .split import split
from .steps import Program, Step
from .trim import trim
from .widen import widen


def schedule(programs: Iterable[Program], stream: CommandStream) -> int:
    """Write the programs into the stream, and return a rough estimate of their cycles."""
    config = stream.device.config
    allocator = Allocator(stream.ub_bytes)
    scheduler = Scheduler(config, stream.device.memory.latency)
    batches = map(widen, batch(map(trim, programs), stream.ub_bytes))
    steps = (step for each in batches for step in split(allocator.place(each), config))
    for step in scheduler.order(steps):
        if isinstance(step, Step):
            stream.emit(step.command, step.origin)
        else:
            load = stream.load_ub_scalar if step.in_ub else stream.load_gm_scalar
            load(step.address, DType.of(step.value.dtype), step.origin, step.value)
    return scheduler.cycles
