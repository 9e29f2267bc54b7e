"""The model against NumPy's own functions, through `Kernel`."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from veclane.isa.config import Config
from veclane.isa.types import DType
from veclane.kernel import CmpMode, Kernel, lower, read_tensor
from veclane.model import execute
from veclane.tb.stimulus import DATA_TYPES, INDEX_TYPES, Rng

pytestmark = pytest.mark.filterwarnings("error")

BOOL = np.dtype(bool)

rngs = st.integers(0, 2**32).map(Rng)
dtypes = st.sampled_from(DATA_TYPES)
index_types = st.sampled_from(INDEX_TYPES)
shapes = array_shapes(max_dims=5, max_side=4)


def check(kernel, tensor, expected):
    image, fault = execute(lower(kernel), Config())
    actual = read_tensor(tensor, image)
    assert fault is None
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert actual.tobytes() == expected.tobytes()


def array(rng, shape, dtype):
    return rng.values(np.prod(shape), dtype).reshape(shape)


def packed(flags):
    return np.packbits(flags, bitorder="little")


@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.BFLOAT16, DType.INT16, DType.UINT16])
@pytest.mark.parametrize("mode", CmpMode)
def test_compares_orders_every_16_bit_value(dtype, mode):
    values = np.arange(2**16, dtype=np.uint16).view(dtype.numpy)
    with np.errstate(invalid="ignore"):
        exact = values.astype(np.float64)
    for pivot in (0, 1, 0x3C00, 0x7F80, 0x7F81, 0x8000, 0xFC00, 0xFFFF):
        k = Kernel()
        with np.errstate(invalid="ignore"):
            expected = getattr(operator, mode.name.lower())(exact, exact[pivot])
        check(k, k.compares(k.ub(values), values[pivot], mode), packed(expected))


@given(rngs, shapes, dtypes, st.sampled_from(CmpMode))
def test_compares_is_numpys_comparison(rng, shape, dtype, mode):
    a, b = array(rng, shape, dtype), array(rng, shape, dtype)
    with np.errstate(invalid="ignore"):
        expected = getattr(operator, mode.name.lower())(a, b)
    k = Kernel(strict=False)
    check(k, k.compares(k.ub(a), k.ub(b), mode), packed(expected))


@given(rngs, shapes, dtypes)
def test_select_and_select_bits_are_where(rng, shape, dtype):
    a, b, flags = array(rng, shape, dtype), array(rng, shape, dtype), array(rng, shape, BOOL)
    k = Kernel(strict=False)
    check(k, k.select(k.ub(a), k.ub(b), k.ub(flags)), np.where(flags, b, a))
    check(k, k.select_bits(k.ub(a), k.ub(b), k.ub(packed(flags))), np.where(flags, a, b))


@given(rngs, shapes, dtypes)
def test_compress_is_extract(rng, shape, dtype):
    a, flags = array(rng, shape, dtype), array(rng, shape, BOOL)
    k = Kernel()
    front, count = k.compress(k.ub(a), k.ub(packed(flags)))
    check(k, front, np.append(np.extract(flags, a), np.zeros((~flags).sum(), dtype)))
    check(k, count, np.array([np.count_nonzero(flags)], np.uint32))


@given(rngs, shapes, dtypes, index_types)
def test_the_readers_are_take_and_take_along_axis(rng, shape, dtype, index_type):
    table, dim = array(rng, shape, dtype), rng.randrange(len(shape))
    tile = (*shape[:dim], rng.randint(1, 5), *shape[dim + 1 :])
    least = -shape[dim] if index_type.kind == "i" else 0
    index = rng.arrays.integers(least, shape[dim], tile)
    rows = index.ravel()[:7]

    k = Kernel(strict=False, dialect="device")
    gathered = k.gather_out_to_ub(k.gm(table), k.ub(index.astype(index_type)), shape[dim], dim)
    selected = k.index_select(k.gm(table), k.ub(rows.astype(index_type)), dim, shape[dim])
    check(k, gathered, np.take_along_axis(table, index, dim))
    check(k, selected, np.take(table, rows, dim))


@given(rngs, shapes, dtypes, index_types)
def test_the_writers_are_assignment_and_put_along_axis(rng, shape, dtype, index_type):
    """Without duplicate indices, whose order NumPy leaves open."""
    table, dim = array(rng, shape, dtype), rng.randrange(len(shape))
    taken = np.arange(rng.randint(1, shape[dim]))
    index = rng.arrays.random(shape).argsort(dim).take(taken, dim)
    rows = rng.arrays.permutation(shape[dim])[taken]
    values = array(rng, index.shape, dtype)

    k = Kernel(strict=False)
    scattered, put = k.gm(table), k.gm(table)
    k.scatter_ub_to_out(scattered, k.ub(values), k.ub(index.astype(index_type)), shape[dim], dim)
    k.index_put(put, k.ub(rows.astype(index_type)), k.ub(values), dim, shape[dim])

    expected = table.copy()
    np.put_along_axis(expected, index, values, dim)
    check(k, scattered, expected)
    np.moveaxis(table, dim, 0)[rows] = np.moveaxis(values, dim, 0)
    check(k, put, table)


@given(st.data(), rngs, shapes, dtypes)
def test_load_and_store_are_slicing(data, rng, shape, dtype):
    table = array(rng, shape, dtype)
    key = tuple(data.draw(st.slices(size)) for size in shape)
    values = array(rng, table[key].shape, dtype)

    k = Kernel()
    tensor = k.gm(table)
    check(k, k.load(tensor[key]), table[key])
    k.store(tensor[key], k.ub(values))
    table[key] = values
    check(k, tensor, table)
