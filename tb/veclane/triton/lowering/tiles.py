"""Folding a block of pointers and its mask into the tile of one command.

The strided part of the offsets gives the axes. A mask such as ``offsets < n`` gives their ends. A
loaded index, and a mask that depends on data, go into the index tensor, where a masked-off element
has an index that is out of bounds.
"""

from dataclasses import dataclass, replace
from functools import reduce
from math import gcd, prod
from operator import sub

import numpy as np

from veclane.isa.command import Axis, MemoryBody
from veclane.isa.types import MAX_BOUNDARY, MAX_RANK, DType

from ..schedule.steps import exact_body, merged
from .arithmetic import add, as_linear, as_mask, cast, like, linear, where
from .layout import Layout, Shape, common_sizes, dense_strides
from .materialize import bits, dense, take
from .pointers import checked_offsets, offsets_of, peek_integers
from .trace import refuse
from .values import Argument, Constant, Linear, Mask, Pointer, Value, View, limits, signed


@dataclass(frozen=True)
class Tile:
    body: MemoryBody
    axes: tuple[Axis, ...]
    index: View | None = None
    dim: int = 0
    per_element: bool = False
    """Whether ``index`` has an entry for each element, or for each position on ``dim``."""
    skips: bool = False
    """Whether an index that is out of bounds stands for a masked-off element."""


def plan(pointer: Pointer, mask: Mask, shape: Shape, *, indexed: bool = False) -> Tile | None:
    """None if the mask is known to be all false. With ``indexed``, the tile has an index."""
    offsets, active = checked_offsets(pointer, mask, shape)
    if any(layout.bounds[0] >= 0 for layout in mask.negatives):
        return None
    mask = replace(mask, negatives=tuple(each for each in mask.negatives if each.bounds[1] >= 0))
    tensor = pointer.tensor
    if not tensor.offsets:
        return None  # Every element has been checked, so none is active.

    def fold(layout: Layout | None, index: Linear | None, mask: Mask) -> Tile | None:
        folding = layout and _Folding.of(tensor, layout, index, mask)
        return folding.tile(offsets, active, indexed) if folding else None

    if tile := fold(*_split(pointer), mask):
        return tile
    # The lane computes each element's distance from the tensor's lowest element.
    if len(tensor.offsets) > MAX_BOUNDARY:
        refuse(f"computed offsets reach 2^32 elements, and {tensor.name} has more")
    lowest = Layout.constant(pointer.size, tensor.offsets.start)
    distances = add(offsets_of(pointer), linear(DType.INT64, lowest.scaled(-1)))
    index = as_linear(dense(distances))
    tile = fold(lowest, index, mask) or fold(lowest, index, as_mask(bits(mask)))
    assert tile
    return tile


def _split(pointer: Pointer) -> tuple[Layout | None, Linear | None]:
    """The strided part of the offsets, and the rest as one index times a step."""
    layout: Layout | None = pointer.layout
    for each in pointer.indices:
        layout = layout and layout.plus(each.layout)
    if not layout or not pointer.indices:
        return layout, None
    is_wide = any(each.dtype.itemsize == 8 for each in pointer.indices)
    dtype, zero = DType.INT64 if is_wide else DType.INT32, Layout.constant(pointer.size)
    total = as_linear(reduce(add, (Linear(dtype, zero, x.index, x.step) for x in pointer.indices)))
    return layout, total if total.index else None


