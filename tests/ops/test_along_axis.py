import numpy as np
import pytest
from hypothesis import given, settings

from veclane import ops
from veclane.kernel import Kernel

from . import cases
from .cases import check, place, random_bits, random_indices, shrunk, with_spare_slice


def operands(rng, dtype, index_dtype, data=random_bits):
    shape = cases.random_shape(rng, least_axes=1)
    axis = int(rng.integers(-len(shape), len(shape)))
    a_shape = list(shrunk(rng, shape, drop_axes=False))
    a_shape[axis] = int(rng.choice([0, 1, 2, 7, 7, 7, 20]))
    indices = random_indices(rng, shrunk(rng, shape, drop_axes=False), index_dtype, a_shape[axis])
    return data(rng, a_shape, dtype), indices, axis


@settings(max_examples=75)
@given(k=cases.kernels, rng=cases.generators, dtype=cases.dtypes, index_dtype=cases.index_dtypes)
def test_take_along_axis_equals_numpy(plans, k, rng, dtype, index_dtype):
    a, indices, axis = operands(rng, dtype, index_dtype)
    fill = random_bits(rng, (), dtype)[()]
    taken = ops.take_along_axis(k, place(k, rng, a), place(k, rng, indices), axis, fill=fill)
    check(k, taken, np.take_along_axis(*with_spare_slice(a, indices, axis, fill), axis))


@settings(max_examples=75)
@given(k=cases.kernels, rng=cases.generators, dtype=cases.dtypes, index_dtype=cases.index_dtypes)
def test_put_along_axis_equals_numpy(plans, k, rng, dtype, index_dtype):
    reduce, data = cases.random_reduction(rng, dtype)
    a, indices, axis = operands(rng, dtype, index_dtype, data)
    expected, positions = with_spare_slice(a, indices, axis, 0)
    if rng.random() < 0.2:
        values = given_values = data(rng, (), dtype)[()]
    else:
        shape = np.take_along_axis(expected, positions, axis).shape
        values = data(rng, shrunk(rng, shape), dtype)
        given_values = place(k, rng, values)
    key = list(np.indices(expected.shape, sparse=True))
    key[axis] = positions
    expected = cases.update(expected, tuple(key), values, reduce)
    target = place(k, rng, a)
    index = place(k, rng, indices)
    ops.put_along_axis(k, target, index, given_values, axis, reduce=reduce, drop=True)
    check(k, target, np.delete(expected, -1, axis))


def test_the_last_of_many_writes_wins_across_tiles():
    k = Kernel(ub_bytes=1024)
    a = k.gm(np.zeros(3, np.int64))
    ops.put_along_axis(k, a, k.gm(np.arange(1000) % 2), k.gm(np.arange(1000)), 0)
    check(k, a, [998, 999, 0])


@pytest.mark.parametrize("key", [np.s_[:], np.s_[::-1, ::-1], np.s_[1:, ::2]])
def test_without_an_axis_the_array_is_flat(key):
    a, indices = np.arange(20.0).reshape(4, 5), np.array([4, -1])
    k = Kernel()
    whole = k.gm(a)
    taken = ops.take_along_axis(k, whole[key], k.gm(indices), None)
    ops.put_along_axis(k, whole[key], k.gm(indices), -7, None)
    check(k, taken, a[key].flat[indices])
    a[key].flat[indices] = -7
    check(k, whole, a)


def test_values_and_indices_are_read_before_any_is_overwritten():
    order = np.random.default_rng(2).permutation(300)
    k = Kernel(ub_bytes=1024)
    a = k.gm(order)
    ops.put_along_axis(k, a, a, a, 0)
    check(k, a, np.arange(300))
