"""Write one decoding step's keys and values into a paged KV cache, as an LLM server does."""

import numpy as np

from veclane.kernel import Kernel
from veclane.sim import run

PAGES, PAGE_TOKENS, HEADS, HEAD_SIZE = 32, 16, 2, 64
SEQUENCES, SLOTS = 8, PAGES * PAGE_TOKENS

rng = np.random.default_rng(0)
# Both the keys and the values: the cache before the step, and each sequence's new token.
before = rng.standard_normal((2, PAGES, PAGE_TOKENS, HEADS, HEAD_SIZE)).astype(np.float16)
new = rng.standard_normal((2, SEQUENCES, HEADS, HEAD_SIZE)).astype(np.float16)

# The scheduler gives each sequence its pages, and so each new token its slot.
page_table = rng.permutation(PAGES).reshape(SEQUENCES, -1)
positions = rng.integers(page_table.shape[1] * PAGE_TOKENS, size=SEQUENCES)
pages, offsets = page_table[np.arange(SEQUENCES), positions // PAGE_TOKENS], positions % PAGE_TOKENS
running = np.arange(SEQUENCES) != 5
slot_mapping = np.where(running, pages * PAGE_TOKENS + offsets, -1)

kernel = Kernel()
cache = kernel.gm(before)
slots = kernel.load(kernel.gm(slot_mapping))
step = kernel.load(kernel.gm(new))
# One command writes the keys and the values. A finished sequence's -1 writes nothing.
kernel.index_put(
    cache.reshape((2, SLOTS, HEADS, HEAD_SIZE)), slots, step, dim=1, index_boundary=SLOTS
)

if __name__ == "__main__":
    result = run(kernel)
    expected = before.copy()
    expected[:, pages[running], offsets[running]] = new[:, running]
    np.testing.assert_array_equal(result[cache], expected)
    print(f"{running.sum()} tokens cached in {result.cycles} cycles; equal to NumPy")
