import numpy as np
import pytest

from veclane import ops
from veclane.kernel import Kernel
from veclane.kernel.lowering import lower


def zeros(k, shape, dtype="f4"):
    return k.gm(np.broadcast_to(np.zeros((), dtype), shape))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda k, a, i: ops.take(a, i, 0), "first argument must be a Kernel"),
        (lambda k, a, i: ops.take(Kernel(), a, i), "a belongs to another kernel"),
        (lambda k, a, i: ops.take(k, a, np.arange(2)), "indices must be a GM tensor.*NumPy array"),
        (lambda k, a, i: ops.take(k, a, k.ub([1])), "indices must be a GM tensor"),
        (lambda k, a, i: ops.take(k, a, a), "indices has type float32.*integer"),
        (lambda k, a, i: ops.take(k, a, zeros(k, 2, bool)), "indices has type bool"),
        (lambda k, a, i: ops.take(k, a, i, -3), "axis, for rank 2, must be from -2 to 1, not -3"),
        (lambda k, a, i: ops.take(k, i, i[:0], fill=0.5), "fill=0.5 does not fit int32"),
        (lambda k, a, i: ops.take(k, zeros(k, 2**32 + 1), i), "an index reaches at most"),
        (lambda k, a, i: ops.take_along_axis(k, a, i[0], 0), "indices has rank 1 and a has rank 2"),
        (lambda k, a, i: ops.take_along_axis(k, a, i, 0), r"\(4, 3\) and .* \(2, 2\) do not"),
        (lambda k, a, i: ops.put_along_axis(k, a[0, 0], i, 1, 0), "a has rank 0"),
        (lambda k, a, i: ops.put_along_axis(k, a[:2], i, i, 1), "values has type int32"),
        (lambda k, a, i: ops.index_copy(k, a, i[0], a), r"\(4, 3\), .* broadcast to \(2, 3\)"),
        (lambda k, a, i: ops.index_copy(k, a, 0, a[:2]), r"\(2, 3\), .* broadcast to \(3,\)"),
        (lambda k, a, i: ops.compare(k, 1, 2, "LT"), "both scalars"),
        (lambda k, a, i: ops.compare(k, a, i, "LT"), "b has type int32, but it must be float32"),
        (lambda k, a, i: ops.compare(k, a, a[:2], "LT"), "do not broadcast together"),
        (lambda k, a, i: ops.compare(k, a[:0], 0, "<"), "mode must be"),
        (lambda k, a, i: ops.where(k, True, a, a), "cond must be a GM tensor"),
        (lambda k, a, i: ops.where(k, a, np.int8(1), np.int16(1)), "must be alike"),
        (lambda k, a, i: ops.where(k, a, "x", 1), "a must be a scalar"),
        (lambda k, a, i: ops.index_copy(k, a, i[0, :0], 0, reduce="sum"), "reduce must be one of"),
        (lambda k, a, i: ops.index_copy(k, zeros(k, 2, "f8"), 0, 0, reduce="add"), "float64"),
        (lambda k, a, i: ops.elementwise(k, "div", a[:0], 1), "op must be one of"),
        (lambda k, a, i: ops.elementwise(k, "xor", a[:0], 1), "'xor' does not support float32"),
        (lambda k, a, i: ops.elementwise(k, "add", 1, 2), "both scalars"),
        (lambda k, a, i: ops.elementwise(k, "add", i, 0.5), "b=0.5 does not fit int32"),
        (lambda k, a, i: ops.elementwise(k, "add", a, i), "b has type int32"),
        (lambda k, a, i: ops.cast(k, a[:0], np.float64), "cast does not support float64"),
        (lambda k, a, i: ops.compress(k, a, zeros(k, (4, 3), bool)), "a has rank 2"),
        (lambda k, a, i: ops.compress(k, i[0], i[0]), "mask has type int32, but it must be bool"),
        (lambda k, a, i: ops.compress(k, a[0], zeros(k, 2, bool)), r"mask has shape \(2,\)"),
        (lambda k, a, i: ops.aggregate(k, a, i, a[:, :2], i), "the same shape after it"),
        (lambda k, a, i: ops.aggregate(k, a, i, i, i), "table has type int32"),
        (lambda k, a, i: ops.aggregate(k, a, i, a, a), "columns has type float32"),
        (lambda k, a, i: ops.aggregate(k, a, i, a, zeros(k, 3, int)), "rows of shape .* columns"),
        (lambda k, a, i: ops.aggregate(k, a, i, a, i, weights=a), "weights has shape"),
        (lambda k, a, i: ops.aggregate(k, a, i, a, i, weights=i), "weights has type int32"),
        (
            lambda k, a, i: ops.aggregate(k, (n := zeros(k, 4, "i8")), i, n, i, weights=2),
            "a product with weights does not support int64",
        ),
        (
            lambda k, a, i: ops.compare(k, zeros(k, (10**6, 1)), zeros(k, 10**6), "LT"),
            "limit for one call",
        ),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_recorded(call, message):
    k = Kernel()
    with pytest.raises((ValueError, TypeError), match=message):
        call(k, zeros(k, (4, 3)), zeros(k, (2, 2), "i4"))
    assert not lower(k).commands
    assert len(lower(k).image.ub) <= 8


def test_a_failed_call_gives_back_its_copies_and_its_scratch_area():
    k = Kernel()
    a = k.gm(np.arange(6).reshape(2, 3))
    before = lower(k)
    with pytest.raises(ValueError, match="broadcast"):
        ops.index_copy(k, a, 1, a)
    assert k.tensors == (a,)
    assert lower(k).image.gm.pages == before.image.gm.pages
    assert (lower(k).commands, lower(k).image.ub) == ((), b"")
