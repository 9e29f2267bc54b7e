import numpy as np
import pytest

from veclane.sim import Memory


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"latency": -1}, ValueError, "latency must be from 0"),
        ({"latency": 6.5}, TypeError, "latency must be an integer, not 6.5"),
        ({"latency": True}, TypeError, "latency must be an integer"),
        ({"stall": 1}, ValueError, "below 1, not 1"),
        ({"stall": -0.1}, ValueError, "at least 0"),
        ({"stall": float("nan")}, ValueError, "not nan"),
        ({"stall": "0.5"}, TypeError, "stall must be a number"),
        ({"seed": 1 << 64}, ValueError, r"seed must be from 0 to 2\^64 - 1"),
        ({"clock_mhz": 0}, ValueError, "clock_mhz must be from 1 to 100,000, not 0"),
        ({"clock_mhz": float("nan")}, ValueError, "clock_mhz must be from 1"),
        ({"clock_mhz": "800"}, TypeError, "clock_mhz must be a number"),
        ({"dram": 4}, TypeError, "dram must be a name or a path"),
        ({"dram": "ddr5"}, ValueError, "one of ddr3-1600, ddr4-3200, hbm2, .* no file 'ddr5'"),
        ({"seed": None}, TypeError, "seed must be an integer"),
    ],
)
def test_a_bad_field_is_named(fields, error, message):
    with pytest.raises(error, match=message):
        Memory(**fields)


def test_numpy_numbers_become_plain_ones():
    memory = Memory(np.uint8(200), np.float32(0.5), np.int64(3), None, np.float32(500))
    assert repr(memory) == "Memory(latency=200, stall=0.5, seed=3, dram=None, clock_mhz=500)"
