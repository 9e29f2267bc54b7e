"""Views of GM tensors that line the operands of an op up with one another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import gcd

import numpy as np

from veclane.kernel.dma import merge_axes
from veclane.kernel.integers import Shape
from veclane.kernel.tensor import GmTensor

_WIDEST_ELEMENT = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Repeated(GmTensor):
    """A tensor each of whose elements stands several ``times`` running in GM."""

    times: int

    def in_runs(self) -> GmTensor:
        """The same values, but with a last axis that only repeats read as runs of those copies."""
        if self.strides[-1:] != (0,) or self.shape[-1] % self.times:
            return self
        return with_axis(self[..., :: self.times], self.ndim, self.times, 1)


def common_shape(**shapes: Shape) -> Shape:
    """The shape that operands broadcast to."""
    rank = max(map(len, shapes.values()))
    padded = [(1,) * (rank - len(shape)) + shape for shape in shapes.values()]
    lengths = [set(sizes) - {1} for sizes in zip(*padded, strict=True)]
    if any(len(distinct) > 1 for distinct in lengths):
        listed = " and ".join(f"{name} of shape {shape}" for name, shape in shapes.items())
        raise ValueError(f"{listed} do not broadcast together")
    return tuple(max(distinct, default=1) for distinct in lengths)


def broadcast(name: str, tensor: GmTensor, shape: Shape) -> GmTensor:
    """``tensor`` repeated to ``shape``. As in an assignment, leading axes of length 1 may go."""
    given = tensor.shape
    while tensor.ndim > len(shape) and tensor.shape[0] == 1:
        tensor = tensor[0]
    tensor = tensor[(np.newaxis,) * (len(shape) - tensor.ndim)]
    axes = list(zip(tensor.shape, tensor.strides, shape, strict=False))
    if tensor.ndim > len(shape) or any(size not in (1, wanted) for size, _, wanted in axes):
        raise ValueError(f"{name} has shape {given}, which does not broadcast to {shape}")
    strides = tuple(0 if size == 1 else stride for size, stride, _ in axes)
    return replace(tensor, shape=shape, strides=strides)


def merged(tensors: Sequence[GmTensor]) -> list[GmTensor]:
    """Tensors of one shape, with their axes merged as far as all of them allow."""
    shape, strides = merge_axes(tensors[0].shape, [tensor.strides for tensor in tensors])
    return [replace(t, shape=shape, strides=s) for t, s in zip(tensors, strides, strict=True)]


def arrangements(
    tensors: Sequence[GmTensor], *, keep_order: bool = False
) -> Iterator[list[GmTensor]]:
    """Tensors of one shape, merged: first as they are, and then with each other axis as the last.

    With ``keep_order``, the axes that only repeat the first tensor stay in their order.
    """
    yield (tensors := merged(tensors))
    axes = range(tensors[0].ndim)
    fixed = still_axes(tensors[0]) if keep_order else []
    for last in axes[:-1]:
        if last not in fixed[:-1]:
            order = [*axes[:last], *axes[last + 1 :], last]
            yield merged([_transposed(tensor, order) for tensor in tensors])


def still_axes(tensor: GmTensor) -> list[int]:
    """The axes that only repeat ``tensor``."""
    return [axis for axis, stride in enumerate(tensor.strides) if not stride]


def _transposed(tensor: GmTensor, order: Sequence[int]) -> GmTensor:
    shape, strides = (tuple(each[n] for n in order) for each in (tensor.shape, tensor.strides))
    return replace(tensor, shape=shape, strides=strides)


def corner(tensor: GmTensor, shape: Sequence[int]) -> GmTensor:
    """The first elements on the first axes, as far as ``shape`` reaches."""
    return replace(tensor, shape=(*map(min, tensor.shape, shape), *tensor.shape[len(shape) :]))


def repeated(tensor: GmTensor, axis: int, shape: Shape) -> GmTensor:
    """Slice 0 of ``axis``, repeated over ``shape`` in its place: where an index counts from."""
    strides = tensor.strides if tensor.size else (0,) * tensor.ndim
    return replace(
        tensor,
        shape=tensor.shape[:axis] + shape + tensor.shape[axis + 1 :],
        strides=strides[:axis] + (0,) * len(shape) + strides[axis + 1 :],
    )


def with_axis(tensor: GmTensor, axis: int, size: int, stride: int) -> GmTensor:
    """``tensor`` with one more axis."""
    return replace(
        tensor,
        shape=(*tensor.shape[:axis], size, *tensor.shape[axis:]),
        strides=(*tensor.strides[:axis], stride, *tensor.strides[axis:]),
    )


def word_bytes(tensor: GmTensor) -> int:
    """The size of the widest element that each run along the last axis can be cut into."""
    itemsize = tensor.dtype.itemsize
    if tensor.strides[-1:] != (1,):
        return itemsize
    steps = tensor.shape[-1], *tensor.strides[:-1]
    return gcd(_WIDEST_ELEMENT, tensor.address, *(step * itemsize for step in steps))


def as_words(tensor: GmTensor, size: int) -> GmTensor:
    """The same bytes as unsigned integers of a ``size`` that divides `word_bytes`."""
    if (ratio := size // tensor.dtype.itemsize) == 1:
        return tensor
    shape = (*tensor.shape[:-1], tensor.shape[-1] // ratio)
    strides = (*(stride // ratio for stride in tensor.strides[:-1]), 1)
    return replace(tensor, shape=shape, strides=strides, dtype=np.dtype(f"u{size}"))
