"""Jobs that go through a hidden tensor or a constant list, because that is faster."""

from unittest.mock import patch

import numpy as np
import pytest

from veclane import ops
from veclane.isa.ops import Opcode
from veclane.kernel import Kernel, lower
from veclane.ops import pipeline
from veclane.sim import Config, run

from . import cases
from .cases import assert_same_bits, check, random_bits, random_indices, with_spare_slice

pytestmark = pytest.mark.usefixtures("always")
#: Batches of rows: dense, reversed, with gaps, and with the indexed axis innermost in GM.
BATCHES = {
    "dense": lambda a: a[:, :5, :3],
    "reversed": lambda a: a[::-1, 4::-1, 2::-1],
    "gaps": lambda a: a[:, 1:, ::2][:, :, :3],
    "transposed": lambda a: a.T[:, :5, :3],
}


@pytest.fixture
def always(request):
    """The first detour wins, however small the job. With a parameter, that one does."""
    number = getattr(request, "param", 0)

    def chosen(plain, others, _):
        others = list(others)
        return others[number % len(others)] if others else plain

    with patch.object(pipeline, "_WORTH_A_DETOUR", 0), patch.object(pipeline, "_fastest", chosen):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def uses(k, opcode):
    return any(command.head.opcode is opcode for command in lower(k).commands)


@pytest.mark.parametrize("view", BATCHES.values(), ids=BATCHES)
@pytest.mark.parametrize(("dtype", "index", "reduce"), [("u1", "i8", None), ("f4", "i1", "add")])
def test_rows_of_many_batches(rng, view, dtype, index, reduce):
    whole = cases.random_numbers(rng, (6, 6, 6), dtype)
    indices = random_indices(rng, (6, 7, 1), np.dtype(index), 5)
    values = cases.random_numbers(rng, (6, 7, 3), dtype)
    k = Kernel(ub_bytes=1024)
    a = k.gm(whole)
    taken = ops.take_along_axis(k, view(a), k.gm(indices), 1, fill=9)
    ops.put_along_axis(k, view(a), k.gm(indices), k.gm(values), 1, reduce=reduce, drop=True)
    assert uses(k, Opcode.IOTA)
    result = run(k, backend="model")

    spare, positions = with_spare_slice(view(whole), indices, 1, 9)
    assert_same_bits(result[taken], np.take_along_axis(spare, positions, 1))
    batches, _, columns = np.indices(spare.shape, sparse=True)
    view(whole)[...] = cases.update(spare, (batches, positions, columns), values, reduce)[:, :-1]
    assert_same_bits(result[a], whole)


@pytest.mark.parametrize("bad", [5, -6])
@pytest.mark.parametrize(
    "call",
    [
        lambda k, a, i: ops.take_along_axis(k, a, i, 1),
        lambda k, a, i: ops.put_along_axis(k, a, i, 7, 1),
        lambda k, a, i: ops.take(k, a[0], i),
    ],
)
def test_a_bad_index_is_named_as_the_user_gave_it(call, bad):
    """It would be in range of the next batch, or of the one before."""
    indices = np.zeros((40, 2, 1), np.int32)
    indices[33, 1] = bad
    k = Kernel(ub_bytes=1024)
    call(k, k.gm(np.zeros((40, 5, 3), np.uint8)), k.gm(indices))
    assert uses(k, Opcode.IOTA)
    with pytest.raises(IndexError, match=rf"index {bad}, at position \[33, 1, 0\] .* length 5"):
        run(k, backend="model")


@pytest.mark.parametrize(("dtype", "row"), [("u1", 3), ("?", 5), ("i1", 7), ("f2", 3), ("f4", 2)])
@pytest.mark.parametrize("step", [1, -2])
def test_short_rows_of_a_small_table(rng, dtype, row, step):
    whole, fill = random_bits(rng, (9, 2 * row + 1), dtype), random_bits(rng, (), dtype)[()]
    indices = random_indices(rng, (11, 14), np.dtype("i2"), 9)
    k = Kernel(ub_bytes=1024)
    taken = ops.take(k, k.gm(whole)[:, ::step][:, :row], k.gm(indices).T, fill=fill)
    assert uses(k, Opcode.COMPRESS)
    spare, positions = with_spare_slice(whole[:, ::step][:, :row], indices.T, 0, fill)
    check(k, taken, spare[positions])


