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
        ({"seed": None}, TypeError, "seed must be an integer"),
    ],
)
def test_a_bad_field_is_named(fields, error, message):
    with pytest.raises(error, match=message):
        Memory(**fields)


def test_numpy_numbers_become_plain_ones():
    memory = Memory(np.uint8(200), np.float32(0.5), np.int64(3))
    assert repr(memory) == "Memory(latency=200, stall=0.5, seed=3)"
