"""Keep the detections whose score passes a threshold: compare, compress, then gather."""

import numpy as np

from veclane.kernel import Kernel
from veclane.sim import run

DETECTIONS, THRESHOLD = 1024, 0.9

rng = np.random.default_rng(0)
scores = rng.random(DETECTIONS, np.float32)
depths = rng.uniform(1, 100, DETECTIONS).astype(np.float32)

kernel = Kernel()
passes = kernel.compares(kernel.load(kernel.gm(scores)), THRESHOLD, "GT")
numbers = kernel.ub(np.arange(DETECTIONS, dtype=np.int32))
# The count stays in the lane: the unused tail is -1, which the gather skips.
survivors, count = kernel.compress(numbers, passes, fill=-1)
kept = kernel.gather_out_to_ub(kernel.gm(depths), survivors, index_boundary=DETECTIONS, dim=0)

if __name__ == "__main__":
    result = run(kernel)
    [found] = result[count]
    np.testing.assert_array_equal(result[kept][:found], depths[scores > THRESHOLD])
    print(f"{found} of {DETECTIONS} kept in {result.cycles} cycles; equal to NumPy")
