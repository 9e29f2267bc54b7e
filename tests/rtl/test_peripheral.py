"""The ring, the abort and the limit on a push's wait, over more cycles than Icarus has time for."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from veclane.isa.ops import Opcode
from veclane.isa.program import BusError
from veclane.isa.registers import MAX_RING_BYTES, Mode, Status
from veclane.isa.sparse import SparseMemory
from veclane.kernel import Kernel
from veclane.sim import Config, Memory
from veclane.sim.design import Design
from veclane.sim.ring import Ring
from veclane.sim.simulator import simulate
from veclane.tb.bench.kernels import bus_kernel
from veclane.tb.bench.push_timeout import check_push_timeout
from veclane.tb.regress.host import Host
from veclane.tb.regress.random_test import RandomTest
from veclane.tb.regress.runner import run_test
from veclane.tb.rules.cases import example

TINY = Config.preset("tiny")
OPS = ["load", "gather_out_to_ub", "store", "scatter_ub_to_out"]


def test_a_push_behind_a_dead_bus_aborts_the_lane():
    check_push_timeout(Design.of(TINY, None), TINY)


@pytest.mark.parametrize(
    "host",
    [
        Host(fetched=True, mode=Mode.DONE_IRQ, attributes=0x13FB, abort_after=150),
        Host(abort_after=1, failed_fetch=30),
        Host(pushed=True, mode=Mode.NO_WAIT | Mode.DONE_IRQ),
    ],
)
def test_each_way_to_drive_the_lane(host):
    test = RandomTest(TINY, bus_kernel(TINY, OPS), Memory(latency=9, stall=0.3), host)
    verdict = run_test(test, Design.of(TINY, None), "verilator")
    assert not verdict.failure
    assert verdict.commands == len(test.program().commands)


@pytest.mark.slow
@pytest.mark.parametrize(("cache_lines", "max_burst"), [(0, 1), (4, 2)])
def test_bursts_are_capped(cache_lines, max_burst):
    """The monitor refuses a longer one. A lane with a cache loads by another path."""
    config = replace(TINY, cache_lines=cache_lines, max_burst=max_burst)
    kernel = Kernel()
    values = np.arange(100, dtype=np.int32)
    kernel.store(kernel.gm(values * 0), kernel.load(kernel.gm(values)))
    test = RandomTest(config, kernel, Memory(latency=3))
    assert not run_test(test, Design.of(config, None), "icarus").failure


def test_a_ring_is_refilled_while_a_dram_has_requests():
    kernel = bus_kernel(TINY, ["load", "store"] * 12)
    test = RandomTest(TINY, kernel, Memory(dram="ddr3-1600"), Host(fetched=True))
    assert not run_test(test, Design.of(TINY, None), "verilator").failure


async def fetch_three_times(data, lane):
    ring, gm, seen = Ring(5 * MAX_RING_BYTES, MAX_RING_BYTES), SparseMemory(), []
    for register, value in ring.settings().items():
        await lane.write(register, value)
    for _ in range(3):
        ring.put(gm, data)
        lane.buses.load_gm(gm, BusError())
        await lane.write("RING_TAIL", ring.tail)
        for _ in range(100):
            if await lane.read("STATUS") & Status.BUSY:
                await lane.buses.advance(10_000, 1000)
        seen.append([await lane.read(name) for name in ("STATUS", "RING_HEAD", "COUNT_COMMANDS")])
    return seen


@pytest.mark.slow
def test_the_largest_ring_wraps_and_so_do_its_counts():
    """A command of 96 bytes is malformed if any bit of a fetch's address is wrong."""
    test = partial(fetch_three_times, example(Opcode.LOAD, (0,)).encode() * 8192)
    seen, _ = simulate(
        test, Design.of(TINY, None), backend="verilator", config=TINY, memory=Memory(latency=1)
    )
    assert seen == [[0, 0xC0000, 8192], [0, 0x180000, 16384], [0, 0x40000, 24576]]