@dataclass
class _Folding:
    """An access over axes on which its offsets and its mask are all strided."""

    tensor: Argument
    layout: Layout
    index: Linear | None
    sizes: Shape
    ends: list[int]
    rest: Mask
    """The part of the mask that is not in ``ends``."""

    @staticmethod
    def of(tensor: Argument, layout: Layout, index: Linear | None, mask: Mask) -> "_Folding | None":
        views = [*mask.predicates, *([index.index] if index and index.index else [])]
        sizes = common_sizes([layout, *mask.negatives, *(view.layout for view in views)])
        if sizes is None:
            return None
        ends, negatives = list(sizes), []
        for negative in mask.negatives:
            if cut := _as_end(negative, sizes):
                ends[cut[0]] = min(ends[cut[0]], cut[1])
            else:
                negatives.append(negative)
        rest = replace(mask, negatives=tuple(negatives))
        return _Folding(tensor, layout, index, sizes, ends, rest)

    @property
    def skips(self) -> bool:
        return bool(self.rest.negatives or self.rest.predicates)

    def tile(self, offsets: np.ndarray, active: np.ndarray, indexed: bool) -> Tile | None:
        """None if one command cannot reach ``offsets``, as when an index is negative or wraps."""
        if self.index or self.skips or indexed:
            return self._indexed_tile(offsets, active)
        axes, _ = merged(self._axes(), None)
        if len(axes) > MAX_RANK or (self.layout.values() != offsets)[active].any():
            return None
        body = exact_body(self._address(self.layout.start), axes, self.tensor.dtype.itemsize)
        return Tile(body, axes)

    def _indexed_tile(self, offsets: np.ndarray, active: np.ndarray) -> Tile | None:
        span, strides = self._indexed_axes(), self.layout.strides_over(self.sizes)
        per_element = 0 < len(span) == len(self.sizes)
        # Strides on the indexed axes join the index, unless each element has one of its own.
        joining = [0 if per_element or n not in span else s for n, s in enumerate(strides)]
        index, step, start = self._index(Layout.of(self.sizes, joining))
        regular = Layout.of(self.sizes, map(sub, strides, joining), start)
        boundary = _boundary(self.tensor, regular, step)
        axes, dim = self._element_axes(step) if per_element else self._slice_axes(span, step)

        values = peek_integers(as_linear(index))[active]
        reached = regular.values()[active] + step * values
        reaches = (reached == offsets[active]) & (values >= 0) & (values < boundary)
        if len(axes) > MAX_RANK or self._address(start) < 0 or not reaches.all():
            return None

        weights = dense_strides(self.sizes)
        positions = Layout.of((self.sizes[n] for n in span), (weights[n] for n in span))
        index = take(index, positions)
        if self.skips:
            index = _skipping(index, take(self.rest, positions), boundary)
        body = replace(self._body(self._address(start), axes, step), boundary=boundary)
        return Tile(body, axes, dense(index), dim, per_element, self.skips)

    def _address(self, offset: int) -> int:
        return self.tensor.address + offset * self.tensor.dtype.itemsize

    def _axes(self) -> list[Axis]:
        axes = zip(self.sizes, self.layout.strides_over(self.sizes), self.ends, strict=True)
        return [Axis(size=size, stride=stride, end=end) for size, stride, end in axes]

    def _element_axes(self, step: int) -> tuple[tuple[Axis, ...], int]:
        """The index stands in for a coordinate, so it takes an axis that has no stride."""
        axes = self._axes()
        if all(axis.stride for axis in axes):
            axes.insert(0, Axis(size=1, end=1))
        dim = [axis.stride for axis in axes].index(0)
        axes[dim] = replace(axes[dim], stride=step)
        return merged(axes, dim)

    def _slice_axes(self, span: range, step: int) -> tuple[tuple[Axis, ...], int]:
        axes, size = self._axes(), prod(self.sizes[n] for n in span)
        end = prod(self.ends[n] for n in span)
        axes[span.start : span.stop] = [Axis(size=size, stride=step, end=end)]
        return merged(axes, span.start)

    def _body(self, pointer: int, axes: tuple[Axis, ...], step: int) -> MemoryBody:
        """An index can reach all of the tensor. Without a step, only the axes reach anywhere."""
        start, end = self.tensor.extent.start, self.tensor.extent.stop
        exact = exact_body(pointer, axes, self.tensor.dtype.itemsize)
        if not step and start <= exact.allocation_start and exact.allocation_end <= end:
            return exact
        return MemoryBody(pointer=pointer, allocation_start=start, allocation_end=end)

    def _indexed_axes(self) -> range:
        """The run of axes that the index tensor spans."""
        layouts = [*self.rest.negatives, *(view.layout for view in self.rest.predicates)]
        if self.index and self.index.index:
            layouts.append(self.index.index.layout)
        strides = [layout.strides_over(self.sizes) for layout in layouts]
        varying = [n for n in range(len(self.sizes)) if any(each[n] for each in strides)]
        span = range(varying[0], varying[-1] + 1) if varying else range(0)
        is_one_axis = all(self.ends[n] == self.sizes[n] for n in span[1:])
        return span if is_one_axis else range(len(self.sizes))

    def _index(self, joining: Layout) -> tuple[Value, int, int]:
        """The index, its step, and the offset that index 0 stands for."""
        view, step = (self.index.index, self.index.step) if self.index else (None, 0)
        if view and joining.is_constant:
            return view, step, self.layout.start
        least = 0 if view else joining.bounds[0]
        if not (common := gcd(step, *joining.strides)):
            return Constant(DType.INT8, 0, joining.size), 0, self.layout.start
        layout = Layout.of(joining.sizes, (s // common for s in joining.strides), -least // common)
        dtype = self.index.dtype if self.index else DType.INT32
        return linear(dtype, layout, view, step // common), common, self.layout.start + least


def _as_end(negative: Layout, sizes: Shape) -> tuple[int, int] | None:
    """The axis and the count, if the layout is negative on just the first positions of an axis."""
    strides = negative.strides_over(sizes)
    stride = max(strides)
    if stride <= 0:
        return None
    axis = strides.index(stride)
    others = Layout.of(sizes, (s * (n != axis) for n, s in enumerate(strides)), negative.start)
    counts = {min(sizes[axis], max(0, -(bound // stride))) for bound in others.bounds}
    return (axis, counts.pop()) if len(counts) == 1 else None


def _boundary(tensor: Argument, regular: Layout, step: int) -> int:
    """One more than the largest index with which any element is inside the tensor."""
    least, most = regular.bounds
    room = tensor.offsets.stop - 1 - least if step > 0 else most - tensor.offsets.start
    return min(MAX_BOUNDARY, max(0, room // abs(step) + 1)) if step else 1


def _skipping(index: Value, keep: Value, boundary: int) -> Value:
    """With all ones for each element to skip, in a type in which that is out of bounds."""
    if index.dtype is not signed(index.dtype) and limits(index.dtype)[1] < boundary:
        index = cast(index, DType.INT64)
    return where(keep, index, like(index, -1))
