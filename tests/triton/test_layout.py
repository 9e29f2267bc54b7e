from math import prod

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from veclane.triton.lowering.layout import Layout, dense_strides

SHAPES = st.sampled_from([(24,), (4, 6), (6, 4), (2, 12), (2, 3, 4), (3, 2, 2, 2)])


@st.composite
def layouts(draw):
    sizes = draw(SHAPES)
    strides = [draw(st.sampled_from([0, 1, 2, 3, 4, 6, 12, -1, -4])) for _ in sizes]
    return Layout.of(sizes, strides, draw(st.integers(-12, 12)))


@given(layouts(), layouts())
def test_a_sum_is_that_of_the_values(a, b):
    assert a.bounds == (a.values().min(), a.values().max())
    if total := a.plus(b):
        assert np.array_equal(total.values(), a.values() + b.values())


@given(layouts(), st.integers(1, 13))
def test_a_quotient_is_that_of_the_values(layout, divisor):
    if quotient := layout.quotient(divisor):
        assert np.array_equal(quotient.values(), layout.values() // divisor)


@given(layouts(), SHAPES, st.data())
def test_a_transpose_and_a_broadcast_pick_the_same_values(layout, shape, data):
    axes = [*zip(shape, dense_strides(shape), strict=True), (5, 0)]
    sizes, strides = zip(*data.draw(st.permutations(axes)), strict=True)
    positions = Layout.of(sizes, strides)
    assert positions.size == 5 * prod(shape)
    if taken := layout.at(positions):
        assert np.array_equal(taken.values(), layout.values()[positions.values()])


def test_an_aligned_quotient_splits_an_axis():
    assert Layout.dense(12, 24).quotient(4) == Layout((3, 4), (1, 0), 6)
    assert Layout.dense(12, 25).quotient(4) is None
