"""``broadcast``, which is made of other ops' commands.

One value is an ``iota`` with step 0. A tensor's copies need not start on UB's 32-byte boundaries,
so it is stored to GM, and loaded back with a stride of 0 on each axis that grows.

A load gives at most one row a cycle, and a few elements. So a large result is made from the widest
elements that it can be, and short rows are first repeated into longer ones.
"""

from dataclasses import replace
from math import gcd

import numpy as np

from veclane.isa.ops import Source
from veclane.isa.types import BLOCK_BYTES, MAX_RANK

from . import dma, operands
from .arithmetic import emit_iota
from .integers import Shape, integers, is_integer
from .recording import Recording
from .tensor import GmTensor, UbTensor, dense_strides

#: With the axes between and around them, this many growing axes fill a command's rank.
_AXES_A_LOAD = MAX_RANK // 2
_WIDEST_BYTES = 8
#: From this many rows, or this many narrow elements, one more trip through GM pays for itself.
_MANY_ROWS, _MANY_ELEMENTS = 512, 8192


def broadcast(recording: Recording, src: object, shape: object, dst: object) -> UbTensor:
    shape = integers("shape", (shape,) if is_integer(shape) else shape, least=0)
    if not operands.is_tensor(src):
        if dst is None:
            raise TypeError(f"src={src!r} is a scalar, so dst must give the type")
        dst = operands.ub_tensor(recording, "dst", dst)
        operands.require_shape("dst", dst, shape)
        operands.require_apart_or_same(dst, src=src)
        _fill(recording, dst, operands.scalar(recording, "src", src, dst.dtype))
        return dst

    src = operands.ub_tensor(recording, "src", src)
    lengths = (1,) * (len(shape) - src.ndim) + src.shape
    if len(lengths) > len(shape) or any(n not in (1, shape[d]) for d, n in enumerate(lengths)):
        raise ValueError(f"src has shape {src.shape}, which does not broadcast to {shape}")
    dst = operands.destination(recording, dst, shape, src.dtype)
    operands.require_apart_or_same(dst, src=src)
    if src.size == 1 or dst.size == 0:
        _fill(recording, dst, operands.Operand(Source.ELEMENT, src.address))
    else:
        _expand(recording, dst, replace(src, shape=lengths))
    return dst


def _fill(recording: Recording, dst: UbTensor, value: operands.Operand) -> None:
    bits = dst.view(f"u{dst.dtype.itemsize}")
    emit_iota(recording, bits, value, operands.Operand(Source.IMMEDIATE, 0))


def _expand(recording: Recording, dst: UbTensor, src: UbTensor) -> None:
    """Both have one rank. ``dst`` also holds any steps between them."""
    dst, src = _simplest(dst, src)
    *front, length = dst.shape
    copies = gcd(length, _WIDEST_BYTES // dst.dtype.itemsize)
    is_narrow_column = src.shape[-1] == 1 and dst.dtype.itemsize <= 2
    is_ragged_row = src.shape == (1, length) and src.nbytes % BLOCK_BYTES
    if src.size == 1:
        _fill(recording, dst, operands.Operand(Source.ELEMENT, src.address))
    elif is_narrow_column and dst.size >= _MANY_ELEMENTS and 1 < copies <= length // 4:
        _load_copies(recording, replace(dst, shape=(*src.shape[:-1], copies)), src)
        src = replace(dst, shape=(*src.shape, copies))
        _expand(recording, replace(dst, shape=(*front, length // copies, copies)), src)
    elif is_ragged_row and front[0] >= _MANY_ROWS:
        _repeat_row(recording, dst, src)
    else:
        _load_copies(recording, dst, src)


def _simplest(dst: UbTensor, src: UbTensor) -> tuple[UbTensor, UbTensor]:
    """The same bytes, with the widest elements and the fewest axes."""
    dst, src = _merged(dst, src)
    size = dst.dtype.itemsize
    factor = gcd(src.shape[-1], _WIDEST_BYTES // size)

    def widened(tensor: UbTensor) -> UbTensor:
        shape = (*tensor.shape[:-1], tensor.shape[-1] // factor)
        return replace(tensor, shape=shape, dtype=np.dtype(f"u{factor * size}"))

    return _merged(widened(dst), widened(src)) if factor > 1 else (dst, src)


def _merged(dst: UbTensor, src: UbTensor) -> tuple[UbTensor, UbTensor]:
    shape, (strides,) = dma.merge_axes(dst.shape, [_repeating_strides(src.shape)])
    lengths = tuple(size if stride else 1 for size, stride in zip(shape, strides, strict=True))
    return replace(dst, shape=shape or (1,)), replace(src, shape=lengths or (1,))


def _load_copies(recording: Recording, dst: UbTensor, src: UbTensor) -> None:
    """It takes several loads if one cannot grow every axis."""
    lengths = list(src.shape)
    growing = [axis for axis, length in enumerate(lengths) if length != dst.shape[axis]]
    for first in range(0, max(1, len(growing)), _AXES_A_LOAD):
        for axis in growing[first : first + _AXES_A_LOAD]:
            lengths[axis] = dst.shape[axis]
        view = replace(_stored(recording, src), shape=tuple(lengths))
        src = dma.load(recording, view, replace(dst, shape=view.shape))


def _repeat_row(recording: Recording, dst: UbTensor, row: UbTensor) -> None:
    """Make enough copies to fill whole blocks, and repeat those."""
    copies = BLOCK_BYTES // gcd(row.nbytes, BLOCK_BYTES)
    _load_copies(recording, replace(dst, shape=(copies, row.size)), row)
    length = copies * row.size
    stored = _stored(recording, replace(dst, shape=(1, length)))
    whole, rest = divmod(dst.size, length)
    dma.load(recording, replace(stored, shape=(whole, length)), replace(dst, shape=(whole, length)))
    if rest:
        address = dst.address + dst.nbytes - rest * dst.dtype.itemsize
        end = replace(dst, address=address, shape=(1, rest))
        dma.load(recording, replace(stored, shape=end.shape), end)


def _stored(recording: Recording, src: UbTensor) -> GmTensor:
    """A copy in GM, in which an axis of length 1 may be given any other."""
    copy = recording.reserve_gm(src.shape, src.dtype)
    dma.store(recording, copy, src)
    return replace(copy, strides=_repeating_strides(src.shape))


def _repeating_strides(shape: Shape) -> Shape:
    """Those of a dense tensor, but 0 on each axis of length 1."""
    return tuple(0 if n == 1 else s for n, s in zip(shape, dense_strides(shape), strict=True))
