"""A stream of indices as a gather or a scatter: one command in UB, or a whole job from GM to GM."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from veclane import ops
from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config
from veclane.isa.types import DType
from veclane.kernel import GmTensor, Kernel, UbTensor, sparse_table
from veclane.toolchain.cache import digest
from veclane.workloads.method import Method
from veclane.workloads.sampling import Sample, Stream
from veclane.workloads.workload import Op, index_type

from .case import Case, Trial, ceil_div

_PLAIN = Method()
_REDUCE = {"scatter": None, "scatter-add": "add"}
#: By the size of a type, how far it counts exactly both up and down.
_EXACT_COUNT = {1: 127, 2: 251, 4: 1 << 24, 8: 1 << 24}


def stream_case(name: str, op: Op, sample: Sample, method: Method, *, built_in: bool) -> Case:
    if op == "scatter-add" and DType.of(method.element_type) not in Reduce.ADD.types:
        raise ValueError(f"scatter-add does not support {method.dtype}")
    windows = [digest(window.indices.tobytes(), window.weight) for window in sample.windows]
    # The length has already done its work on the windows.
    content = digest(op, replace(method, length=None), windows)
    return Case(name, partial(stream_trials, op, sample, method), content, op, sample, built_in)


def stream_trials(op: Op, sample: Sample, method: Method, config: Config) -> Iterator[Trial]:
    """A window that UB cannot hold runs in pieces, so that every design does the same work."""
    for window in sample.windows:
        size = len(window.indices) if method.whole else method.capacity(config)
        if not size:
            raise ValueError(
                f"a row of {method.row_bytes:,} bytes does not fit ub_bytes={config.ub_bytes}"
            )
        for start in range(0, len(window.indices), size):
            trial = stream_trial(op, window.indices[start : start + size], config, method)
            yield replace(trial, weight=window.weight)


def stream_trial(
    op: Op, stream: Stream, config: Config, method: Method = _PLAIN, *, batch: int = 0
) -> Trial:
    """With a ``batch``, each so many indices are a command of their own."""
    inside, row = stream >= 0, (method.row,) * (method.row > 1)
    touched, ranks = np.unique(stream[inside], return_inverse=True)
    places = (touched[:, None] * method.row + np.arange(method.row)).ravel()
    contents = distinct(len(places), method.element_type).reshape(-1, *row)
    values = -distinct(len(stream) * method.row, method.element_type).reshape(-1, *row)

    k = Kernel(strict=False, ub_bytes=config.ub_bytes)
    table = sparse_table(k, (int(touched.max(initial=0)) + 1, *row), places, contents.ravel())
    indices = stream.astype(index_type(stream))
    if method.whole:
        output = _whole_job(k, op, table, indices, values)
    else:
        output = _commands(k, op, table, indices, values, batch or len(stream))

    if op == "gather":
        expected = np.zeros_like(values)
        expected[inside] = contents[ranks]
    elif op == "scatter-add":
        expected = contents.copy()
        with np.errstate(over="ignore"):
            np.add.at(expected, ranks, values[inside])
    else:
        last_write = np.zeros(len(touched), np.intp)
        np.maximum.at(last_write, ranks, np.flatnonzero(inside))
        expected = values[last_write]

    words = bus_words(places, values.itemsize, config)
    data_words = ceil_div(values.nbytes, config.bus_bytes)
    if method.whole:
        read, written = (words, data_words) if op == "gather" else (data_words, words)
        read += words * (op == "scatter-add")
        words = max(ceil_div(indices.nbytes, config.bus_bytes) + read, written)
    cycles = max(ceil_div(len(stream), config.lanes), data_words if row else 0)
    rows = None if op == "gather" else touched
    return Trial(k, output, expected, values.size, cycles, words, rows)


def _whole_job(
    k: Kernel, op: Op, table: GmTensor, indices: np.ndarray, values: np.ndarray
) -> GmTensor:
    index, pads = k.gm(indices), bool(indices.min() < 0)
    if op == "gather":
        return ops.take(k, table, index, fill=0 if pads else None, wrap_negative=not pads)
    ops.index_copy(
        k, table, index, k.gm(values), reduce=_REDUCE[op], drop=pads, wrap_negative=not pads
    )
    return table


def _commands(
    k: Kernel, op: Op, table: GmTensor, indices: np.ndarray, values: np.ndarray, batch: int
) -> GmTensor | UbTensor:
    index, tile, size = k.ub(indices), k.ub(values), table.shape[0]
    for part in (slice(start, start + batch) for start in range(0, len(indices), batch)):
        match op, table.ndim:
            case "gather", 1:
                k.gather_out_to_ub(table, index[part], size, dim=0, dst=tile[part])
            case "gather", _:
                k.index_select(table, index[part], 0, size, dst=tile[part])
            case _, 1:
                k.scatter_ub_to_out(table, tile[part], index[part], size, dim=0, reduce=_REDUCE[op])
            case _:
                k.index_put(table, index[part], tile[part], 0, size, reduce=_REDUCE[op])
    return tile if op == "gather" else table


def bus_words(elements: np.ndarray, itemsize: int, config: Config) -> int:
    """Distinct words that hold these elements of a table, which starts on a word."""
    return len(np.unique(elements * itemsize // config.bus_bytes))


def distinct(count: int, dtype: np.dtype = _PLAIN.element_type) -> np.ndarray:
    """Nonzero values, as different as the type allows, so that a wrong element is noticed."""
    return (np.arange(count) % _EXACT_COUNT[dtype.itemsize] + 1).astype(dtype)
