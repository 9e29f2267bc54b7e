"""Random commands that move tiles between UB and GM."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from veclane.isa.types import MAX_BOUNDARY, MAX_RANK
from veclane.kernel import GmTensor, UbTensor

from .dice import INDEX_TYPES, Dice
from .operands import Operands
from .placement import MOST_TABLE_BYTES, Ints, first_stray, place, spread, view

#: Elements moved one by one can each take a cycle, so this bounds a command's time.
_MOST_SCATTERED = 384
#: Gaps and offsets can make a table this many times as large as its elements.
_SPARSE_MARGIN = 32


def load(operands: Operands) -> None:
    shape, dtype = _dma_tile(operands)
    operands.kernel.load(view(operands, shape, dtype), dst=operands.result(shape, dtype))


def store(operands: Operands) -> None:
    shape, dtype = _dma_tile(operands)
    operands.kernel.store(view(operands, shape, dtype), operands.data(shape, dtype))


def _dma_tile(operands: Operands) -> tuple[Ints, np.dtype]:
    dice, dtype = operands.dice, operands.dice.dtype()
    most = min(operands.most_bytes // dtype.itemsize, 2 * _MOST_SCATTERED)
    return dice.shape(_rank(dice), most), dtype


def gather_out_to_ub(operands: Operands, *, fault: bool = False) -> None:
    op = _indexed(operands, each_element=True, fault=fault)
    operands.kernel.gather_out_to_ub(
        op.table, op.index, src_stride=op.strides, **op.arguments, **_outputs(operands, op)
    )


def index_select(operands: Operands, *, fault: bool = False) -> None:
    op = _indexed(operands, each_element=False, cut_only_dim=True, fault=fault)
    operands.kernel.index_select(
        op.table, op.index, src_stride=op.strides, **op.arguments, **_outputs(operands, op)
    )


def scatter_ub_to_out(operands: Operands, *, fault: bool = False) -> None:
    op = _indexed(operands, each_element=True, fault=fault)
    dtype = op.table.dtype
    value = operands.scalar(dtype) if operands.dice.chance(0.2) else operands.data(op.shape, dtype)
    operands.kernel.scatter_ub_to_out(
        op.table, value, op.index, dst_stride=op.strides, **op.arguments
    )


def index_put(operands: Operands, *, fault: bool = False) -> None:
    op = _indexed(operands, each_element=False, fault=fault)
    value = operands.data(op.shape, op.table.dtype)
    operands.kernel.index_put(op.table, op.index, value, dst_stride=op.strides, **op.arguments)


@dataclass(frozen=True)
class _Indexed:
    """What the four indexed ops have in common."""

    shape: Ints
    table: GmTensor
    index: UbTensor
    strides: Ints | None
    arguments: dict[str, Any]


def _outputs(operands: Operands, op: _Indexed) -> dict[str, Any]:
    dtype = op.table.dtype
    other = operands.scalar(dtype) if operands.dice.chance(0.7) else None
    return {"other": other, "dst": operands.result(op.shape, dtype, op.index)}


def _rank(dice: Dice) -> int:
    return dice.choice([1, 2, dice.randint(1, MAX_RANK), dice.randint(1, MAX_RANK)])


def _indexed(
    operands: Operands, *, each_element: bool, fault: bool, cut_only_dim: bool = False
) -> _Indexed:
    """Draw an op whose every in-bounds index is safe, so that any bytes can serve as its index."""
    dice, dtype = operands.dice, operands.dice.dtype()
    index_dtype = dice.choice([t for t in INDEX_TYPES if t.itemsize >= 4 or not fault])
    most = min(operands.most_bytes // max(dtype.itemsize, index_dtype.itemsize), _MOST_SCATTERED)
    shape = dice.shape(_rank(dice), most, may_be_empty=not fault)
    dim = dice.randrange(len(shape))

    is_sparse = not fault and operands.spare_gm > _SPARSE_MARGIN * MOST_TABLE_BYTES
    is_sparse = is_sparse and dice.chance(0.15)
    table_bytes = dice.length(operands.spare_gm // _SPARSE_MARGIN) if is_sparse else 0
    table_bytes += MOST_TABLE_BYTES

    starts = [dice.choice([1, 2, 7, -1, -5]) if dice.chance(0.25) else 0 for _ in shape]
    lengths = list(shape)
    for d in [dim] if cut_only_dim else range(len(shape)):
        if dice.chance(0.2):
            lengths[d] = dice.randint(1 if fault else -1, shape[d] + 2)
        if dice.chance(0.03):
            lengths[d] = dice.choice([1, 1 if fault else -1]) * (1 << dice.randrange(62))
    active = [max(0, min(length, size)) for length, size in zip(lengths, shape, strict=True)]

    slice_bytes = max(1, prod(shape) // max(1, shape[dim])) * dtype.itemsize
    most_slices = min(max(1, table_bytes // slice_bytes), MAX_BOUNDARY)
    boundary = dice.choice([dice.length(min(64, most_slices)), dice.length(most_slices)])
    if dice.chance(0.15):
        boundary = dice.choice([most_slices, most_slices, most_slices, 1 if fault else 0])
    coordinates = [range(start, start + n) for start, n in zip(starts, active, strict=True)]
    first = starts[dim] if each_element and operands.dialect == "documented" else 0
    coordinates[dim] = range(first, first + boundary)
    if is_sparse and dice.chance(0.5):
        placement = spread(operands, coordinates, dtype)
    else:
        placement = place(operands, coordinates, dtype, moving=dim if fault else -1)

    index_shape = shape if each_element else (shape[dim],)
    values = _index_values(dice, index_shape, index_dtype, boundary, dtype.itemsize)
    if fault:
        position = tuple(dice.randrange(n) for n in active)
        origin = [first if d == dim else starts[d] + p for d, p in enumerate(position)]
        placement, stray = first_stray(placement, origin, dim)
        stray += dice.choice([0, 0, 0, dice.length(1024)])
        values[position if each_element else position[dim]] = stray
        boundary = stray + dice.randint(1, 3)
    arguments = {
        "dim": dim,
        "index_boundary": boundary,
        "start_offset": tuple(starts),
        "end_offset": tuple(start + n for start, n in zip(starts, lengths, strict=True)),
    }
    index = operands.index(values, faulty=fault)
    return _Indexed(shape, placement.tensor, index, placement.strides, arguments)


def _index_values(
    dice: Dice, shape: Ints, dtype: np.dtype, boundary: int, itemsize: int
) -> np.ndarray:
    """Indices of which some, none or all are negative, at the boundary or wrong in a high bit."""
    count = prod(shape)
    inside = dice.indices(count, max(1, min(boundary, np.iinfo(dtype).max + 1)), itemsize)
    edges = dice.arrays.choice([-1, -boundary, -boundary - 1, boundary, boundary - 1], count)
    strays = [inside - boundary, edges, inside | dice.single_bits(count, dtype).astype(np.int64)]
    stray = np.choose(dice.arrays.integers(0, len(strays), count), strays)
    share = dice.choice([0, 0, 0, 0.05, 0.05, 0.3, 0.3, 1])
    return np.where(dice.arrays.random(count) < share, stray, inside).astype(dtype).reshape(shape)
