"""``aggregate``: a gather, a product and a reducing scatter, with no stop in GM between them."""

from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

import numpy as np

from veclane.isa.arithmetic import Operation
from veclane.kernel import Kernel, operands
from veclane.kernel.arithmetic import reduction_for, require_supported
from veclane.kernel.integers import Shape, flag
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, Scalar, UbTensor

from .arguments import apart_from, index_tensor, indexed_axis, tensor_or_scalar, widened
from .loop import Buffer, Loop, Tile
from .pipeline import call, run_fastest
from .transfers import check_unused_indices
from .views import broadcast, common_shape, still_axes
from .walk import Walk, forms


def aggregate(
    k: Kernel,
    out: GmTensor,
    rows: GmTensor,
    table: GmTensor,
    columns: GmTensor,
    *,
    weights: GmTensor | Scalar | None = None,
    reduce: str = "add",
    drop: bool = False,
) -> None:
    """For each ``i`` in order, ``out[rows[i]] += weights[i] * table[columns[i]]``.

    An index that is negative or too large is an error, unless ``drop``, which skips its pair.
    """
    with call(k, "aggregate", padded=flag("drop", drop), wrap_negative=False) as recording:
        out = operands.gm_tensor(recording, "out", out)
        table = _table(recording, out, table)
        reduction_for(reduce, out.dtype)
        given = {"rows": rows, "columns": columns}
        lists = {name: index_tensor(recording, value, name) for name, value in given.items()}
        pairs = common_shape(**{name: tensor.shape for name, tensor in lists.items()})

        walks = []
        for (name, indices), tensor in zip(lists.items(), (out, table), strict=True):
            indices = apart_from(recording, out, indices)
            walk = Walk.by_slices(tensor, broadcast(name, indices, pairs), indexed_axis(tensor, 0))
            walks.append(walk := replace(walk, given=indices, name=name))
            if prod(pairs):
                check_unused_indices(recording, walk)

        factors = []
        if weights is not None:
            require_supported("a product with weights", out.dtype, Operation.MUL.types)
            tensor_or_scalar(recording, "weights", weights, out.dtype)
        if isinstance(weights, GmTensor):
            column = broadcast("weights", apart_from(recording, out, weights), pairs)
            column = column[..., *[None] * (out.ndim - 1)]
            factors.append(widened(recording, broadcast("weights", column, walks[0].base.shape)))

        loops = (
            _loop(k, recording, each, factor[0] if factor else weights, reduce, drop)
            for each, factor in forms(walks, factors, writes=True)
        )
        run_fastest(recording, loops)


def _table(recording: Recording, out: GmTensor, table: object) -> GmTensor:
    table = operands.gm_tensor(recording, "table", table)
    operands.require_type("table", table, out.dtype)
    if not out.ndim or not table.ndim or table.shape[1:] != out.shape[1:]:
        raise ValueError(
            f"out has shape {out.shape} and table has shape {table.shape}, "
            "but both must have a first axis, and the same shape after it"
        )
    return apart_from(recording, out, table)


def _loop(
    k: Kernel,
    recording: Recording,
    walks: list[Walk],
    weights: Any,
    reduce: str,
    drop: bool,
) -> Loop:
    rows, columns = walks
    dtype, row_buffer = rows.base.dtype, rows.index_buffer()
    data_buffer = Buffer(dtype, fewest_copies=2 if weights is None else 3)
    buffers = {"row": row_buffer, "column": columns.index_buffer(), "data": data_buffer}
    if isinstance(weights, GmTensor):
        buffers["weight"] = Buffer(dtype, weights)
    if drop:

        def indices(tile_shape: Shape) -> int:
            return prod(row_buffer.shape(tile_shape))

        signed = row_buffer.dtype if row_buffer.dtype.kind == "i" else np.dtype(np.int64)
        buffers["bits"] = Buffer.of_bits(indices)
        buffers["kept"] = Buffer(signed, length=indices)

    def work(tile: Tile, *tensors: UbTensor) -> None:
        ub: dict[str, Any] = dict(zip(buffers, tensors, strict=True))
        row, data = ub["row"], ub["data"]
        columns.gather(recording, tile, ub["column"], 0, data)
        if drop:
            row = _without_padding(k, row, ub["column"], columns.boundary, ub["bits"], ub["kept"])
        if weights is not None:
            k.elementwise("mul", ub.get("weight", weights), data, dst=data)
        rows.scatter(recording, tile, row, data, reduce)

    return Loop(
        rows.base.shape,
        list(buffers.values()),
        work,
        gather=columns.gather_cycles,
        scatter=partial(rows.scatter_cycles, reduce=reduce),
        ordered=still_axes(rows.base),
        single=rows.batched,
        starts_short=True,
    )


def _without_padding(
    k: Kernel, row: UbTensor, column: UbTensor, boundary: int, bits: UbTensor, kept: UbTensor
) -> UbTensor:
    """``row``, with -1 wherever ``column`` is out of range. No value leaves every bit unchanged."""
    unsigned = column.view(f"u{column.dtype.itemsize}")
    if boundary:
        k.compares(unsigned, min(boundary - 1, np.iinfo(column.dtype).max), "LE", dst=bits)
    else:
        k.compares(unsigned, 0, "LT", dst=bits)
    kept = kept.reshape(row.shape)
    signed = row if row.dtype == kept.dtype else k.cast(row, kept.dtype, dst=kept)
    return k.select_bits(signed, -1, bits, dst=kept)
