"""The vendor's extension."""

import numpy as np
import pytest

import veclane.triton as triton
import veclane.triton.language as tl
from veclane.triton.language.extra.cann import extension

pytestmark = pytest.mark.usefixtures("lane")

TABLE = np.arange(30, dtype=np.float32).reshape(5, 6)
INDEX = np.int64([[4, 0, 9], [1, -1, 1]])


@triton.jit
def with_tiles(table, index, out, op: tl.constexpr):
    flat = tl.arange(0, 6)
    values = (100 + flat).reshape(2, 3).to(table.dtype.element_ty)
    result = op(table, tl.load(index + flat).reshape(2, 3), values)
    if result is not None:
        tl.store(out + tl.arange(0, result.numel), result.ravel())


def run(op, index=INDEX, dtype=np.float32):
    table, out = TABLE.astype(dtype), np.zeros(6, np.float32)
    with_tiles[(1,)](table, index, out, op)
    return table, out.tolist()


def test_gather_gives_other_out_of_bounds_and_past_the_end():
    _, out = run(lambda t, i, _: t.gather_out_to_ub(i, 5, 0, (6, 1), (2, 3), (0, 1), other=-1))
    assert out == [25, 2, -1, 7, -1, -1]


def test_scatter_skips_an_index_out_of_bounds():
    table, _ = run(
        lambda t, i, v: extension.scatter_ub_to_out(t, v, i, 6, 1, (6, 1), (5, 3), (2, 0))
    )
    expected = TABLE.copy()
    expected[2, 4], expected[2, 0], expected[3, 1] = 100, 101, 105
    assert np.array_equal(table, expected)


def test_index_put_writes_rows():
    def put(table, index, value):
        rows = extension.extract_slice(index, (0, 0), (2, 1), (1, 1))
        extension.index_put(table, rows, value, 0, 5, (2, 5), (0, 3), (6, 1))

    expected = TABLE.copy()
    expected[[4, 1], 3:5] = [[100, 101], [103, 104]]
    assert np.array_equal(run(put)[0], expected)


def test_index_select_reads_zeros_past_the_shape():
    def select(table, index, _):
        rows = extension.extract_slice(index.ravel(), (0,), (2,), (3,))
        return extension.index_select_simd(table, 0, rows, (5, 6), (-1, 4), (-1, 3))

    assert run(select)[1] == [28, 29, 0, 10, 11, 0]


def test_slices_and_elements(lane):
    def patch(_, index, values):
        column = tl.full((2, 1), extension.get_element(index, (0, 2)), tl.float32)
        patched = extension.insert_slice(values, column, (0, 1), (2, 1), (1, 1))
        return extension.insert_slice(patched, -column.T, (1, 0), (1, 2), (1, 2)) + patched * 0

    assert run(patch)[1] == [100, 9, 102, -9, 9, -9]
    assert lane.launches[0].scalar_loads == 1


@pytest.mark.parametrize(
    ("op", "dtype", "cause"),
    [
        (lambda t, i, v: t.gather_out_to_ub(i, 5, 0, (6, 1), (2, 3), (0, 0)), "i4", "float16, bf"),
        (lambda t, i, v: t.gather_out_to_ub(v, 5, 0, (6, 1), (2, 3), (0, 0)), "f4", "integers"),
        (lambda t, i, v: t.gather_out_to_ub(i, 5, 2, (6, 1), (2, 3), (0, 0)), "f4", "dim=2"),
        (lambda t, i, v: t.gather_out_to_ub(i, 5, 0, (6,), (2, 3), (0, 0)), "f4", "src_stride"),
        (lambda t, i, v: t.index_put(i, v, 1, 5, (2, 3), (0, 0), (6, 1)), "f4", "not the last"),
        (lambda t, i, v: t.index_put(i, v, 0, 5, (2, 3), (0, 0), (6, 1)), "f4", "6 elements"),
        (lambda t, i, v: t.gather_out_to_ub(i, 10, 0, (6, 1), (2, 3), (0, 0)), "f4", "offset 56"),
        (lambda t, i, v: extension.get_element(i, (2, 0)), "f4", "positions 2 to 2"),
    ],
)
def test_a_broken_rule_names_the_line(op, dtype, cause):
    with pytest.raises(triton.ProgramError, match=cause) as caught:
        run(op, dtype=dtype)
    assert caught.value.origin.line == op.__code__.co_firstlineno
