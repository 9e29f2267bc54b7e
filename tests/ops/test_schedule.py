"""The commands of tiles, and of calls, overtake one another without changing any result."""

import numpy as np
import pytest
from hypothesis import given, settings

from veclane import ops
from veclane.isa.ops import Opcode
from veclane.kernel import Kernel, lower
from veclane.sim import run

from . import cases
from .cases import assert_same_bits

LOAD, GATHER, STORE = Opcode.LOAD, Opcode.INDEX_SELECT, Opcode.STORE


def opcodes(k):
    return [command.head.opcode for command in lower(k).commands]


def small_take(k, index=1):
    return ops.take(k, k.gm(np.arange(4.0)), k.gm([index]))


def test_reads_run_two_calls_ahead_of_stores():
    k = Kernel()
    for _ in range(4):
        small_take(k)
    assert opcodes(k) == [
        *(LOAD,),
        *(LOAD, GATHER),
        *(LOAD, GATHER, STORE),
        *(LOAD, GATHER, STORE),
        *(GATHER, STORE),
        *(STORE,),
    ]
    assert {(origin.op, origin.file) for origin in lower(k).origins} == {("ops.take", __file__)}


def test_sums_start_with_their_short_tile_and_go_ahead_of_later_gathers():
    k = Kernel()
    table, pairs = k.gm(np.zeros((9, 8), np.float32)), k.gm(np.zeros(2100, np.int32))
    ops.aggregate(k, k.gm(np.zeros((9, 8), np.float32)), pairs, table, pairs)
    indexed = [c for c in lower(k).commands if c.head.opcode.is_indexed]
    assert [c.head.opcode for c in indexed] == [GATHER, Opcode.INDEX_PUT] * (len(indexed) // 2)
    first, second, *_ = (c.axes[0].size for c in indexed[::2])
    assert first < second


def test_weights_are_repeated_just_before_the_scatter_that_needs_the_bus():
    k = Kernel()
    out, table = (k.gm(np.zeros((256, 32), np.float32)) for _ in range(2))
    pairs = k.gm(np.zeros(400, np.int32))
    ops.aggregate(k, out, pairs, table, pairs, weights=k.gm(np.ones(400, np.float32)))
    with_rows = [c.head.opcode for c in lower(k).commands if c.head.rank == 2]
    assert with_rows[:8] == [GATHER, LOAD, *(GATHER, LOAD, Opcode.INDEX_PUT) * 2]


def test_nothing_passes_a_command_of_the_users():
    k = Kernel()
    small_take(k)
    k.reset_mask()
    small_take(k)
    assert opcodes(k) == [LOAD, GATHER, STORE, Opcode.SET_MASK, LOAD, GATHER, STORE]


def test_only_the_later_tiles_of_a_call_keep_cached_lines():
    k = Kernel(ub_bytes=4096)
    for _ in range(2):
        ops.take(k, k.gm(np.arange(4.0)), k.gm(np.zeros(100, int)))
    kept = [c.head.keep_lines for c in lower(k).commands if c.head.opcode is GATHER]
    assert len(kept) > 4
    assert kept == [False, *[True] * (len(kept) // 2 - 1)] * 2


def test_a_tile_keeps_no_lines_if_those_before_it_went_in_bursts():
    """Bursts leave the cache as it was, with the lines of the kernel's last run in it."""
    k = Kernel(ub_bytes=16384)
    ops.take(k, k.gm(np.zeros((3, 385), np.float32)), k.gm([1]))
    *rows, element = (c.head for c in lower(k).commands if c.head.opcode is GATHER)
    assert ({head.rank for head in rows}, element.rank) == ({2}, 1)
    assert not element.keep_lines


def test_a_bad_index_stops_the_lane_between_the_updates_before_it_and_after_it():
    k = Kernel()
    before, after = k.gm([0, 0]), k.gm([0, 0])
    ops.index_copy(k, before, 1, 7, drop=True)
    small_take(k, 8)
    ops.index_copy(k, after, 1, 7, drop=True)
    small_take(k, 9)
    with pytest.raises(IndexError, match="index 8,") as caught:
        run(k, backend="model")
    assert [caught.value.result[each].tolist() for each in (before, after)] == [[0, 7], [0, 0]]


def test_a_bad_index_comes_after_an_earlier_update_through_a_flat_copy():
    k = Kernel(ub_bytes=1024)
    a = k.gm(np.zeros((20, 6), np.int32))[:, :5]
    ops.put_along_axis(k, a, k.gm(np.arange(100)), 7, None)
    small_take(k, 8)
    with pytest.raises(IndexError, match="index 8,") as caught:
        run(k, backend="model")
    assert (caught.value.result[a] == 7).all()


@settings(max_examples=30)
@given(cases.kernels, cases.generators)
def test_calls_that_share_tensors_equal_numpy(k, rng):
    """Every array holds indices into any other, so each call can use any earlier result."""
    length = int(rng.choice([3, 40]))
    arrays = [rng.integers(length, size=length, dtype=np.int32) for _ in range(4)]
    tensors = [k.gm(array) for array in arrays]
    for _ in range(8):
        chosen = rng.integers(len(arrays), size=3)
        (a, b, c), (x, y, z) = ([each[n] for n in chosen] for each in (arrays, tensors))
        match rng.integers(4):
            case 0:
                arrays.append(a[b])
                tensors.append(ops.take(k, x, y))
            case 1:
                arrays.append(np.where(a, b, c))
                tensors.append(ops.where(k, x, y, z))
            case 2:
                a[b.copy()] = c.copy()
                ops.index_copy(k, x, y, z)
            case 3:
                np.minimum.at(a, b.copy(), c[c])
                ops.aggregate(k, x, y, z, z, reduce="min")
    result = run(k, backend="model")
    for tensor, array in zip(tensors, arrays, strict=True):
        assert_same_bits(result[tensor], array)
