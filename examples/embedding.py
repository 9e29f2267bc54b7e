"""Look up the embeddings of a batch of sentences, which are padded with -1 to one length."""

import numpy as np

from veclane.kernel import Kernel
from veclane.sim import run

VOCABULARY, FEATURES, PADDING = 1000, 64, -1

rng = np.random.default_rng(0)
embeddings = rng.standard_normal((VOCABULARY, FEATURES)).astype(np.float16)
lengths = np.array([16, 5, 11, 1])
tokens = rng.integers(VOCABULARY, size=(len(lengths), 16), dtype=np.int32)
tokens[np.arange(16) >= lengths[:, None]] = PADDING

kernel = Kernel()
table = kernel.gm(embeddings)
output = kernel.gm(np.zeros((tokens.size, FEATURES), np.float16))
ids = kernel.load(kernel.gm(tokens.ravel()))
# Padding is out of bounds, so its rows are zeros and cost no access to memory.
rows = kernel.index_select(table, ids, dim=0, index_boundary=VOCABULARY, other=0)
kernel.store(output, rows)

if __name__ == "__main__":
    result = run(kernel)
    expected = np.where(tokens[..., None] == PADDING, 0, embeddings[tokens])
    np.testing.assert_array_equal(result[output].reshape(expected.shape), expected)
    print(f"{lengths.sum()} tokens of {tokens.size} in {result.cycles} cycles; equal to NumPy")
