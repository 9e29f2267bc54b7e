import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veclane import ops
from veclane.kernel import CmpMode, Kernel

from . import cases
from .cases import check, place, random_bits, random_shape, shrunk


def few_values(rng, shape, dtype):
    """Elements that are often equal, and often zero, NaN or infinite."""
    special = [0, 1] if dtype.kind in "biu" else [0.0, -0.0, np.nan, np.inf]
    pool = np.concatenate([random_bits(rng, (3,), dtype), np.array(special, dtype)])
    return np.asarray(pool[rng.integers(len(pool), size=shape)])


def operand(k, rng, shape, dtype, is_scalar):
    """A value for NumPy, and the same for the kernel."""
    array = few_values(rng, () if is_scalar else shrunk(rng, shape), dtype)
    return array, array[()] if is_scalar else place(k, rng, array)


@settings(max_examples=50)
@given(k=cases.kernels, rng=cases.generators, dtype=cases.dtypes, mode=st.sampled_from(CmpMode))
def test_compare_equals_numpy(plans, k, rng, dtype, mode):
    shape, scalar_side = random_shape(rng), rng.integers(4)
    (a, left), (b, right) = (operand(k, rng, shape, dtype, scalar_side == n) for n in range(2))
    with np.errstate(invalid="ignore"):
        expected = getattr(operator, mode.name.lower())(a, b)
    check(k, ops.compare(k, left, right, mode.name), expected)


@settings(max_examples=50)
@given(k=cases.kernels, rng=cases.generators, dtype=cases.dtypes, cond_dtype=cases.dtypes)
def test_where_equals_numpy(plans, k, rng, dtype, cond_dtype):
    shape = random_shape(rng)
    cond, condition = operand(k, rng, shape, cond_dtype, False)
    (a, left), (b, right) = (operand(k, rng, shape, dtype, rng.random() < 0.3) for _ in range(2))
    with np.errstate(invalid="ignore"):
        expected = np.where(cond, a, b)
    check(k, ops.where(k, condition, left, right), expected)


@pytest.mark.parametrize(
    ("a", "b"),
    [(1, 0), (1.5, 0), (True, False), (True, 2), (np.float16(2), -0.0), (3, np.uint8(4))],
)
def test_two_scalars_get_the_type_that_numpy_gives_them(a, b):
    cond = np.array([True, False])
    k = Kernel()
    check(k, ops.where(k, k.gm(cond), a, b), np.where(cond, a, b))


def test_a_python_scalar_takes_the_tensors_type():
    a = np.array([0.1, 0.2], np.float32)
    k = Kernel()
    check(k, ops.compare(k, k.gm(a), 0.1, "eq"), [True, False])


def test_a_ub_element_is_a_scalar():
    k = Kernel()
    a, limits = k.gm(np.arange(5)), k.load(k.gm([2, -1]))
    check(k, ops.where(k, ops.compare(k, limits[0], a, "LT"), a, limits[1]), [-1, -1, -1, 3, 4])
