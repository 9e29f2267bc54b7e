"""Send each token to the expert that a router chose for it, in a mixture-of-experts layer.

An expert takes at most CAPACITY tokens, in order. The rest are dropped, and spare rows are zeros.
"""

import numpy as np

from veclane.kernel import Kernel
from veclane.sim import run

TOKENS, FEATURES, EXPERTS, CAPACITY = 64, 32, 4, 16

rng = np.random.default_rng(0)
activations = rng.standard_normal((TOKENS, FEATURES)).astype(np.float16)
routes = rng.integers(EXPERTS, size=TOKENS, dtype=np.int32)

kernel = Kernel()
tokens = kernel.gm(activations)
inboxes = kernel.gm(np.zeros((EXPERTS, CAPACITY, FEATURES), np.float16))
chosen = kernel.load(kernel.gm(routes))
numbers = kernel.ub(np.arange(TOKENS, dtype=np.int32))
demands = []
for expert in range(EXPERTS):
    is_mine = kernel.compares(chosen, expert, "EQ")
    mine, demand = kernel.compress(numbers, is_mine, fill=-1)
    rows = kernel.index_select(tokens, mine[:CAPACITY], dim=0, index_boundary=TOKENS)
    kernel.store(inboxes[expert], rows)
    demands.append(demand)

if __name__ == "__main__":
    result = run(kernel)
    expected = np.zeros(inboxes.shape, np.float16)
    for expert in range(EXPERTS):
        accepted = activations[routes == expert][:CAPACITY]
        expected[expert, : len(accepted)] = accepted
    counts = [int(result[demand][0]) for demand in demands]
    np.testing.assert_array_equal(result[inboxes], expected)
    np.testing.assert_array_equal(counts, np.bincount(routes))
    print(f"Tokens for each expert: {counts}, in {result.cycles} cycles; equal to NumPy")
