"""Train an embedding bag for one step: weighted sums of rows, their gradient, and the update.

The bags are padded with -1 to one length. Every sum is in order, so each run gives the same bits.
"""

import numpy as np

from veclane import ops
from veclane.kernel import Kernel
from veclane.sim import run

VOCABULARY, FEATURES, BAG_SIZE, PADDING, LEARNING_RATE = 12, 8, 5, -1, 0.1

rng = np.random.default_rng(0)
lengths = np.array([5, 2, 0, 4])
embeddings = rng.standard_normal((VOCABULARY, FEATURES), np.float32)
targets = rng.standard_normal((len(lengths), FEATURES), np.float32)
importance = rng.random((len(lengths), BAG_SIZE), np.float32)
tokens = rng.integers(VOCABULARY, size=importance.shape, dtype=np.int32)
tokens[np.arange(BAG_SIZE) >= lengths[:, None]] = PADDING

kernel = Kernel()
table, ids, weights = kernel.gm(embeddings), kernel.gm(tokens), kernel.gm(importance)
bags = kernel.gm(np.arange(len(lengths), dtype=np.int32)[:, None])
pooled, gradient = kernel.gm(np.zeros_like(targets)), kernel.gm(np.zeros_like(embeddings))

ops.aggregate(kernel, pooled, bags, table, ids, weights=weights, drop=True)
# The loss is half of the squared error. Going backwards, the two lists of indices change places.
error = ops.elementwise(kernel, "sub", pooled, kernel.gm(targets))
ops.aggregate(kernel, gradient, ids, error, bags, weights=weights, drop=True)
step = ops.elementwise(kernel, "mul", gradient, LEARNING_RATE)
trained = ops.elementwise(kernel, "sub", table, step)

if __name__ == "__main__":
    result = run(kernel)
    bag, place = np.nonzero(tokens != PADDING)
    token, weight = tokens[bag, place], importance[bag, place, None]
    sums, slopes = np.zeros_like(targets), np.zeros_like(embeddings)
    np.add.at(sums, bag, weight * embeddings[token])
    np.add.at(slopes, token, weight * (sums - targets)[bag])
    np.testing.assert_array_equal(result[pooled], sums)
    np.testing.assert_array_equal(result[gradient], slopes)
    np.testing.assert_array_equal(result[trained], embeddings - slopes * LEARNING_RATE)
    print(f"{len(token)} tokens in {len(lengths)} bags, in {result.cycles} cycles; equal to NumPy")
