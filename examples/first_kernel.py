"""Gather from a table in GM, with an index that is out of bounds."""

import numpy as np

from veclane.kernel import Kernel
from veclane.sim import Config, Memory, run

numbers = np.arange(1, 9, dtype=np.float32).reshape(4, 2)
rows = np.array([[0, 1], [2, 9]])

kernel = Kernel()
table = kernel.gm(numbers)
index = kernel.ub(rows)
picked = kernel.gather_out_to_ub(table, index, index_boundary=4, dim=0, other=-1.0)

if __name__ == "__main__":
    result = run(kernel, config=Config.preset("default"), memory=Memory(latency=64))
    expected = np.where(rows < 4, np.take_along_axis(numbers, rows.clip(max=3), axis=0), -1)
    np.testing.assert_array_equal(result[picked], expected)
    print(result[picked])
    print(f"{result.cycles} cycles; equal to NumPy")
