"""The programs of the self-checking bench. They fit the smallest buffer that a lane may have."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from veclane.isa.command import CmpMode, Command, MemoryBody
from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.isa.program import Program
from veclane.isa.types import BLOCK_BYTES, REPEAT_BYTES, DType
from veclane.kernel import GmTensor, Kernel, UbTensor, lower

#: The cases of the ops use no more of UB than this.
_WORKING_BYTES = 1024
_SLVERR, _DECERR = 2, 3


@dataclass(frozen=True)
class Case:
    """Its results end up in GM, and depend on nothing that UB held before."""

    name: str
    program: Program
    pushed: bool = False
    """Whether the commands go through the registers, and not on the stream."""
    response: int = 0
    """What GM answers to every access."""


def cases(config: Config) -> Iterator[Case]:
    yield Case("each RAM of the buffer", _fill_buffer(config))
    yield Case("each address bit of the buffer", _walk_buffer(config))
    for name, record in _OPS.items():
        yield Case(name, _program(record))
    yield from _faults(config)
    yield Case("a gather pushed through the registers", _program(_gather), pushed=True)


def noise(label: str, shape: tuple[int, ...], dtype: DTypeLike = np.uint8) -> np.ndarray:
    """Arbitrary bits that, unlike those of NumPy's generators, no release can change."""
    data = hashlib.shake_128(label.encode()).digest(prod(shape) * np.dtype(dtype).itemsize)
    return np.frombuffer(data, dtype).reshape(shape)


def _program(record: Callable[[Kernel], object], ub_bytes: int = _WORKING_BYTES) -> Program:
    kernel = Kernel(strict=False, ub_bytes=ub_bytes)
    record(kernel)
    return lower(kernel)


def _gm(k: Kernel, dtype: DTypeLike, *shape: int) -> GmTensor:
    return k.gm(noise(f"tensor {len(k.tensors)}", shape, dtype))


def _index(k: Kernel, dtype: DTypeLike, boundary: int, *shape: int) -> UbTensor:
    """Indices with repeats, of which some are out of bounds at either end."""
    values = noise("index", shape, np.uint16).astype(np.int64) % (boundary + 4) - 2
    return k.load(k.gm(values.astype(dtype)))


def _show(k: Kernel, *results: UbTensor) -> None:
    for result in results:
        k.store(_gm(k, result.dtype, *result.shape), result)


def _copy(size: int) -> Program:
    return _program(lambda k: _show(k, k.load(_gm(k, np.uint64, size // 8))), size)


def _fill_buffer(config: Config) -> Program:
    return _copy(max(ram_count(config) * ram_bytes(config), _WORKING_BYTES))


def _walk_buffer(config: Config) -> Program:
    """Write a block at 0, at each power of two and at the end, and then read them all."""
    powers = range(BLOCK_BYTES.bit_length() - 1, config.ub_bytes.bit_length() - 1)
    starts = [0, *(1 << power for power in powers), config.ub_bytes - BLOCK_BYTES]

    def record(k: Kernel) -> None:
        buffer = k.ub(np.zeros(config.ub_bytes, np.uint8))
        blocks = [buffer[start : start + BLOCK_BYTES] for start in starts]
        _show(k, *[k.load(_gm(k, np.uint8, BLOCK_BYTES), dst=block) for block in blocks])

    return _program(record, config.ub_bytes)


def _compare_types(k: Kernel) -> None:
    left = noise("left", (REPEAT_BYTES,))
    right = np.where(np.arange(REPEAT_BYTES) % 24 < 8, left, noise("right", left.shape))
    a, b = k.load(k.gm(left)), k.load(k.gm(right))
    for dtype, mode in zip(DType, cycle(CmpMode)):
        count = REPEAT_BYTES // dtype.itemsize - 1
        _show(k, k.compares(a.view(dtype.numpy), b.view(dtype.numpy), mode, count=count))


def _compare_repeats(k: Kernel) -> None:
    values = k.load(_gm(k, np.float16, REPEAT_BYTES))
    k.set_vector_mask(*noise("mask", (2,), np.uint64).tolist())
    _show(k, k.compares(values, 0.5, "LT", repeat_time=2))
    _show(k, k.compares(values.view(np.int32), -7, "GE", mask=41, repeat_time=2))


def _select(k: Kernel) -> None:
    a, b = (k.load(_gm(k, np.float32, 4, 16)) for _ in range(2))
    mask = k.load(k.gm(noise("mask", (4, 32)) % 2))
    _show(k, k.select(a, b, mask))


def _select_bits(k: Kernel) -> None:
    values, bits = k.load(_gm(k, np.uint16, 150)), k.load(_gm(k, np.uint8, 19))
    _show(k, k.select_bits(values, values[3], bits))


def _compress(k: Kernel) -> None:
    values, bits = k.load(_gm(k, np.uint16, 150)), k.load(_gm(k, np.uint8, 19))
    _show(k, *k.compress(values, bits, fill=7))


def _gather(k: Kernel) -> None:
    table, index = _gm(k, np.float32, 90), _index(k, np.int16, 90, 96)
    _show(k, k.gather_out_to_ub(table, index, 90, 0, other=-1))


def _gather_axes(k: Kernel) -> None:
    table, index = _gm(k, np.uint16, 2, 2, 9, 2, 3), _index(k, np.int32, 9, 2, 2, 4, 2, 3)
    _show(k, k.gather_out_to_ub(table, index, 9, 2))


def _scatter(k: Kernel) -> None:
    table, values = _gm(k, np.uint32, 90), k.load(_gm(k, np.uint32, 96))
    k.scatter_ub_to_out(table, values, _index(k, np.int16, 90, 96), 90, 0)
    _show(k, k.load(table[::-3]))


def _index_select(k: Kernel) -> None:
    table, index = _gm(k, np.uint8, 7, 45), _index(k, np.int64, 7, 8)
    _show(k, k.index_select(table, index, 0, 7, other=9))


def _index_put(k: Kernel) -> None:
    table, rows = _gm(k, np.uint8, 7, 45), k.load(_gm(k, np.uint8, 8, 45))
    k.index_put(table, _index(k, np.int8, 7, 8), rows, 0, 7)


_OPS = {
    "compares in each type": _compare_types,
    "set_mask and compares in repeats": _compare_repeats,
    "select": _select,
    "select_bits": _select_bits,
    "compress": _compress,
    "gather": _gather,
    "gather on five axes": _gather_axes,
    "scatter": _scatter,
    "index_select": _index_select,
    "index_put": _index_put,
}


def _faults(config: Config) -> Iterator[Case]:
    """Each has one right outcome, whatever the timing."""
    copy = _copy(BLOCK_BYTES)
    load, store = copy.commands
    assert isinstance(load.body, MemoryBody)

    def only(*commands: Command) -> Program:
        return replace(copy, commands=commands)

    past_ub = replace(load, head=replace(load.head, dst=config.ub_bytes))
    past_gm = replace(load, body=replace(load.body, allocation_end=load.body.allocation_end - 8))
    yield Case("a malformed command", only(load, replace(load, axes=()), store))
    yield Case("a tile past the end of UB", only(past_ub))
    yield Case("an element outside its allocation", only(past_gm))
    yield Case("an error response to a read", only(load), response=_SLVERR)
    yield Case("an error response to a write", only(store), response=_DECERR)
