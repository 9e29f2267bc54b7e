import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from veclane.kernel import Kernel
from veclane.kernel.lowering import lower
from veclane.sim import run

from .checks import final, gm, ub


@given(npst.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5), st.data())
def test_views_of_views_load_and_store_what_numpy_indexes(shape, data):
    array = np.arange(np.prod(shape, dtype=int), dtype=np.int16).reshape(shape)
    k = Kernel()
    whole = view = k.gm(array)
    expected = array
    for _ in range(2):
        key = data.draw(npst.basic_indices(expected.shape, allow_newaxis=True))
        view = view[key]
        expected = expected[(*np.index_exp[key], ...) if ... not in np.index_exp[key] else key]
    loaded, before = k.load(view), expected.copy()
    k.store(view, k.ub(~before))
    expected[...] = ~before

    result = run(k, backend="model")
    for tensor, wanted in (loaded, before), (view, expected), (whole, array):
        np.testing.assert_array_equal(result[tensor], wanted, strict=True)
    body = lower(k).commands[0].body
    assert (body.allocation_start, body.allocation_end - array.nbytes) == (whole.address,) * 2


@pytest.mark.parametrize("make", [Kernel.gm, Kernel.ub])
def test_reshape_and_view_follow_numpy(make):
    array = np.arange(48, dtype=np.uint16).reshape(3, 16)
    k = Kernel()
    tensor = make(k, array)
    for change in (
        lambda t: t.reshape(-1),
        lambda t: t[1:].reshape((4, -1, 2)),
        lambda t: t[1:2].view(np.int64),
        lambda t: t.view(np.uint8).reshape([2, 48]),
        lambda t: t[3:].reshape((0, 7)),
    ):
        np.testing.assert_array_equal(final(k, change(tensor)), change(array), strict=True)


def test_a_ub_element_is_named_by_an_integer_for_each_axis():
    k = Kernel(strict=False)
    t, lone = k.ub(np.arange(6).reshape(2, 3)), k.ub(7)
    chosen = k.select_bits(t[-1, np.int8(1)], lone[()], k.ub(np.uint8(1)), dst=ub(k, 2, int))
    assert final(k, chosen).tolist() == [4, 7]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda g, u: g[4], "index 4 is out of bounds for axis 0"),
        (lambda g, u: g[0, 0, 0], "3 indices are too many"),
        (lambda g, u: g[..., ...], "only one ellipsis"),
        (lambda g, u: g[[0, 1]], "use veclane.ops.take"),
        (lambda g, u: g[True], "not True"),
        (lambda g, u: g[::0], "cannot be zero"),
        (lambda g, u: g[:, :2].reshape(8), "only a contiguous tensor"),
        (lambda g, u: g[::-1].view("u1"), "only a contiguous tensor"),
        (lambda g, u: g[0, 1:3].view("u8"), "must be multiples of 8 bytes"),
        (lambda g, u: g[0, 0].view("u1"), "no axis to rescale"),
        (lambda g, u: g.view(">f4"), "little-endian"),
        (lambda g, u: u.view("c8"), "not supported"),
        (lambda g, u: u.reshape(15), "cannot reshape"),
        (lambda g, u: u[1:], "row 1 .* starts at byte 16.* 32-byte boundary"),
        (lambda g, u: u[::2], "step 1"),
        (lambda g, u: u[0], "one integer for each axis"),
        (lambda g, u: u[:, :2], "one slice of its first axis"),
        (lambda g, u: u[0, -5], "index -5 is out of bounds for axis 1"),
        (lambda g, u: list(u), "not iterable"),
        (lambda g, u: np.asarray(g), r"holds no data.*result\[tensor\]"),
        (lambda g, u: np.concatenate([u, u]), "holds no data"),
    ],
)
def test_misuse_is_explained(misuse, message):
    k = Kernel()
    with pytest.raises((ValueError, TypeError), match=message):
        misuse(gm(k, (4, 4)), ub(k, (4, 4)))
