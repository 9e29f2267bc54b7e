"""A Triton kernel: the weighted sum of each sentence's embeddings. -1 pads a sentence."""

import numpy as np

import veclane.triton as triton
import veclane.triton.language as tl


@triton.jit
def embedding_bag(table, tokens, weights, out, features, WORDS: tl.constexpr, BLOCK: tl.constexpr):
    sentence = tl.program_id(0)
    words = sentence * WORDS + tl.arange(0, WORDS)
    columns = tl.arange(0, BLOCK)
    ids = tl.load(tokens + words)
    wanted = (ids[:, None] >= 0) & (columns[None, :] < features)
    rows = tl.load(table + ids[:, None] * features + columns[None, :], mask=wanted, other=0)
    total = tl.sum(rows * tl.load(weights + words)[:, None], axis=0)
    tl.store(out + sentence * features + columns, total, mask=columns < features)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    table = rng.standard_normal((1000, 24), np.float32)
    tokens = rng.integers(len(table), size=(3, 8), dtype=np.int32)
    tokens[1, 5:] = -1
    weights = rng.random(tokens.shape, np.float32)
    out = np.empty((len(tokens), 24), np.float32)

    with triton.device() as lane:
        embedding_bag[(len(tokens),)](table, tokens, weights, out, 24, WORDS=8, BLOCK=32)

    expected = np.einsum("sw,swf->sf", weights * (tokens >= 0), table[tokens])
    np.testing.assert_allclose(out, expected, atol=1e-5)
    print(f"{len(tokens)} sentences in {lane.launches[0].cycles} cycles; equal to NumPy")
