"""The performance counters add up, and agree with what the bench saw at the ports."""

import numpy as np
import pytest

from veclane.isa.registers import CYCLE_CLASSES
from veclane.kernel import lower
from veclane.tb.stimulus import random_kernel

from .lanes import put, take

TABLE = np.arange(1, 2**16 + 1, dtype=np.uint32)
RANDOM = np.random.default_rng(0).integers(0, TABLE.size, 1000, np.int32)
STREAMS = {
    "random": RANDOM,
    "one element": np.full(1000, 5, np.int32),
    "consecutive": np.arange(1000, dtype=np.int32),
    "half out of bounds": RANDOM - TABLE.size // 2,
}


def gather(lane, index, **memory):
    k = lane.kernel()
    take(k, "gather_out_to_ub", k.gm(TABLE), index, TABLE.size)
    return lane.run(k, **memory).counters


def test_counters_agree_with_each_other_and_with_the_ports(lane):
    for seed in range(8):
        program = lower(random_kernel(seed, ub_bytes=lane.config.ub_bytes, commands=20))
        outcome = lane.run_program(program, latency=30, stall=seed % 3 / 4, seed=seed)
        counters, observed = outcome.counters, outcome.observed
        assert sum(counters[name] for name in CYCLE_CLASSES) == counters["cycles"]
        assert counters["commands"] == len(program.commands)
        assert counters["read_beats"] == observed["read_beats"]
        assert counters["write_beats"] == observed["write_beats"]
        assert counters["cycles"] >= observed["cycles"]


def test_cycles_end_with_the_last_write_response(lane):
    k = lane.kernel()
    k.store(k.gm(TABLE[:512]), k.ub(TABLE[512:1024]))
    quick, slow = (lane.run_program(lower(k), latency=latency) for latency in (10, 90))
    assert slow.cycles - quick.cycles == 80
    assert 0 <= slow.cycles - slow.observed["cycles"] <= 8
    assert slow.counters["write_beats"] == 2048 // lane.config.bus_bytes


@pytest.mark.parametrize("stream", STREAMS)
def test_each_element_is_a_hit_or_a_miss(lane, stream):
    index = STREAMS[stream]
    k = lane.kernel()
    take(k, "gather_out_to_ub", k.gm(TABLE), index, TABLE.size)
    put(k, "scatter_ub_to_out", k.gm(TABLE), index, TABLE[:1000], TABLE.size)
    counters = lane.run(k).counters

    inside = index[index >= 0]
    lines = np.unique(inside * TABLE.itemsize // lane.config.bus_bytes).size
    for side in "read", "write":
        assert counters[f"{side}_hits"] + counters[f"{side}_misses"] == inside.size
        assert counters[f"{side}_misses"] == counters[f"{side}_beats"] >= lines
        if lane.config.cache_lines and stream in ("one element", "consecutive"):
            assert counters[f"{side}_misses"] == lines


def test_a_slow_memory_shows_as_stall_memory(lane):
    quick, slow = (gather(lane, RANDOM[:8], latency=latency) for latency in (20, 520))
    assert slow["stall_memory"] - quick["stall_memory"] == slow["cycles"] - quick["cycles"] == 500


def test_too_few_requests_in_flight_show_as_stall_queue(lane):
    assert gather(lane, RANDOM, latency=8)["stall_queue"] == 0
    starved = gather(lane, RANDOM, latency=2000)
    assert starved["stall_queue"] > starved["cycles"] / 2


def test_a_dependence_shows_as_stall_hazard(lane):
    def hazard_cycles(*, chained):
        k = lane.kernel()
        # Long enough that an op is still running when the next one has been decoded.
        values = np.ones(16 * lane.config.width, np.float32)
        data, bits = k.ub(values), k.ub(np.full(values.size // 8, 0x55, np.uint8))
        for _ in range(8):
            result = k.select_bits(data, 0, bits)
            data = result if chained else data
        k.store(k.gm(values), data)
        return lane.run(k).counters["stall_hazard"]

    assert hazard_cycles(chained=False) == 0 < hazard_cycles(chained=True)
