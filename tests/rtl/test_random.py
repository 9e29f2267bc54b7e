"""Seeded random kernels. `run` compares all of both memories with the model."""

import pytest

from veclane.sim import Config, LaneFault
from veclane.tb.stimulus import random_kernel

MEMORIES = [
    {"latency": 1},
    {"latency": 7, "stall": 0.3},
    {"latency": 64},
    {"latency": 2, "stall": 0.8},
    {"latency": 300, "stall": 0.05},
]
UNUSUAL = {
    "least of everything": Config(
        width=8,
        bus_bytes=8,
        lanes=1,
        ub_bytes=1024,
        ub_banks=1,
        outstanding=1,
        cache_lines=2,
        address_bits=24,
        commands_in_flight=1,
    ),
    "bus wider than the datapath": Config(
        width=8,
        bus_bytes=64,
        lanes=2,
        ub_bytes=8192,
        ub_banks=2,
        outstanding=5,
        cache_lines=8,
        address_bits=63,
        commands_in_flight=8,
    ),
    "datapath wider than the bus": Config(
        width=64,
        bus_bytes=8,
        lanes=8,
        ub_bytes=4096,
        ub_banks=2,
        outstanding=24,
        cache_lines=0,
        address_bits=32,
    ),
}


def run_seed(lane, seed, **options):
    config = lane.config
    kernel = random_kernel(seed, ub_bytes=config.ub_bytes, arithmetic=config.arithmetic, **options)
    try:
        result = lane.run(kernel, seed=seed, **MEMORIES[seed % len(MEMORIES)])
    except Exception as error:
        error.add_note(f"seed {seed}")
        raise
    assert result.counters["commands"] >= options["commands"]


@pytest.mark.parametrize("seed", [0, 1])
def test_on_icarus(icarus_lane, seed):
    run_seed(icarus_lane, seed, commands=12)


@pytest.mark.slow
@pytest.mark.parametrize("name", UNUSUAL)
def test_on_unusual_configurations(make_lane, name):
    for seed in (10, 11, 13):
        run_seed(make_lane(UNUSUAL[name], "icarus"), seed, commands=20)


@pytest.mark.parametrize("first", [100, pytest.param(120, marks=pytest.mark.slow)])
def test_long_kernels(lane, first):
    for seed in range(first, first + 20):
        run_seed(lane, seed, commands=50)


def test_kernels_that_fault(lane):
    for seed in range(200, 230):
        with pytest.raises(LaneFault, match=r"GM_RANGE|INDEX_RANGE"):
            run_seed(lane, seed, commands=6, faults=True)
