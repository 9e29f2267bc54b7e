import numpy as np
import pytest
from hypothesis import given, settings

from veclane import ops
from veclane.isa.arithmetic import Operation
from veclane.kernel import Kernel
from veclane.sim import run

from . import cases
from .cases import UFUNCS, check, place, random_indices, random_numbers, random_shape, shrunk


@settings(max_examples=60)
@given(
    k=cases.kernels,
    rng=cases.generators,
    row_type=cases.index_dtypes,
    column_type=cases.index_dtypes,
)
def test_aggregate_equals_numpy(plans, k, rng, row_type, column_type):
    dtype = Operation.MUL.types[rng.integers(len(Operation.MUL.types))].numpy
    reduce = str(rng.choice(["add", "add", "min", "max"]))
    features = random_shape(rng, most_axes=3, most_elements=20)
    pairs = random_shape(rng, most_axes=3, most_elements=100)
    out, table = (
        random_numbers(rng, (rng.choice([0, 1, 4, 4, 300]), *features), dtype) for _ in "ab"
    )
    rows = random_indices(rng, shrunk(rng, pairs), row_type, len(out))
    columns = random_indices(rng, pairs, column_type, len(table))
    weights = [None, *(random_numbers(rng, s, dtype) for s in ((), shrunk(rng, pairs)))][
        rng.integers(3)
    ]

    target, *others = (place(k, rng, array) for array in (out, rows, table, columns))
    factor = weights if weights is None or not weights.ndim else place(k, rng, weights)
    ops.aggregate(k, target, *others, weights=factor, reduce=reduce, drop=True)

    expected, factors = out.copy(), np.ones((), dtype) if weights is None else weights
    for row, column, weight in np.broadcast(rows, columns, factors):
        if 0 <= row < len(out) and 0 <= column < len(table):
            expected[row] = UFUNCS[reduce](expected[row], UFUNCS["mul"](weight, table[column]))
    check(k, target, expected)


def test_padding_changes_no_bit():
    before = np.uint32([0x8000_0000, 0xFFC0_1234]).view(np.float32)
    k = Kernel()
    out, rows, columns = k.gm(before), k.gm([0, 1, -1, 2]), k.gm([-1, 1, 0, 0])
    weights = k.gm(np.float32([np.inf, 1, 1, 1]))
    ops.aggregate(k, out, rows, k.gm(np.float32([3])), columns, weights=weights, drop=True)
    check(k, out, before)


def test_the_product_is_rounded_before_it_is_added():
    k = Kernel()
    out, zero = k.gm(np.float16([-8.35])), k.gm([0])
    ops.aggregate(
        k, out, zero, k.gm(np.float16([-2.338])), zero, weights=k.gm(np.float16([-3.125]))
    )
    check(k, out, np.uint16([0xBC30]).view(np.float16))


def test_operands_are_read_before_any_is_overwritten():
    order = np.random.default_rng(0).permutation(200).astype(np.int32)
    k = Kernel(ub_bytes=1024)
    a = k.gm(order)
    ops.aggregate(k, a, a, a, a[::-1], weights=a)
    expected = order.copy()
    np.add.at(expected, order, order * order[order[::-1]])
    check(k, a, expected)


@pytest.mark.parametrize("features", [(), (0,), (3,), (40,)])
@pytest.mark.parametrize(("name", "length"), [("rows", 4), ("columns", 9)])
@pytest.mark.parametrize("too_large", [False, True])
def test_the_error_names_the_argument(features, name, length, too_large):
    indices = {"rows": np.zeros(200, np.int32), "columns": np.zeros(200, np.int16)}
    indices[name][123] = bad = length if too_large else -1
    k = Kernel(ub_bytes=4096)
    out, table = k.gm(np.zeros((4, *features), "f4")), k.gm(np.ones((9, *features), "f4"))
    ops.aggregate(k, out, k.gm(indices["rows"]), table, k.gm(indices["columns"]))
    words = rf"index {bad}, at position \[123\] of {name}, .* of length {length}"
    with pytest.raises(IndexError, match=words):
        run(k, backend="model")


def test_narrow_weights_on_long_rows():
    rng = np.random.default_rng(0)
    table, weights = random_numbers(rng, (9, 34), np.float16), random_numbers(rng, 250, np.float16)
    rows, columns = rng.integers(9, size=(2, 250))
    k, sums = Kernel(), np.zeros_like(table)
    out = k.gm(sums)
    ops.aggregate(k, out, k.gm(rows), k.gm(table), k.gm(columns), weights=k.gm(weights))
    np.add.at(sums, rows, weights[:, None] * table[columns])
    check(k, out, sums)