@pytest.mark.parametrize(
    ("dtype", "shape", "key", "opcode"),
    [
        ("u1", (70, 4), np.s_[:, :3], Opcode.COMPRESS),
        ("u1", (3, 21, 8), np.s_[::-1, 1:, 2:7], Opcode.COMPRESS),
        ("i2", (70, 4), np.s_[:, 1:], Opcode.COMPRESS),
        ("u1", (69, 2), np.s_[::2], Opcode.INDEX_SELECT),  # Its last word is not all there.
        ("u1", (70, 5), np.s_[:, 1:4], Opcode.INDEX_SELECT),
        ("i4", (64, 7), np.s_[::-1, ::-3], Opcode.INDEX_SELECT),
        ("i8", (3, 40, 4), np.s_[:, 3:, 1:], Opcode.INDEX_SELECT),
    ],
)
@pytest.mark.parametrize("always", [0, 1], indirect=True)
def test_operands_with_short_rows(rng, dtype, shape, key, opcode):
    whole = random_bits(rng, shape, dtype)
    a = whole[key]
    cond, other = random_bits(rng, a.shape, "?"), random_bits(rng, a.shape[::-1], dtype)
    k = Kernel(ub_bytes=4096)
    chosen = ops.where(k, k.gm(cond), k.gm(whole)[key], k.gm(other).T)
    assert uses(k, opcode)
    check(k, chosen, np.where(cond, a, other.T))


@pytest.mark.parametrize(
    ("row", "shape", "key"),
    [
        *((row, (256,), np.s_[:]) for row in (2, 3, 9)),
        *((row, (3, 40), np.s_[::-1, ::3]) for row in (4, 7, 12, 33)),
        *((row, (1, 21), np.s_[:]) for row in (8, 14, 128)),
    ],
)
def test_a_column_of_bytes_is_looked_up(rng, row, shape, key):
    whole = np.resize(rng.permutation(256).astype(np.int8), (*shape, 1))
    a = random_bits(rng, (2, *whole[key].shape[:-1], row), "i1")
    k = Kernel(ub_bytes=8192)
    difference = ops.elementwise(k, "sub", k.gm(a), k.gm(whole)[key])
    lookups = [c for c in lower(k).commands if c.head.opcode is Opcode.INDEX_SELECT]
    assert {command.body.boundary for command in lookups} == {256}
    check(k, difference, a - whole[key])


@pytest.mark.parametrize("always", range(4), indirect=True)
@pytest.mark.parametrize(("ub_bytes", "row"), [(8192, 3), (1024, 40)])
def test_every_way_to_spread_columns_agrees(rng, ub_bytes, row):
    """The small scratch area cannot hold a row of every way."""
    a, column = random_bits(rng, (19, row + 1), "u1"), random_bits(rng, (19, 1), "u1")
    wide = random_bits(rng, (19, row), "i8")
    k = Kernel(ub_bytes=ub_bytes)
    less = ops.compare(k, k.gm(a)[:, 1:], k.gm(column), "LT")
    masked = ops.where(k, k.gm(column > 99), k.gm(wide), 7)
    check(k, less, a[:, 1:] < column)
    check(k, masked, np.where(column > 99, wide, 7))


@pytest.mark.parametrize("size", [1, 8, 333])
@pytest.mark.parametrize(("mode", "function"), [("GE", np.greater_equal), ("NE", np.not_equal)])
def test_packed_bits_are_looked_up(rng, size, mode, function):
    a = rng.integers(4, size=size, dtype=np.uint8)
    result = ops.compare(k := Kernel(ub_bytes=1024), k.gm(a), 2, mode)
    assert not uses(k, Opcode.SELECT_BITS)
    check(k, result, function(a, 2))


def test_a_lane_without_arithmetic_runs_them_all(rng):
    a, indices = random_bits(rng, (20, 4, 4), "u1"), rng.integers(-4, 4, (20, 2, 1))
    k = Kernel(ub_bytes=4096)
    rgb, index = k.gm(a)[..., :3], k.gm(indices)
    results = (
        ops.take_along_axis(k, rgb, index, 1),
        ops.take(k, rgb[0], index),
        ops.compare(k, rgb, 99, "LT"),
        ops.compare(k, rgb[:, 0], rgb[:, 1, :1], "LT"),
    )
    expected = (
        np.take_along_axis(a[..., :3], indices, 1),
        a[0, indices, :3],
        a[..., :3] < 99,
        a[:, 0, :3] < a[:, 1, :1],
    )
    result = run(k, backend="verilator", config=Config.preset("tiny"))
    for tensor, array in zip(results, expected, strict=True):
        assert_same_bits(result[tensor], array)
