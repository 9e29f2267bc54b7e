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


def test_the_arithmetic_ops_in_several_tiles_each():
    rng = np.random.default_rng(4)
    table, weights = rng.standard_normal((50, 3)).astype(np.float16), rng.random(200, np.float32)
    rows, columns = rng.integers(-1, 9, 200), rng.integers(0, 51, 200, np.uint8)
    k = Kernel(ub_bytes=8192)
    out, wide = k.gm(np.zeros((9, 3), np.float32)), ops.cast(k, k.gm(table), np.float32)
    row_index, factors = k.gm(rows), k.gm(weights)

    ops.aggregate(k, out, row_index, wide, k.gm(columns), weights=factors, drop=True)
    ops.index_copy(k, out[:, 0], row_index, factors, reduce="add")
    ops.put_along_axis(k, out, row_index.reshape((-1, 1)), 0.5, 0, reduce="max")
    scaled = ops.elementwise(k, "mul", out, out[:, :1])
    packed, count = ops.compress(k, factors, ops.compare(k, row_index, 4, "LT"))
    result = run(k, backend="verilator", memory=Memory(latency=20, stall=0.1))

    sums, real = np.zeros((9, 3), np.float32), (rows >= 0) & (columns < 50)
    np.add.at(sums, rows[real], weights[real, None] * table[columns[real]])
    np.add.at(sums[:, 0], rows, weights)
    np.maximum.at(sums, rows, 0.5)
    assert_same_bits(result[scaled], sums * sums[:, :1])
    assert_same_bits(result[packed][: result[count][0]], weights[rows < 4])
