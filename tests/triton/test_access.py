"""Loads, stores and atomics, against NumPy's indexing."""

from itertools import cycle, islice
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import veclane.triton as triton
import veclane.triton.language as tl

pytestmark = pytest.mark.usefixtures("lane")

SIZE, ROWS, COLUMNS = 4096, 6, 8

#: Functions of `terms`, which mean the same in Triton and in NumPy.
OFFSETS = [
    lambda t: t.row * 8 + t.column,
    lambda t: t.column * 100 - t.row * 3 + 20,
    lambda t: t.column + t.row * 0,
    lambda t: t.by_row * 40 + t.column,
    lambda t: t.by_row * 40 + t.row * 2 + t.column,
    lambda t: t.row * 64 + t.by_column,
    lambda t: t.row * 64 + t.by_element,
    lambda t: 2000 - t.by_element * 3,
    lambda t: t.by_row * 50 + t.by_column * 2,
    lambda t: (t.by_element - 25) * 4 + 100,
    lambda t: t.negative * 8 + t.column + 500,
    lambda t: t.flat // 4 * 9 + t.flat % 4,
    lambda t: (t.flat + 3) // 5 * 11 + (t.flat + 3) % 5,
    lambda t: t.by_row // 3 * 64 + t.by_row % 3 * 8 + t.column,
    lambda t: t.row * t.column + t.by_row * t.by_column,
]
MASKS = [
    lambda t: t.row >= 0,
    lambda t: t.row > 9,
    lambda t: (t.row < 4) & (t.column <= 4),
    lambda t: t.flat < 24,
    lambda t: t.flat < 29,
    lambda t: t.column >= 2,
    lambda t: t.column <= t.row,
    lambda t: t.by_row > 20,
    lambda t: (t.by_row > 20) & (t.column < 5) & (t.row < 5),
    lambda t: (t.by_element < 30) & ~(t.row >= 5),
    lambda t: (t.by_column % 2 == 0) | (t.row < 2),
]


def terms(arange, load, pid):
    row, column = arange(0, ROWS)[:, None], arange(0, COLUMNS)[None, :]
    flat, start = row * COLUMNS + column, pid * ROWS * COLUMNS
    by_row, by_column, by_element = (load(start + each) for each in (row, column, flat))
    return SimpleNamespace(**locals(), negative=load(start + row) - 50)


@triton.jit
def access(table, ids, data, kind: tl.constexpr, offsets: tl.constexpr, mask: tl.constexpr):
    t = terms(tl.arange, lambda at: tl.load(ids + at), tl.program_id(0))
    pointers, own = table + offsets(t), data + t.start + t.flat
    if kind == "load":
        tl.store(own, tl.load(pointers, mask(t), other=-1))
    elif kind == "store":
        tl.store(pointers, tl.load(own), mask(t))
    else:
        tl.atomic_add(pointers, tl.load(own), mask(t))


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(OFFSETS),
    st.sampled_from(MASKS),
    st.sampled_from(["load", "store", "add"]),
    st.sampled_from([np.int32, np.int64]),
    st.sampled_from([np.float32, np.int8]),
)
def test_some_offsets_under_some_masks(offsets, mask, kind, index_type, dtype):
    check_access(offsets, mask, kind, index_type, dtype)


@pytest.mark.slow
@pytest.mark.parametrize("offsets", OFFSETS)
def test_all_offsets_under_all_masks(offsets):
    kinds = cycle(["load", "store", "add"])
    for mask, kind in zip(MASKS, islice(kinds, OFFSETS.index(offsets), None), strict=False):
        check_access(offsets, mask, kind, np.int32, np.float32)


def check_access(offsets, mask, kind, index_type, dtype):
    rng = np.random.default_rng(0)
    ids = rng.integers(0, 50, (3, ROWS, COLUMNS)).astype(index_type)
    table, data = (rng.normal(0, 30, shape).astype(dtype) for shape in (SIZE, ids.shape))
    expected_table, expected_data = table.copy(), data.copy()
    for pid, own in enumerate(expected_data):
        t = terms(np.arange, ids.ravel().__getitem__, pid)
        at, keep = np.broadcast_arrays(offsets(t), mask(t), own)[:2]
        if kind == "load":
            own[:] = np.where(keep, table[at], -1)
        elif kind == "store":
            expected_table[at[keep]] = own[keep]
        else:
            np.add.at(expected_table, at[keep], own[keep])
    access[(3,)](table, ids, data, kind, offsets, mask)
    assert np.array_equal(table, expected_table)
    assert np.array_equal(data, expected_data)


