"""A gather of 8,192 random words, from a table of 1 MiB."""

import numpy as np

from veclane import ops
from veclane.kernel import Kernel

WORDS, COUNT = 262144, 8192

kernel = Kernel(ub_bytes=64 * 1024)
table = kernel.gm(np.zeros(WORDS, np.uint32))
ids = kernel.gm(np.random.default_rng(3).integers(WORDS, size=COUNT, dtype=np.uint32))
out = ops.take(kernel, table, ids)
