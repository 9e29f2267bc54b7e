"""One step of message passing on a graph: each node adds its neighbours' features, then ReLU.

The features are float16. They are summed in float32, and rounded once at the end.
"""

import numpy as np

from veclane import ops
from veclane.kernel import Kernel
from veclane.sim import run

NODES, EDGES, FEATURES = 12, 40, 8

rng = np.random.default_rng(0)
features = rng.standard_normal((NODES, FEATURES)).astype(np.float16)
edge_index = rng.integers(NODES, size=(2, EDGES))
edge_weights = rng.random(EDGES, np.float32)

kernel = Kernel()
nodes, edges = kernel.gm(features), kernel.gm(edge_index)
messages, sums = ops.cast(kernel, nodes, np.float32), ops.cast(kernel, nodes, np.float32)
ops.aggregate(kernel, sums, edges[1], messages, edges[0], weights=kernel.gm(edge_weights))
updated = ops.cast(kernel, ops.elementwise(kernel, "max", sums, 0), np.float16)

if __name__ == "__main__":
    result = run(kernel)
    (sources, targets), expected = edge_index, features.astype(np.float32)
    np.add.at(expected, targets, edge_weights[:, None] * expected[sources])
    np.testing.assert_array_equal(result[updated], np.maximum(expected, 0).astype(np.float16))
    print(f"{EDGES} messages to {NODES} nodes in {result.cycles} cycles; equal to NumPy")
