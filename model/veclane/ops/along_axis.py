"""``take_along_axis`` and ``put_along_axis``: an index for each element."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

from veclane.kernel import Kernel, operands
from veclane.kernel.integers import Integer, Shape, flag
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, Scalar, UbTensor

from .arguments import (
    apart_from,
    assigned,
    check_indices,
    copy,
    flattened,
    index_tensor,
    indexed_axis,
)
from .pipeline import call, run_tiles
from .tiling import TILE_AXES, Buffer, Tile
from .views import broadcast, common_shape, merged, repeated, with_axis


def take_along_axis(
    k: Kernel,
    a: GmTensor,
    indices: GmTensor,
    axis: Integer | None,
    *,
    fill: Scalar | None = None,
    wrap_negative: bool = True,
) -> GmTensor:
    """``np.take_along_axis``. An index out of range reads ``fill``, or else is an error."""
    padded = fill is not None
    with call(k, "take_along_axis", padded=padded, wrap_negative=wrap_negative) as recording:
        a = operands.gm_tensor(recording, "a", a)
        operands.scalar(recording, "fill", 0 if fill is None else fill, a.dtype)
        if axis is None:
            a, axis = flattened(recording, a), 0
        indices = index_tensor(recording, indices)
        axis = indexed_axis(a, axis)
        result = recording.new_gm(_result_shape(a, indices, axis), a.dtype)
        check_indices(recording, indices, a.shape[axis], result.size)
        walk = _Walk.of(a, indices, axis, result.shape, result)

        def work(tile: Tile, index: UbTensor, data: UbTensor) -> Iterator[None]:
            k.load(walk.indices[tile], dst=index)
            yield
            table, shape = walk.table(tile)
            k.gather_out_to_ub(
                table, index.reshape(shape), walk.boundary, 0, other=fill, dst=data.reshape(shape)
            )
            yield
            k.store(walk.data[tile], data)

        run_tiles(recording, walk.base.shape, [Buffer(indices.dtype), Buffer(a.dtype)], work)
        return result


def put_along_axis(
    k: Kernel,
    a: GmTensor,
    indices: GmTensor,
    values: GmTensor | Scalar,
    axis: Integer | None,
    *,
    drop: bool = False,
    wrap_negative: bool = True,
) -> None:
    """``np.put_along_axis``, in place. An index out of range is an error, unless ``drop``."""
    padded = flag("drop", drop)
    with call(k, "put_along_axis", padded=padded, wrap_negative=wrap_negative) as recording:
        a = operands.gm_tensor(recording, "a", a)
        if axis is not None:
            _put(k, recording, a, indices, values, axis)
            return
        flat = flattened(recording, a)
        _put(k, recording, flat, indices, values, 0)
        if flat.allocation != a.allocation:
            copy(recording, a, flat.reshape(a.shape))


def _put(
    k: Kernel, recording: Recording, a: GmTensor, indices: object, values: Any, axis: object
) -> None:
    indices = apart_from(recording, a, index_tensor(recording, indices))
    axis = indexed_axis(a, axis)
    shape = _result_shape(a, indices, axis)
    walk = _Walk.of(a, indices, axis, shape, assigned(recording, a, values, shape))
    check_indices(recording, indices, a.shape[axis], prod(shape))

    def work(tile: Tile, index: UbTensor, data: UbTensor) -> Iterator[None]:
        table, shape = walk.table(tile)
        k.load(walk.indices[tile], dst=index)
        value = walk.data
        if isinstance(value, GmTensor):
            value = k.load(value[tile], dst=data).reshape(shape)
        yield
        k.scatter_ub_to_out(table, value, index.reshape(shape), walk.boundary, 0)

    run_tiles(recording, walk.base.shape, [Buffer(indices.dtype), Buffer(a.dtype)], work)


def _result_shape(a: GmTensor, indices: GmTensor, axis: int) -> Shape:
    if indices.ndim != a.ndim:
        raise ValueError(
            f"indices has rank {indices.ndim} and a has rank {a.ndim}, "
            "but they must have the same rank"
        )
    try:
        return common_shape(a=repeated(a, axis, (1,)).shape, indices=indices.shape)
    except ValueError:
        raise ValueError(
            f"a of shape {a.shape} and indices of shape {indices.shape} "
            f"do not broadcast together on the axes other than axis {axis}"
        ) from None


@dataclass(frozen=True)
class _Walk:
    """The operands, as views of one shape in which each position has its own index."""

    base: GmTensor
    """For each position, the element of ``a`` that index 0 names."""
    indices: GmTensor
    data: Any
    """The result, or the values: a tensor or a scalar."""
    boundary: int
    stride: int

    @staticmethod
    def of(a: GmTensor, indices: GmTensor, axis: int, shape: Shape, data: Any) -> "_Walk":
        base = broadcast("a", repeated(a, axis, (1,)), shape)
        indices = broadcast("indices", indices, shape)
        if isinstance(data, GmTensor):
            base, indices, data = merged([base, indices, data])
        else:
            base, indices = merged([base, indices])
        return _Walk(base, indices, data, a.shape[axis], a.strides[axis])

    def table(self, tile: Tile) -> tuple[GmTensor, Shape]:
        """The GM operand of a tile's command, which is indexed on axis 0, and the tile's shape."""
        base = self.base[tile][(0,) * (len(tile) - TILE_AXES)]
        return with_axis(base, 0, self.boundary, self.stride), (1, *base.shape)
