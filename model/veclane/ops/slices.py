"""``take`` and ``index_copy``: an index for each slice, such as a row of a table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any

from veclane.kernel import Kernel, indexed, operands
from veclane.kernel.integers import Integer, Shape, flag
from veclane.kernel.scalars import scalar_bits
from veclane.kernel.tensor import GmTensor, Scalar, UbElement, UbTensor

from .arguments import apart_from, assigned, check_indices, flattened, index_tensor, indexed_axis
from .pipeline import call, run_tiles
from .tiling import Buffer, Tile
from .views import as_words, broadcast, merged, repeated, with_axis


def take(
    k: Kernel,
    a: GmTensor,
    indices: GmTensor | Integer,
    axis: Integer | None = 0,
    *,
    fill: Scalar | None = None,
    wrap_negative: bool = True,
) -> GmTensor:
    """``np.take``, as a new tensor. An index out of range reads ``fill``, or else is an error."""
    with call(k, "take", padded=fill is not None, wrap_negative=wrap_negative) as recording:
        a = operands.gm_tensor(recording, "a", a)
        operands.scalar(recording, "fill", 0 if fill is None else fill, a.dtype)
        if axis is None or not a.ndim:
            a = flattened(recording, a)
        indices = index_tensor(recording, indices)
        axis = indexed_axis(a, 0 if axis is None else axis)
        result = recording.new_gm(repeated(a, axis, indices.shape).shape, a.dtype)
        check_indices(recording, indices, a.shape[axis], result.size)
        walk = _Walk.of(a, indices, axis, result, fill)

        def work(tile: Tile, index: UbTensor, data: UbTensor) -> Iterator[None]:
            k.load(walk.indices[tile[walk.index_axes]], dst=index)
            yield
            table, dim, shape = walk.table(tile)
            k.index_select(
                table, index, dim, walk.boundary, other=walk.fill, dst=data.reshape(shape)
            )
            yield
            k.store(walk.data[tile], data)

        run_tiles(recording, walk.base.shape, walk.buffers, work)
        return result


def index_copy(
    k: Kernel,
    a: GmTensor,
    indices: GmTensor | Integer,
    values: GmTensor | Scalar,
    axis: Integer = 0,
    *,
    drop: bool = False,
    wrap_negative: bool = True,
) -> None:
    """``a[indices] = values`` on ``axis``. An index out of range is an error, unless ``drop``."""
    with call(k, "index_copy", padded=flag("drop", drop), wrap_negative=wrap_negative) as recording:
        a = operands.gm_tensor(recording, "a", a)
        indices = apart_from(recording, a, index_tensor(recording, indices))
        axis = indexed_axis(a, axis)
        shape = repeated(a, axis, indices.shape).shape
        walk = _Walk.of(a, indices, axis, assigned(recording, a, values, shape))
        check_indices(recording, indices, a.shape[axis], prod(shape))

        def work(tile: Tile, index: UbTensor, data: UbTensor) -> Iterator[None]:
            table, dim, shape = walk.table(tile)
            k.load(walk.indices[tile[walk.index_axes]], dst=index)
            value = walk.data
            if isinstance(value, GmTensor):
                value = k.load(value[tile], dst=data).reshape(shape)
            yield
            arguments = indexed.Arguments(table, index, walk.boundary, dim)
            indexed.index_put_tile(recording, arguments, shape, value)

        run_tiles(recording, walk.base.shape, walk.buffers, work)


@dataclass(frozen=True)
class _Walk:
    """The operands, as views over the axes before the indexed one, of the indices, and after."""

    base: GmTensor
    """For each position, the element of ``a`` that index 0 names."""
    indices: GmTensor
    """Has only the axes `index_axes`."""
    data: Any
    """The result, or the values: a tensor or a scalar."""
    fill: Any
    index_axes: slice
    boundary: int
    stride: int

    @staticmethod
    def of(a: GmTensor, indices: GmTensor, axis: int, data: Any, fill: Any = None) -> "_Walk":
        base = repeated(a, axis, indices.shape)
        after = a.ndim - axis - 1
        views = [base, broadcast("indices", indices[..., *[None] * after], base.shape)]
        if isinstance(data, GmTensor):
            views.append(data)

        # Each group of axes merges on its own. Working backwards keeps the positions valid.
        counts = []
        for group in (
            slice(axis + indices.ndim, None),
            slice(axis, axis + indices.ndim),
            slice(axis),
        ):
            others = views[0].ndim - len(views[0].shape[group])
            views = merged(views, group)
            counts.append(views[0].ndim - others)
        _, index_count, before = counts
        axes = slice(before, before + index_count)

        base, spread, *tensor = views
        indices = replace(spread, shape=spread.shape[axes], strides=spread.strides[axes])
        data = tensor[0] if tensor else data
        walk = _Walk(base, indices, data, fill, axes, a.shape[axis], a.strides[axis])
        return walk._with_rows_as_words() if axes.stop < base.ndim else walk

    def _with_rows_as_words(self) -> "_Walk":
        """A row of 2, 4 or 8 bytes moves as one element: several a cycle, and through the cache."""
        length = self.base.shape[-1]
        if (base := as_words(self.base)) is None or self.stride % length:
            return self

        def widened(value: Any) -> Any:
            if isinstance(value, GmTensor):
                return as_words(value)
            if isinstance(value, UbElement):
                return None
            bits = scalar_bits("a scalar", value, self.base.dtype)
            return int.from_bytes(bits.to_bytes(self.base.dtype.itemsize) * length)

        data, fill = widened(self.data), widened(0 if self.fill is None else self.fill)
        if data is None or fill is None:
            return self
        return replace(self, base=base, data=data, fill=fill, stride=self.stride // length)

    @property
    def buffers(self) -> list[Buffer]:
        return [Buffer(self.indices.dtype, self.index_axes), Buffer(self.base.dtype)]

    def table(self, tile: Tile) -> tuple[GmTensor, int, Shape]:
        """The GM operand of a tile's command, its ``dim``, and the tile's shape."""
        base = self.base[tile]
        start, stop = self.index_axes.start, self.index_axes.stop
        kept = [size > 1 and not start <= axis < stop for axis, size in enumerate(base.shape)]
        rest = base[tuple(slice(None) if keep else 0 for keep in kept)]
        dim = sum(kept[:start])
        shape = (*rest.shape[:dim], prod(base.shape[self.index_axes]), *rest.shape[dim:])
        return with_axis(rest, dim, self.boundary, self.stride), dim, shape
