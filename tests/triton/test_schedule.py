"""Trimming, batching, splitting and reordering change cycles, and no result."""

import numpy as np
import pytest

import veclane.triton as triton
import veclane.triton.language as tl
from veclane import ops
from veclane.kernel import Kernel
from veclane.sim import Config, Memory, run

TINY = Config.preset("tiny")


@triton.jit
def rows(table, ids, out, n, width, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    row = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None]
    column = (tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    inside = (row < n) & (column < width)
    picked = tl.load(table + tl.load(ids + row, row < n) * width + column, inside)
    tl.store(out + row * width + column, picked, inside)


def look_up(n, width, block):
    rng = np.random.default_rng(0)
    table, ids = rng.random((50, width), np.float32), rng.integers(50, size=n)
    out = np.zeros((n, width), np.float32)
    grid = triton.cdiv(n, block), triton.cdiv(width, block)
    rows[grid](table, ids, out, n, width, block, block)
    assert np.array_equal(out, table[ids])
    return table, ids


@pytest.mark.parametrize(
    ("n", "width", "block", "commands"),
    [
        pytest.param(64, 4, 4, 3, id="sixteen programs are one batch"),
        pytest.param(9, 1, 1, 3, id="blocks of one element"),
        pytest.param(66, 4, 4, 6, id="the last program differs"),
        pytest.param(3, 5, 1024, 3, id="a block of 4 MiB is trimmed to fit"),
        pytest.param(128, 128, 128, 17, id="a block of 64 KiB moves in eight pieces"),
    ],
)
def test_commands_of_a_look_up(lane, n, width, block, commands):
    look_up(n, width, block)
    assert lane.launches[0].commands == commands


@pytest.mark.usefixtures("lane")
@pytest.mark.parametrize("block", [4, 5000])
def test_a_program_sees_what_earlier_ones_wrote(block):
    @triton.jit
    def chain(x, BLOCK: tl.constexpr):
        i = tl.arange(0, BLOCK)
        before = x + tl.program_id(0) * BLOCK
        tl.store(before + BLOCK + i, tl.load(before + (BLOCK - 1 - i)) * 2 + 1)

    x = np.tile(np.arange(block, dtype=np.int32), (6, 1))
    chain[(5,)](x, block)
    assert np.array_equal(x[1:], x[:-1, ::-1] * 2 + 1)


@pytest.mark.usefixtures("lane")
@pytest.mark.parametrize("keep", [lambda i: i < 5, lambda i: i < 7, lambda i: i >= 0])
def test_a_fill_that_is_stored_is_not_trimmed(keep):
    @triton.jit
    def kernel(x, out, keep: tl.constexpr):
        i = tl.arange(0, 8)
        value = tl.load(x + i, i < 5, other=7)
        tl.store(out + i, tl.where(value > 2, value + i, 0), keep(i))

    kernel[(1,)](np.arange(5, dtype=np.int32), out := np.full(8, -1, np.int32), keep)
    assert np.array_equal(out, np.where(keep(np.arange(8)), [0, 0, 0, 6, 8, 12, 13, 14], -1))


@pytest.mark.usefixtures("lane")
def test_a_short_row_keeps_its_fill_and_its_scalar():
    @triton.jit
    def kernel(table, ids, out):
        row, column = tl.arange(0, 3)[:, None], tl.arange(0, 4)[None, :]
        index = tl.load(ids + row)
        pointers = table + index * 4 + column
        tl.store(out + row * 4 + column, tl.load(pointers, index >= 0, other=-2))
        tl.store(pointers, 258, index > 0)

    table, out = np.arange(12, dtype=np.int16).reshape(3, 4), np.zeros((3, 4), np.int16)
    kernel[(1,)](table, np.int32([2, -1, 0]), out)
    assert out.tolist() == [[8, 9, 10, 11], [-2] * 4, [0, 1, 2, 3]]
    assert table.tolist() == [[0, 1, 2, 3], [4, 5, 6, 7], [258] * 4]


@pytest.mark.usefixtures("lane")
def test_a_result_replaces_its_source_when_ub_is_short():
    @triton.jit
    def kernel(x, N: tl.constexpr):
        value = tl.load(x + tl.arange(0, N))
        tl.store(x + tl.arange(0, N), tl.where(value > 9, value * value, 1) - 2)

    x = np.arange(30_000, dtype=np.float32)
    expected = np.where(x > 9, x * x, 1) - 2
    kernel[(1,)](x, len(x))
    assert np.array_equal(x, expected)


@triton.jit
def follow(links, out, STEPS: tl.constexpr):
    position = tl.load(links + tl.program_id(0))
    for _ in range(STEPS - 1):
        position = tl.load(links + position)
    tl.store(out + tl.program_id(0), position)


@pytest.mark.slow
def test_each_scalar_load_waits_for_the_memory():
    with triton.device(config=TINY, memory=Memory(latency=100)) as lane:
        follow[(2,)](np.int32([3, 0, 1, 2]), out := np.zeros(2, np.int32), 2)
    assert (out.tolist(), lane.launches[0].scalar_loads) == ([2, 3], 4)
    assert 5 * 100 < lane.launches[0].cycles < 5 * 200


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n", "width", "block"), [(512, 128, 128), (128, 128, 128), (300, 80, 128), (512, 2, 2)]
)
def test_a_look_up_is_nearly_as_fast_as_take(n, width, block):
    with triton.device(backend="verilator") as lane:
        table, ids = look_up(n, width, block)
    k = Kernel()
    ops.take(k, k.gm(table), k.gm(ids))
    assert lane.launches[0].cycles <= 1.3 * run(k, backend="verilator").cycles
