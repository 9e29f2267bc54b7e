"""``bins[ids] += values``, for 8,192 random ids among as many bins."""

import numpy as np

from veclane import ops
from veclane.kernel import Kernel

BINS, COUNT = 8192, 8192

kernel = Kernel(ub_bytes=64 * 1024)
bins = kernel.gm(np.zeros(BINS, np.uint32))
ids = kernel.gm(np.random.default_rng(2).integers(BINS, size=COUNT, dtype=np.uint32))
values = kernel.gm(np.ones(COUNT, np.uint32))
ops.index_copy(kernel, bins, ids, values, reduce="add")
