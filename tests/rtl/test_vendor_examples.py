"""The worked examples of the vendor's pages, under the strict rules."""

import numpy as np

from veclane.kernel import RepeatParams

from .lanes import packed

SELECT_DATA = """
    -84.6 -24.38 30.97 -30.25 22.28 -92.56 90.44 -58.72 -86.56 5.74 6.754 -86.3 -96.7 -37.38
    -81.9 46.9 -99.4 94.2 -41.78 -60.3 -14.43 78.6 8.93 -65.2 79.94 -46.88 4.516 20.03 -25.56
    24.73 0.3223 21.98 -87.4 -93.9 46.22 -69.9 90.8 -24.17 -96.2 -91 90.44 9.766 68.25 -57.78
    -75.44 -8.86 -91.56 21.6 76 82.1 -78 -23.75 92 -66.44 75 94.9 2.62 -90.9 15.945 38.16 50.84
    96.94 -59.38 44.22
"""
SELECT_MASK = "0100110110010101 1000111110101111 0010101010101110 1010101110001011"
SELECT_RESULT = """
    -84.6 35.6 30.97 -30.25 35.6 35.6 90.44 35.6 35.6 5.74 6.754 35.6 -96.7 35.6 -81.9 35.6
    35.6 94.2 -41.78 -60.3 35.6 35.6 35.6 35.6 35.6 -46.88 35.6 20.03 35.6 35.6 35.6 35.6
    -87.4 -93.9 35.6 -69.9 35.6 -24.17 35.6 -91 35.6 9.766 35.6 -57.78 35.6 35.6 35.6 21.6
    35.6 82.1 35.6 -23.75 35.6 -66.44 35.6 35.6 35.6 -90.9 15.945 38.16 35.6 96.94 35.6 35.6
"""


def halves(text):
    return np.array(text.split(), float).astype(np.float16).reshape(2, 32)


def gather(k):
    src = k.gm(np.array([[1, 2], [3, 4], [5, 6], [7, 8]], np.float32))
    out = k.gm(np.zeros((2, 2), np.float32))
    index = k.load(k.gm(np.array([[0, 1], [2, 3]], np.int64)))
    offsets = {"end_offset": (2, 2), "start_offset": (0, 0)}
    k.store(out, k.gather_out_to_ub(src, index, 4, 0, src_stride=(2, 1), **offsets))
    yield out, [[1, 4], [5, 8]]


def index_put(k):
    dst = k.gm(np.zeros((4, 2), np.float32))
    index = k.load(k.gm(np.array([2, 0], np.int64)))
    value = k.load(k.gm(np.array([[1, 2], [3, 4]], np.float32)))
    k.index_put(dst, index, value, 0, 4, end_offset=(2, 2), start_offset=(0, 0), dst_stride=(2, 1))
    yield dst, [[3, 4], [0, 0], [1, 2], [0, 0]]


def select(k):
    data, result = halves(SELECT_DATA), halves(SELECT_RESULT)
    flags = np.array([digit == "1" for digit in SELECT_MASK.replace(" ", "")]).reshape(2, 32)
    yield k.select(k.ub(data), 35.6, k.ub(flags)), result
    yield k.select(35.6, k.ub(data), k.ub(~flags)), result
    # The page's figure: rows of 16 under mask rows of 32, whose excess is ignored.
    yield k.select(k.ub(data[:, :16]), 35.6, k.ub(flags)), result[:, :16]


def compares(k):
    """The page gives the calls but no numbers: here, 0 to 255 are compared with 100."""
    data, pivot = k.ub(np.arange(256, dtype=np.float32)), k.ub(np.full(8, 100, np.float32))[0]
    repeats = {"repeat_time": 4, "repeat_params": RepeatParams(1, 1, 8, 8)}
    for form in {"count": 256}, {"mask": 64, **repeats}, {"mask": [2**64 - 1, 0], **repeats}:
        yield k.compares(data, pivot, "LT", **form), packed([1] * 100 + [0] * 156)
        yield k.compares(pivot, data, "LT", **form), packed([0] * 101 + [1] * 155)
    only_the_fourth = k.compares(data, pivot, "LT", mask=[8, 0], **repeats)
    yield only_the_fourth, packed([n in (3, 67) for n in range(256)])


def test_worked_examples(icarus_lane):
    examples = [gather, index_put, select, compares]
    icarus_lane.check(lambda k, example: example(k), examples, strict=True)
