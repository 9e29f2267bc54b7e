"""What runs on the bench for one seed. Under Icarus, it is a cocotb test named after the seed."""

import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

from veclane.isa.program import TensorInfo
from veclane.isa.registers import IDENTITY
from veclane.sim.backends.job import Test
from veclane.sim.check import Expectation
from veclane.sim.driver import Driver
from veclane.sim.errors import SimulationError

from ..bench import Bench
from .host import Host


@dataclass
class Verdict:
    failure: str | None = None
    commands: int = 0
    """Those that the lane completed, and that were checked. One that ran again counts once."""
    counters: Counter[str] = field(default_factory=Counter)
    fault: str | None = None
    """The fault that the lane rightly raised."""
    output: str = ""
    """What the design printed."""
    logs: dict[str, str] = field(default_factory=dict)

    @property
    def cycles(self) -> int:
        return self.counters["cycles"]


def seed_test(expected: Sequence[Expectation], *, host: Host) -> Test[Verdict]:
    """The test that runs each expectation's program, and fails at the first difference."""
    packed = []
    for each in expected:
        tensors = cast(Any, _PickledTensors(each.program.tensors))
        packed.append(replace(each, program=replace(each.program, tensors=tensors)))
    return partial(_check, packed, host)


async def _check(expected: Sequence[Expectation], host: Host, lane: Driver) -> Verdict:
    bench, verdict = Bench(lane), Verdict()
    if host.mode:
        await lane.set_mode(host.mode)
    if host.attributes is not None:
        await lane.write("AXI_ATTRIBUTES", host.attributes)
    for expectation in expected:
        context = "after a fault, " if verdict.fault else ""
        ring = host.fetched and lane.ring_for(expectation.program, host.ring_bytes)
        outcome = await bench.run_program(
            expectation, pushed=host.pushed, fetched=ring, context=context
        )
        verdict.commands = outcome.counters["commands"]
        verdict.counters.update(outcome.counters)
        verdict.fault = outcome.fault.cause.name if outcome.fault else verdict.fault
    sound = expected[-1]
    if host.abort_after is not None:
        await bench.abort_program(sound.program, host.abort_after, fetched=host.fetched)
        await bench.run_program(sound, fetched=host.fetched, context="after an abort, ")
    if host.failed_fetch is not None and sound.program.commands:
        await bench.fail_fetch(sound.program, host.failed_fetch)
        await bench.run_program(sound, fetched=True, context="after a failed fetch, ")
    if (identity := await lane.read("ID")) != IDENTITY:
        raise SimulationError(f"the ID register holds {identity:#x}, not {IDENTITY:#x}")
    return verdict


class _PickledTensors:
    """Only a mismatch needs them, and to unpickle a bfloat16 takes a simulator most of a second."""

    def __init__(self, tensors: Sequence[TensorInfo]) -> None:
        self._pickled = pickle.dumps(tensors)

    def __iter__(self) -> Iterator[TensorInfo]:
        return iter(pickle.loads(self._pickled))
