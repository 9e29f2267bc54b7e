"""The promised rates, by `Result.cycles` at latency 64 with operands already in UB."""

import numpy as np
import pytest

from veclane import ops
from veclane.isa.types import DType

from .lanes import READERS, SIZES, WRITERS, put, take

KIB = 1024
STREAM = 16384
TABLE = np.arange(1, 2**20 + 1, dtype=np.float32)
BUS_BYTES = 32
INDEX_STREAMS = {
    "random": np.random.default_rng(0).integers(0, TABLE.size, STREAM, np.int32),
    "consecutive": np.arange(STREAM, dtype=np.int32),
}
VECTOR_RATES = pytest.mark.parametrize(
    ("preset", "least"), [("default", 31), pytest.param("wide", 230, marks=pytest.mark.slow)]
)


def noise(count, dtype):
    return np.frombuffer(np.random.default_rng(1).bytes(count * np.dtype(dtype).itemsize), dtype)


def random_rows(count):
    """A table of 256-byte rows, and the numbers of some."""
    table = TABLE.reshape(-1, 64)
    return table, np.random.default_rng(2).integers(0, len(table), count, np.int32)


@VECTOR_RATES
@pytest.mark.parametrize("dtype", DType, ids=lambda dtype: dtype.name)
def test_compares(make_lane, preset, least, dtype):
    lane = make_lane(preset, "verilator")
    k = lane.kernel()
    k.compares(k.ub(noise(64 * KIB // dtype.itemsize, dtype.numpy)), 1, "LT")
    assert 64 * KIB / lane.run(k).cycles >= least


@VECTOR_RATES
@pytest.mark.parametrize("dtype", SIZES, ids=str)
@pytest.mark.parametrize("mask_type", SIZES[:3], ids=str)
def test_select(make_lane, preset, least, dtype, mask_type):
    lane = make_lane(preset, "verilator")
    k, count = lane.kernel(), 64 * KIB // max(dtype.itemsize, mask_type.itemsize)
    k.select(k.ub(noise(count, dtype)), 1, k.ub(noise(count, mask_type) & 1))
    assert 64 * KIB / lane.run(k).cycles >= least


@VECTOR_RATES
@pytest.mark.parametrize("dtype", SIZES, ids=str)
def test_select_bits(make_lane, preset, least, dtype):
    lane = make_lane(preset, "verilator")
    k, count = lane.kernel(), 64 * KIB // dtype.itemsize
    k.select_bits(k.ub(noise(count, dtype)), 1, k.ub(noise(count // 8, np.uint8)))
    assert 64 * KIB / lane.run(k).cycles >= least


@pytest.mark.parametrize("dtype", SIZES[:3], ids=str)
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_compress(default, dtype, share):
    k, flags = default.kernel(), np.random.default_rng(3).random(STREAM) < share
    k.compress(k.ub(noise(STREAM, dtype)), k.ub(np.packbits(flags)))
    assert STREAM / default.run(k).cycles >= 7


@pytest.mark.parametrize(
    ("stream", "latency", "least"),
    [("random", 64, 0.97), ("consecutive", 64, 7), ("random", 200, 0.95)],
)
def test_gather(default, stream, latency, least):
    k = default.kernel()
    take(k, READERS[0], k.gm(TABLE), INDEX_STREAMS[stream], TABLE.size)
    assert STREAM / default.run(k, latency=latency).cycles >= least


def test_a_random_gather_keeps_ddr4_busy(default):
    """The table is so large that few reads hit an open row. Each element costs a burst."""
    k, size, count = default.kernel(), 1 << 28, 6000
    index = np.random.default_rng(0).integers(0, size, count, np.int32)
    take(k, READERS[0], k.gm(np.broadcast_to(np.float32(0), size)), index, size)
    result = default.run(k, dram="ddr4-3200", clock_mhz=800)
    assert result.dram["row_hit_rate"] < 0.05
    gigabytes_a_second = 64 * count / result.cycles * 0.8
    assert gigabytes_a_second >= 0.85 * 20.54


def test_a_scatter_add_uses_the_bytes_that_it_fetches(default):
    k, index = default.kernel(), INDEX_STREAMS["consecutive"][:1024]
    put(k, WRITERS[0], k.gm(TABLE[:1024]), index, TABLE[:1024], 1024, reduce="add")
    figures = default.run(k, dram="hbm2").dram
    assert figures["bytes_fetched"] >= figures["bytes_delivered"] == figures["bytes_used"] == 4096


@pytest.mark.parametrize(("stream", "least"), [("random", 0.97), ("consecutive", 7)])
def test_scatter(default, stream, least):
    k = default.kernel()
    put(k, WRITERS[0], k.gm(TABLE), INDEX_STREAMS[stream], -TABLE[:STREAM], TABLE.size)
    assert STREAM / default.run(k).cycles >= least


@pytest.mark.parametrize("dim", range(3))
def test_gather_in_a_tile_with_a_short_last_axis(default, dim):
    k, shape = default.kernel(), [64, 64, 4]
    index = INDEX_STREAMS["random"].reshape(shape)
    shape[dim] *= TABLE.size // STREAM
    k.gather_out_to_ub(k.gm(TABLE.reshape(shape)), k.ub(index % shape[dim]), shape[dim], dim)
    assert STREAM / default.run(k).cycles >= 0.97


def test_many_short_gathers(default):
    k = default.kernel()
    table = k.gm(TABLE)
    for index in INDEX_STREAMS["consecutive"].reshape(64, 256):
        take(k, READERS[0], table, index, TABLE.size)
    assert STREAM / default.run(k).cycles >= 6


@pytest.mark.parametrize("op", ["index_put", "index_select", "load", "store"])
def test_128_kib_of_rows(default, op):
    k, (table, index) = default.kernel(), random_rows(512)
    if op == "index_put":
        put(k, op, k.gm(table), index, -table[:512], len(table))
    elif op == "index_select":
        take(k, op, k.gm(table), index, len(table))
    elif op == "load":
        k.load(k.gm(table[:512]))
    else:
        k.store(k.gm(table[:512]), k.ub(-table[:512]))
    assert 128 * KIB / default.run(k).cycles >= 0.95 * BUS_BYTES


@pytest.mark.parametrize("index_type", ["int32", "int64"])
def test_take_from_gm_to_gm(default, index_type):
    k, (table, index) = default.kernel(), random_rows(2048)
    taken = ops.take(k, k.gm(table), k.gm(index.astype(index_type)))
    result = default.run(k)
    assert np.array_equal(result[taken], table[index])
    assert 2048 * 256 / result.cycles >= 0.9 * BUS_BYTES


@pytest.mark.parametrize(
    ("dtype", "source", "shape", "least"),
    [
        ("f4", (2,), (8192, 2), 31),
        ("f4", (3,), (5461, 3), 24),
        ("f4", (64, 1), (64, 256), 28),
        ("f2", (16, 1), (16, 2048), 24),
        ("u1", (1024, 1), (1024, 64), 16),
    ],
    ids=str,
)
def test_broadcast(default, dtype, source, shape, least):
    k, values = default.kernel(), noise(np.prod(source), dtype).reshape(source)
    copies = k.broadcast(k.ub(values), shape)
    result = default.run(k)
    assert result[copies].tobytes() == np.broadcast_to(values, shape).tobytes()
    assert copies.nbytes / result.cycles >= least
