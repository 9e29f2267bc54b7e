"""Random commands that move tiles between UB and GM."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from veclane.isa.arithmetic import Reduce
from veclane.isa.faults import Fault
from veclane.isa.types import MAX_BOUNDARY, MAX_RANK, DType
from veclane.kernel import GmTensor, UbTensor

from .indices import Indices
from .operands import Operands
from .placement import MAX_TABLE_BYTES, Ints, first_outside, place, spread, view
from .rng import DATA_TYPES, INDEX_TYPES, PATTERNS, Rng

#: Elements moved one by one can each take a cycle, so this bounds a command's time.
_MAX_SCATTERED = 384
#: Gaps and offsets can make a table this many times as large as its elements.
_SPARSE_MARGIN = 32

#: The faults that an indexed op is given a reason for. With two, either may come first.
Faults = Collection[Fault]


def load(operands: Operands) -> None:
    shape, dtype = _dma_tile(operands)
    operands.kernel.load(view(operands, shape, dtype), dst=operands.result(shape, dtype))


def store(operands: Operands) -> None:
    shape, dtype = _dma_tile(operands)
    operands.kernel.store(view(operands, shape, dtype), operands.data(shape, dtype))


def _dma_tile(operands: Operands) -> tuple[Ints, np.dtype]:
    rng, dtype = operands.rng, operands.rng.dtype()
    most = min(operands.max_bytes // dtype.itemsize, 2 * _MAX_SCATTERED)
    return rng.shape(_rank(rng), most), dtype


def gather_out_to_ub(operands: Operands, faults: Faults = ()) -> None:
    op = _indexed(operands, each_element=True, faults=faults)
    operands.kernel.gather_out_to_ub(
        op.table, op.index, src_stride=op.strides, **op.arguments, **_outputs(operands, op)
    )


def index_select(operands: Operands, faults: Faults = ()) -> None:
    op = _indexed(operands, each_element=False, cut_only_dim=True, faults=faults)
    operands.kernel.index_select(
        op.table, op.index, src_stride=op.strides, **op.arguments, **_outputs(operands, op)
    )


def scatter_ub_to_out(operands: Operands, faults: Faults = ()) -> None:
    op = _indexed(operands, each_element=True, faults=faults, reduce=_reduction(operands))
    value = operands.scalar(op.table.dtype) if operands.rng.chance(0.2) else _values(operands, op)
    operands.kernel.scatter_ub_to_out(
        op.table, value, op.index, dst_stride=op.strides, **op.arguments
    )


def index_put(operands: Operands, faults: Faults = ()) -> None:
    op = _indexed(operands, each_element=False, faults=faults, reduce=_reduction(operands))
    value = _values(operands, op)
    operands.kernel.index_put(op.table, op.index, value, dst_stride=op.strides, **op.arguments)


def _reduction(operands: Operands) -> Reduce:
    choices = [Reduce.NONE, Reduce.NONE, Reduce.ADD, *Reduce]
    return operands.rng.choice(choices) if operands.may_reduce else Reduce.NONE


@dataclass(frozen=True)
class _Indexed:
    """What the four indexed ops have in common."""

    shape: Ints
    table: GmTensor
    index: UbTensor
    strides: Ints | None
    arguments: dict[str, Any]


def _values(operands: Operands, op: _Indexed) -> UbTensor:
    rng, dtype = operands.rng, op.table.dtype
    if "reduce" in op.arguments and DType.of(dtype).is_float and rng.chance(0.7):
        return operands.source(rng.summands(prod(op.shape), dtype).reshape(op.shape))
    return operands.data(op.shape, dtype)


def _outputs(operands: Operands, op: _Indexed) -> dict[str, Any]:
    dtype = op.table.dtype
    other = operands.scalar(dtype) if operands.rng.chance(0.7) else None
    return {"other": other, "dst": operands.result(op.shape, dtype, op.index)}


def _rank(rng: Rng) -> int:
    return rng.choice([1, 2, rng.randint(1, MAX_RANK), rng.randint(1, MAX_RANK)])


def _indexed(
    operands: Operands,
    *,
    each_element: bool,
    faults: Faults,
    cut_only_dim: bool = False,
    reduce: Reduce = Reduce.NONE,
) -> _Indexed:
    """Without ``faults``, every in-bounds index is safe, so any bytes can serve as the index."""
    rng, leaves_table = operands.rng, Fault.GM_RANGE in faults
    dtype = rng.dtype([each.numpy for each in reduce.types] if reduce else DATA_TYPES)
    index_dtype = rng.choice([t for t in INDEX_TYPES if t.itemsize >= 4 or not leaves_table])
    most = min(operands.max_bytes // max(dtype.itemsize, index_dtype.itemsize), _MAX_SCATTERED)
    # A few lines that keep evicting each other are needed again while their writes are in flight.
    thrashes = bool(reduce) and rng.chance(0.3)
    shape = rng.shape(1 if thrashes else _rank(rng), most, may_be_empty=not faults)
    dim = rng.randrange(len(shape))
    starts = [rng.choice([1, 2, 7, -1, -5]) if rng.chance(0.25) else 0 for _ in shape]
    lengths = [
        _cut(rng, size, may_be_empty=not faults) if d == dim or not cut_only_dim else size
        for d, size in enumerate(shape)
    ]
    active = [max(0, min(length, size)) for length, size in zip(lengths, shape, strict=True)]

    is_sparse = not faults and operands.spare_gm > _SPARSE_MARGIN * MAX_TABLE_BYTES
    is_sparse = is_sparse and rng.chance(0.15)
    table_bytes = rng.length(operands.spare_gm // _SPARSE_MARGIN) if is_sparse else 0
    slice_bytes = max(1, prod(shape) // max(1, shape[dim])) * dtype.itemsize
    slices = (MAX_TABLE_BYTES + table_bytes) // slice_bytes
    boundary = MAX_TABLE_BYTES // slice_bytes if thrashes else _boundary(rng, slices)
    if faults:  # Some values of the index's type are then in bounds, and some are not.
        boundary = max(1, min(boundary, np.iinfo(index_dtype).max))

    coordinates = [range(start, start + n) for start, n in zip(starts, active, strict=True)]
    first = starts[dim] if each_element and operands.dialect == "documented" else 0
    coordinates[dim] = range(first, first + boundary)
    if is_sparse and rng.chance(0.5):
        placement = spread(operands, coordinates, dtype)
    else:
        placement = place(operands, coordinates, dtype, moving=dim if leaves_table else -1)

    index_axes = range(len(shape)) if each_element else [dim]
    patterns = ["collide"] if thrashes else PATTERNS
    index = Indices(rng, index_dtype, boundary, operands.dialect == "device", patterns)
    values = index.draw(
        [shape[d] for d in index_axes],
        [active[d] for d in index_axes],
        dtype.itemsize,
        in_bounds=Fault.INDEX_RANGE in faults or rng.chance(0.3),
    )
    if leaves_table:
        position = [rng.randrange(n) for n in active]
        origin = [first if d == dim else starts[d] + p for d, p in enumerate(position)]
        placement, steps = first_outside(placement, origin, dim)
        steps += rng.choice([0, 0, 0, rng.length(1024)])
        values[tuple(position[d] for d in index_axes)] = steps
        index = replace(index, boundary=steps + rng.randint(1, 3))
    if Fault.INDEX_RANGE in faults:
        for value in index.out_of_bounds(rng.choice([1, 1, 3])):
            values[tuple(rng.randrange(active[d]) for d in index_axes)] = value

    arguments = {
        "dim": dim,
        "index_boundary": index.boundary,
        "start_offset": tuple(starts),
        "end_offset": tuple(start + n for start, n in zip(starts, lengths, strict=True)),
    }
    if reduce:
        arguments["reduce"] = reduce.name.lower()
    tensor = operands.index(values, exact=bool(faults))
    return _Indexed(shape, placement.tensor, tensor, placement.strides, arguments)


def _cut(rng: Rng, size: int, *, may_be_empty: bool) -> int:
    """``end_offset - start_offset`` for an axis of the tile."""
    if rng.chance(0.03):
        return rng.choice([1, -1 if may_be_empty else 1]) * (1 << rng.randrange(62))
    return rng.randint(-1 if may_be_empty else 1, size + 2) if rng.chance(0.2) else size


def _boundary(rng: Rng, most: int) -> int:
    most = max(1, min(most, MAX_BOUNDARY))
    if rng.chance(0.15):
        return rng.choice([most, most, most, 0])
    return rng.length(rng.choice([min(64, most), most]))
