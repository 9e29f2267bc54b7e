"""The overlap rules."""

import numpy as np
import pytest

from veclane.kernel import Kernel

from .checks import final, gm, refused, ub


@pytest.mark.parametrize(
    "call",
    [
        lambda k, t, bits, table: k.compares(t, 0, "LT", dst=t.view("u1")),
        lambda k, t, bits, table: k.compares(t[:8], t[8], "LT", dst=t[8:].view("u1")),
        lambda k, t, bits, table: k.compares(bits[:32], bits[40], "LT", dst=bits[:32]),
        lambda k, t, bits, table: k.select(t[:16], 0, bits[:16], dst=t[8:24]),
        lambda k, t, bits, table: k.select(t, t[3], bits, dst=t),
        lambda k, t, bits, table: k.select(t, 0, t.view("u1"), dst=t),
        lambda k, t, bits, table: k.select(t[:8], 0, t[8:16], dst=t[8:16]),
        lambda k, t, bits, table: k.select_bits(0, t[8:24], bits, dst=t[:16]),
        lambda k, t, bits, table: k.select_bits(0, 1, bits, dst=bits),
        lambda k, t, bits, table: k.compress(t[:16], bits, dst=t[8:24]),
        lambda k, t, bits, table: k.compress(t, bits, count_dst=t[8:9]),
        lambda k, t, bits, table: k.compress(t, bits, count_dst=bits.view("u4")[:1]),
        lambda k, t, bits, table: k.compress(t[:8], bits, dst=t[8:16], count_dst=t[8:9]),
        lambda k, t, bits, table: k.gather_out_to_ub(table, t.view("u2")[:64], 4, 0, dst=t),
        lambda k, t, bits, table: k.gather_out_to_ub(table, bits, 4, 0, other=t[0], dst=t),
        lambda k, t, bits, table: k.index_select(table, t[8:24], 0, 4, dst=t[:16]),
    ],
)
def test_a_partial_overlap_is_refused(call):
    k = Kernel(strict=False)
    tensors = ub(k, 64, "u4"), ub(k, 64, "u1"), gm(k, 4, "u4")
    with refused(k, "dst overlaps"):
        call(k, *tensors)


def test_dst_may_be_exactly_a_source():
    k = Kernel(strict=False)
    t, bits = k.ub(np.array([3, 2, 1, 0], "i4")), k.ub(np.array([0b0110], "u1"))
    assert k.gather_out_to_ub(k.gm(np.array([5, 6, 7, 8], "i4")), t, 4, 0, dst=t) is t
    assert k.select(t, -1, k.ub([False, True, False, False]), dst=t) is t
    assert k.select_bits(t, 0, bits, dst=t) is t
    assert k.compress(t, bits, fill=9, dst=t)[0] is t
    assert final(k, t).tolist() == [-1, 6, 9, 9]
    small = k.ub(np.array([1, 9, 1], "u1"))
    assert final(k, k.compares(small, 5, "LT", dst=small)).tolist() == [0b101, 9, 1]


def test_neighbours_do_not_overlap():
    k = Kernel(strict=False)
    t = k.ub(np.arange(17, dtype="i4"))
    k.select(t[:8], t[16], k.ub(np.arange(8) == 1), dst=t[8:16])
    assert final(k, t[8:]).tolist() == [0, 16, 2, 3, 4, 5, 6, 7, 16]