@triton.jit
def lookup(table, ids, out, shift, scale, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(out + i, tl.load(table + shift + tl.load(ids + i) * scale))


@pytest.mark.parametrize(
    ("ids", "shift", "scale", "expected"),
    [
        (np.int32([-3, 0, 2]), 5, 1, [2, 5, 7]),
        (np.int64([10**6 + 1, 10**6]), -(10**6), 1, [1, 0]),
        (np.int32([2**30 + 1, 2]), 0, 4, [4, 8]),
        (np.uint8([200, 3]), 0, 1, [200, 3]),
        (np.int64([2**40 + 6]), -(2**40), 1, [6]),
    ],
)
def test_an_offset_is_what_triton_computes(ids, shift, scale, expected):
    out = np.zeros(len(ids), np.float32)
    lookup[(1,)](np.arange(256, dtype=np.float32), ids, out, shift, scale, len(ids))
    assert out.tolist() == expected


@pytest.mark.parametrize("index", [-1, 16, 2**32, 2**32 + 3, -(2**63)])
def test_an_index_outside_the_tensor_is_an_error(index):
    out = np.zeros(2, np.float32)
    message = (
        rf"element \[1\] of the block, it reaches offset {index} of table, .* 0 to 15\n +tl.st"
    )
    with pytest.raises(triton.OutOfBounds, match=message) as caught:
        lookup[(1,)](np.ones(16, np.float32), np.int64([0, index]), out, 0, 1, 2)
    assert caught.value.origin.line == lookup.fn.__code__.co_firstlineno + 3
    assert not out.any()


@triton.jit
def copy(source, target, n, source_step, target_step, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + i * target_step, tl.load(source + i * source_step, i < n), i < n)


def test_the_end_of_a_view_is_the_end_of_its_tensor():
    whole = np.zeros(64, np.int16)
    with pytest.raises(triton.OutOfBounds, match=r"program \(1, 0, 0\).*offset 10 of target"):
        copy[(2,)](np.ones(16, np.int16), whole[:10], 11, 1, 1, 8)


def test_views_are_written_in_place():
    source, whole = np.arange(10.0), np.zeros((10, 3))
    copy[(3,)](source[::-1], whole[:, 1], 10, -1, 3, 4)
    assert np.array_equal(whole, np.outer(source[::-1], [0, 1, 0]))


def test_two_views_of_one_array_are_one_memory():
    data = np.arange(40, dtype=np.int32)
    copy[(4,)](data, data[8:], 32, 1, 1, 8)
    assert data.tolist() == list(range(8)) * 5


def test_an_empty_grid_and_empty_tensors_do_nothing(lane):
    empty = np.zeros(0, np.float32)
    copy[(0,)](empty, empty, 0, 1, 1, 8)
    copy[(1,)](empty, empty, 0, 1, 1, 8)
    assert [launch.commands for launch in lane.launches] == [0, 0]


def test_a_read_only_array_is_not_written():
    with pytest.raises(triton.ProgramError, match="writes target, which is read-only"):
        copy[(1,)](np.ones(4), np.broadcast_to(0.0, 4), 1, 1, 1, 4)


def test_an_atomic_returns_what_it_found_even_at_a_repeated_address():
    @triton.jit
    def rank(counts, keys, ranks, n, BLOCK: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        key = tl.load(keys + i, i < n, other=-1)
        tl.store(ranks + i, tl.atomic_add(counts + key, 1, mask=key >= 0), i < n)

    keys, counts, ranks = np.int64([2, 0, 2, 2, -1, 0, 2]), np.zeros(3, np.int32), np.ones(7, "i4")
    rank[(2,)](counts, keys, ranks, 7, 4)
    assert (counts.tolist(), ranks.tolist()) == ([2, 0, 4], [0, 0, 1, 2, 0, 1, 3])


def test_atomics_on_scalars_and_rows(lane):
    @triton.jit
    def kernel(x, lowest, highest, tickets):
        i = tl.arange(0, 4)
        row = tl.load(x + tl.program_id(0) * 4 + i)
        (lowest + i).atomic_min(row)
        tl.atomic_max(highest, tl.max(row))
        tl.store(tickets + 1 + tl.atomic_add(tickets, 1), 10 + tl.program_id(0))

    x = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32)
    lowest, highest = np.full(4, np.inf, np.float32), np.full((), -np.inf, np.float32)
    kernel[(3,)](x, lowest, highest, tickets := np.zeros(4, np.int32))
    assert np.array_equal(lowest, x.min(0))
    assert (highest, tickets.tolist()) == (x.max(), [3, 10, 11, 12])
    assert lane.launches[0].scalar_loads == 6


def test_a_block_pointer_checks_the_axes_that_it_is_told_to():
    @triton.jit
    def transpose(x, out, M, N):
        source = tl.make_block_ptr(x, (M, N), (N, 1), (0, 0), (4, 8), (1, 0))
        target = tl.make_block_ptr(out, (N, M), (M, 1), (0, 0), (8, 4), (1, 0))
        for _ in range(0, M, 4):
            tl.store(target, tl.load(source, boundary_check=(0, 1)).T, boundary_check=(0, 1))
            source, target = tl.advance(source, (4, 0)), target.advance((0, 4))

    x, out = np.arange(50, dtype=np.float16).reshape(10, 5), np.zeros((5, 10), np.float16)
    transpose[(1,)](x, out, 10, 5)
    assert np.array_equal(out, x.T)


def test_other_may_be_a_block_and_a_pointer_may_change_type():
    @triton.jit
    def kernel(x, out):
        i = tl.arange(0, 8)
        halves = (x + 1).to(tl.pointer_type(tl.int16))
        tl.store(out + i, tl.load(tl.where(i < 2, halves + 1, halves + i), i < 4, other=-i))

    kernel[(1,)](np.arange(6, dtype=np.int16).view(np.int32), out := np.zeros(8, np.int32))
    assert out.tolist() == [3, 3, 4, 5, -4, -5, -6, -7]
