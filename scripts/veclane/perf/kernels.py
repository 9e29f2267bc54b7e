"""The kernels of the built-in rates. ``count`` is their size, in elements of four bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import prod

import numpy as np

from veclane import ops
from veclane.isa.config import Config
from veclane.isa.types import DType
from veclane.kernel import Kernel, UbTensor
from veclane.workloads.method import Method
from veclane.workloads.patterns import PATTERNS, TABLE_ELEMENTS, generator
from veclane.workloads.workload import Op

from .case import Trial, ceil_div
from .streams import bus_words, distinct, stream_trial

ITEM_BYTES = 4
ROW_ELEMENTS = 256 // ITEM_BYTES
_TILE_ROW = (16, 4)
_BAG_TABLE, _BAGS = (100_000, 32), 256
_FLOAT_OPERATIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}
_NUMBER_TYPES = tuple(member.numpy for member in DType if member is not DType.BOOL)
_DATA_TYPES = tuple(map(np.dtype, (np.uint8, np.float16, np.float32, np.float64)))
_MASK_TYPES = tuple(map(np.dtype, (np.bool_, np.int16, np.int32)))


def compares(
    config: Config, count: int, types: Sequence[np.dtype] = _NUMBER_TYPES
) -> Iterator[Trial]:
    for dtype in types:
        k, data = _kernel(config), _numbers(count * ITEM_BYTES // dtype.itemsize, dtype)
        bits = k.compares(k.ub(data), 50, "LT")
        yield _vector(k, bits, _packed(data < 50), data.nbytes, config, dtype.name)


def select(
    config: Config,
    count: int,
    types: Sequence[np.dtype] = _DATA_TYPES,
    mask_types: Sequence[np.dtype] = _MASK_TYPES,
) -> Iterator[Trial]:
    size = count * ITEM_BYTES
    for dtype in types:
        for mask_type in mask_types:
            wider = max(dtype.itemsize, mask_type.itemsize)
            k, data = _kernel(config), _numbers(size // wider, dtype)
            mask = _coins(len(data)).astype(mask_type)
            chosen = k.select(k.ub(data), 0, k.ub(mask))
            variant = f"{dtype.name} with a mask of {mask_type.name}"
            yield _vector(k, chosen, np.where(mask, 0, data), size, config, variant)


def select_bits(config: Config, count: int) -> Iterator[Trial]:
    for dtype in _DATA_TYPES:
        k, data = _kernel(config), _numbers(count * ITEM_BYTES // dtype.itemsize, dtype)
        keep = _coins(len(data))
        chosen = k.select_bits(k.ub(data), 0, k.ub(_packed(keep)))
        yield _vector(k, chosen, np.where(keep, data, 0), data.nbytes, config, dtype.name)


def compress(config: Config, count: int) -> Iterator[Trial]:
    for dtype in _DATA_TYPES[:3]:
        k, data, keep = _kernel(config), _numbers(count, dtype), _coins(count)
        packed, _ = k.compress(k.ub(data), k.ub(_packed(keep)))
        expected = np.pad(data[keep], (0, count - keep.sum()))
        yield replace(_vector(k, packed, expected, data.nbytes, config, dtype.name), work=count)


def elementwise(config: Config, count: int) -> Iterator[Trial]:
    for op, function in _FLOAT_OPERATIONS.items():
        k, (a, b) = _kernel(config), _numbers(2 * count, np.dtype(np.float32)).reshape(2, -1) / 7
        result = k.elementwise(op, k.ub(a), k.ub(b))
        yield _vector(k, result, function(a, b), a.nbytes, config, op)


def aggregate(config: Config, count: int, *, in_order: bool) -> Iterator[Trial]:
    """An embedding bag of ``count / 2`` random rows, as a whole job. They may come bag by bag."""
    table = distinct(prod(_BAG_TABLE)).reshape(_BAG_TABLE)
    draw = partial(generator().randint, size=count // 2, dtype=np.int32)
    columns, rows = draw(len(table)), np.sort(draw(_BAGS)) if in_order else draw(_BAGS)
    k, sums = _kernel(config), np.zeros((_BAGS, table.shape[1]), table.dtype)
    ops.aggregate(k, out := k.gm(sums), k.gm(rows), k.gm(table), k.gm(columns))
    np.add.at(sums, rows, table[columns])
    size = (len(np.unique(columns)) + len(np.unique(rows))) * table[0].nbytes
    words = ceil_div(size + rows.nbytes + columns.nbytes, config.bus_bytes)
    yield Trial(k, out, sums, table[columns].size, bus_words=words)


def stream(op: Op, pattern: str, config: Config, count: int, batch: int = 0) -> Iterator[Trial]:
    """A pattern in one command, or in one for each ``batch`` of indices."""
    yield stream_trial(op, PATTERNS[pattern](count), config, batch=batch)


def gather_3d(config: Config, count: int) -> Iterator[Trial]:
    k, table = _kernel(config), distinct(TABLE_ELEMENTS).reshape(-1, *_TILE_ROW)
    index = generator().randint(len(table), size=count, dtype=np.int32).reshape(-1, *_TILE_ROW)
    picked = k.gather_out_to_ub(k.gm(table), k.ub(index), len(table), dim=0)
    places = np.take_along_axis(np.arange(table.size).reshape(table.shape), index, axis=0)
    cycles, words = ceil_div(count, config.lanes), bus_words(places, ITEM_BYTES, config)
    yield Trial(k, picked, table.ravel()[places], count, cycles, words)


def rows(op: Op, config: Config, count: int, *, whole: bool = False) -> Iterator[Trial]:
    """Different rows of 256 bytes, with ``2 * count`` elements, or ``8 * count`` in a whole job."""
    indices = generator().permutation(TABLE_ELEMENTS // ROW_ELEMENTS)
    indices = indices[: (8 if whole else 2) * count // ROW_ELEMENTS]
    trial = stream_trial(op, indices, config, Method(row=ROW_ELEMENTS, whole=whole))
    size = trial.work * ITEM_BYTES
    yield replace(trial, work=size, bus_words=ceil_div(size, config.bus_bytes))


def load(config: Config, count: int) -> Iterator[Trial]:
    k, data = _kernel(config), distinct(2 * count)
    words = ceil_div(data.nbytes, config.bus_bytes)
    yield Trial(k, k.load(k.gm(data)), data, data.nbytes, bus_words=words)


def store(config: Config, count: int) -> Iterator[Trial]:
    k, data = _kernel(config), distinct(2 * count)
    k.store(target := k.gm(-data), k.ub(data))
    yield Trial(k, target, data, data.nbytes, bus_words=ceil_div(data.nbytes, config.bus_bytes))


def _kernel(config: Config) -> Kernel:
    return Kernel(strict=False, ub_bytes=config.ub_bytes)


def _numbers(count: int, dtype: np.dtype) -> np.ndarray:
    return generator().randint(1, 100, count).astype(dtype)


def _coins(count: int) -> np.ndarray:
    return generator().rand(count) < 0.5


def _packed(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, bitorder="little")


def _vector(
    k: Kernel, output: UbTensor, expected: np.ndarray, size: int, config: Config, variant: str
) -> Trial:
    return Trial(k, output, expected, size, ceil_div(size, config.width), variant=variant)
