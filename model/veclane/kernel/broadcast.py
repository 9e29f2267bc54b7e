"""``broadcast``, which is made of other ops' commands.

One value is an ``iota`` with step 0. A tensor's copies need not start on UB's 32-byte boundaries,
so it is stored to GM, and loaded back with a stride of 0 on each axis that grows.
"""

from dataclasses import replace

from veclane.isa.ops import Source
from veclane.isa.types import MAX_RANK

from . import dma, operands
from .arithmetic import emit_iota
from .integers import Shape, integers, is_integer
from .recording import Recording
from .tensor import UbTensor, dense_strides

#: With the axes between and around them, this many growing axes fill a command's rank.
_AXES_A_LOAD = MAX_RANK // 2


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
    """Both have one rank. If one load cannot grow every axis, ``dst`` holds the steps between."""
    shape, (strides,) = dma.merge_axes(dst.shape, [_repeating_strides(src.shape)])
    lengths = [size if stride else 1 for size, stride in zip(shape, strides, strict=True)]
    growing = [axis for axis, stride in enumerate(strides) if not stride]
    src = replace(src, shape=tuple(lengths))
    for first in range(0, max(1, len(growing)), _AXES_A_LOAD):
        copy = recording.reserve_gm(src.shape, src.dtype)
        dma.store(recording, copy, src)
        for axis in growing[first : first + _AXES_A_LOAD]:
            lengths[axis] = shape[axis]
        view = replace(copy, shape=tuple(lengths), strides=_repeating_strides(copy.shape))
        src = dma.load(recording, view, replace(dst, shape=view.shape))


def _repeating_strides(shape: Shape) -> Shape:
    """Those of a dense tensor, but 0 on each axis of length 1."""
    return tuple(0 if n == 1 else s for n, s in zip(shape, dense_strides(shape), strict=True))
