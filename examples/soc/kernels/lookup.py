"""An embedding look-up: 2,048 rows of 64 bytes, from a table of 1 MiB."""

import numpy as np

from veclane import ops
from veclane.kernel import Kernel

ROWS, FEATURES, COUNT = 16384, 16, 2048

kernel = Kernel(ub_bytes=64 * 1024)
table = kernel.gm(np.zeros((ROWS, FEATURES), np.uint32))
ids = kernel.gm(np.random.default_rng(1).integers(ROWS, size=COUNT, dtype=np.uint32))
out = ops.take(kernel, table, ids)
