import pickle

import numpy as np
import pytest

from veclane.kernel import Kernel
from veclane.sim import run

TABLE = np.arange(64, dtype=np.float32).reshape(8, 8)


def loading_kernel():
    k = Kernel()
    table = k.gm(TABLE)
    return k, table, k.load(table)


def test_views_are_read_too_and_arrays_are_the_callers_own():
    k, table, tile = loading_kernel()
    result = run(k, backend="model")
    assert (result.cycles, result.counters) == (None, {})
    result[tile][:] = 0
    np.testing.assert_array_equal(result[table[::-2, 3]], TABLE[::-2, 3])
    np.testing.assert_array_equal(result[tile[2:].view(np.uint16)], TABLE[2:].view(np.uint16))


def test_only_tensors_that_were_run_can_be_read():
    k, _, tile = loading_kernel()
    result = run(k, backend="model")
    with pytest.raises(ValueError, match="belongs to another kernel"):
        result[loading_kernel()[2]]
    for late in (k.gm(TABLE), k.ub(TABLE)):
        with pytest.raises(ValueError, match="made after the kernel was run"):
            result[late]
    with pytest.raises(TypeError, match="indexed by a tensor, not by UbElement"):
        result[tile[0, 0]]


def test_a_result_from_another_process_takes_this_ones_tensors():
    k, _, tile = loading_kernel()
    result = pickle.loads(pickle.dumps(run(k, backend="model")))
    np.testing.assert_array_equal(result[tile], TABLE)
    with pytest.raises(ValueError, match="belongs to another kernel"):
        result[Kernel().gm(TABLE)]
