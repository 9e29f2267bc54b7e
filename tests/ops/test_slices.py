import numpy as np
import pytest
from hypothesis import given, settings

from veclane import ops
from veclane.kernel import Kernel
from veclane.sim import run

from . import cases
from .cases import check, place, random_bits, random_indices, random_shape, with_spare_slice


def operands(rng, dtype, index_dtype, data=random_bits):
    a = data(rng, random_shape(rng, most_elements=150, least_axes=1), dtype)
    axis = int(rng.integers(-a.ndim, a.ndim))
    slice_size = max(1, a.size // max(1, a.shape[axis]))
    shape = random_shape(rng, most_axes=6, most_elements=500 // slice_size)
    return a, random_indices(rng, shape, index_dtype, a.shape[axis]), axis


@settings(max_examples=75)
@given(k=cases.kernels, rng=cases.generators, dtype=cases.dtypes, index_dtype=cases.index_dtypes)
def test_take_equals_numpy(plans, k, rng, dtype, index_dtype):
    a, indices, axis = operands(rng, dtype, index_dtype)
    fill = random_bits(rng, (), dtype)[()]
    taken = ops.take(k, place(k, rng, a), place(k, rng, indices), axis, fill=fill)
    check(k, taken, np.take(*with_spare_slice(a, indices, axis, fill), axis))


@settings(max_examples=75)
@given(k=cases.kernels, rng=cases.generators, dtype=cases.dtypes, index_dtype=cases.index_dtypes)
def test_index_copy_equals_numpy(plans, k, rng, dtype, index_dtype):
    reduce, data = cases.random_reduction(rng, dtype)
    a, indices, axis = operands(rng, dtype, index_dtype, data)
    expected, positions = with_spare_slice(a, indices, axis, 0)
    key = (*[slice(None)] * (axis % a.ndim), positions)
    if rng.random() < 0.2:
        values = given_values = data(rng, (), dtype)[()]
    else:
        values = data(rng, cases.shrunk(rng, expected[key].shape), dtype)
        given_values = place(k, rng, values)
    expected = cases.update(expected, key, values, reduce)
    target = place(k, rng, a)
    ops.index_copy(k, target, place(k, rng, indices), given_values, axis, reduce=reduce, drop=True)
    check(k, target, np.delete(expected, -1, axis))


def test_rows_may_be_longer_than_the_whole_buffer():
    rng = np.random.default_rng(0)
    a, values = random_bits(rng, (4, 5001), "f4"), random_bits(rng, (3, 5001), "f4")
    k = Kernel(ub_bytes=16 * 1024)
    table, indices = k.gm(a), k.gm([2, -1, 2])
    taken = ops.take(k, table, indices)
    ops.index_copy(k, table, indices, k.gm(values))
    check(k, taken, a[[2, 3, 2]])
    check(k, table, np.stack([a[0], a[1], values[2], values[1]]))


@pytest.mark.parametrize("key", [np.s_[:], np.s_[::-1, ::-1], np.s_[1:, ::2], np.s_[2, 1]])
def test_take_without_an_axis_flattens(key):
    a = np.arange(20, dtype=np.int16).reshape(4, 5)
    k = Kernel()
    check(k, ops.take(k, k.gm(a)[key], k.gm([[0, -1]]), None), np.take(a[key], [[0, -1]]))


def test_an_integer_is_an_index():
    a = np.arange(6).reshape(2, 3)
    k = Kernel()
    table = k.gm(a)
    column = ops.take(k, table, -1, axis=1)
    ops.index_copy(k, table, np.array(0), 9)
    check(k, column, a[:, -1])
    check(k, table, [[9, 9, 9], [3, 4, 5]])


def test_values_and_indices_are_read_before_any_is_overwritten():
    order = np.random.default_rng(1).permutation(500)
    k = Kernel(ub_bytes=1024)
    a = k.gm(order)
    ops.index_copy(k, a, a, a[::-1])
    expected = np.empty_like(order)
    expected[order] = order[::-1]
    check(k, a, expected)


def test_rows_past_four_gibibytes():
    k = Kernel()
    table = k.gm(np.broadcast_to(np.float32(0), (1 << 26, 64)))
    rows = np.arange(128, dtype=np.float32).reshape(2, 64)
    ops.index_copy(k, table, k.gm([-1, 1 << 25]), k.gm(rows))
    taken = ops.take(k, table, k.gm(np.array([1 << 25, 0, (1 << 26) - 1], np.int32)))
    result = run(k, backend="model")
    assert result[taken].tolist() == [rows[1].tolist(), [0] * 64, rows[0].tolist()]
    assert result[table[-1]].tolist() == rows[0].tolist()
