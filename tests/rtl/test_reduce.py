"""Scatters with ``reduce``, against NumPy."""

import numpy as np
import pytest

from veclane.isa.config import combined_lines

from .lanes import WRITERS, put


@pytest.mark.parametrize(("reduce", "second"), [("add", 5.2), ("min", 1.1), ("max", 2.1)])
def test_the_reductions_of_onnx_scatter_elements(default, reduce, second):
    k = default.kernel(strict=True)
    data, updates = k.gm(np.float32([[1, 2, 3, 4, 5]])), k.ub(np.float32([[1.1, 2.1]]))
    k.scatter_ub_to_out(data, updates, k.ub([[1, 1]]), 5, 1, reduce=reduce)
    np.testing.assert_array_equal(default.run(k)[data], np.float32([[1, second, 3, 4, 5]]))


@pytest.mark.parametrize("memory", [{"latency": 1}, {"latency": 300, "stall": 0.5}], ids=str)
def test_a_sum_is_exact_when_lines_come_back_while_their_writes_are_in_flight(default, memory):
    """Three times as many lines as the combiner holds, in two commands that follow each other."""
    k, rng = default.kernel(), np.random.default_rng(0)
    per_line, lines = default.config.bus_bytes // 4, combined_lines(default.config)
    expected = rng.normal(size=3 * lines * per_line).astype("f4")
    table = k.gm(expected)
    for op in WRITERS:
        # Whatever the hash of a line's tag, some of these share a set.
        line = rng.integers(0, 3, 1500) * lines + rng.integers(0, 8, 1500)
        index = (line * per_line + rng.integers(0, per_line, 1500)).astype("i4")
        values = rng.normal(size=1500).astype("f4")
        put(k, op, table, index, values, table.size, reduce="add")
        np.add.at(expected, index, values)
    result = default.run(k, **memory)
    assert result[table].tobytes() == expected.tobytes()
    assert result.counters["write_misses"] > 10 * 3 * 8
