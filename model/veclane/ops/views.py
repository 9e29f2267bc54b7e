"""Views of GM tensors that line the operands of an op up with one another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from veclane.kernel.dma import merge_axes
from veclane.kernel.integers import Shape
from veclane.kernel.tensor import GmTensor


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


def merged(tensors: Sequence[GmTensor], axes: slice | None = None) -> list[GmTensor]:
    """Tensors of one shape, with ``axes`` (default: all) merged as far as all of them allow."""
    first = tensors[0]
    start, stop, _ = (axes or slice(None)).indices(first.ndim)
    sizes, strides = merge_axes(
        first.shape[start:stop], [tensor.strides[start:stop] for tensor in tensors]
    )
    shape = first.shape[:start] + sizes + first.shape[stop:]
    return [
        replace(tensor, shape=shape, strides=tensor.strides[:start] + new + tensor.strides[stop:])
        for tensor, new in zip(tensors, strides, strict=True)
    ]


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


def as_words(tensor: GmTensor) -> GmTensor | None:
    """Each run along the last axis as one unsigned integer, if its size and its place allow."""
    *shape, length = tensor.shape
    *strides, step = tensor.strides
    size = length * tensor.dtype.itemsize
    is_aligned = size in (2, 4, 8) and tensor.address % size == 0
    if step != 1 or not is_aligned or any(stride % length for stride in strides):
        return None
    strides = tuple(stride // length for stride in strides)
    return replace(tensor, shape=tuple(shape), strides=strides, dtype=np.dtype(f"u{size}"))
