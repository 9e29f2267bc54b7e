import numpy as np

from veclane import ops
from veclane.kernel import Kernel
from veclane.sim import Config, Memory, run

from .cases import assert_same_bits


def test_all_six_ops_in_several_tiles_each():
    rng = np.random.default_rng(3)
    a = rng.standard_normal((9, 7)).astype(np.float32)
    rows, columns = np.array([8, -9, 3, 3, -1], np.int8), rng.integers(-7, 7, (5, 3))
    k = Kernel(ub_bytes=2048)
    table, row_index, column_index = k.gm(a), k.gm(rows), k.gm(columns)

    taken = ops.take(k, table, row_index)
    picked = ops.take_along_axis(k, taken, column_index, 1)
    positive = ops.where(k, ops.compare(k, picked, 0, "GT"), picked, -0.0)
    ops.put_along_axis(k, taken, column_index, positive[::-1], -1)
    ops.index_copy(k, table, row_index, taken)
    ops.index_copy(k, table, row_index[2:3], 5, axis=1)
    result = run(k, config=Config.preset("tiny"), memory=Memory(latency=8, stall=0.1))

    expected = a[rows]
    values = np.take_along_axis(expected, columns, 1)
    np.put_along_axis(expected, columns, np.where(values > 0, values, -0.0)[::-1], -1)
    a[rows] = expected
    a[:, 3] = 5
    assert_same_bits(result[table], a)
