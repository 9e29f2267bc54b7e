"""``compare`` and ``where``: both are a ``compares``, whose bits drive a ``select_bits``."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from veclane.isa.command import CmpMode
from veclane.kernel import Kernel, operands
from veclane.kernel.compare import PACKED, comparison_mode
from veclane.kernel.recording import Recording
from veclane.kernel.scalars import Scalar
from veclane.kernel.tensor import GmTensor, UbElement, UbTensor, element_type

from .arguments import tensor_or_scalar
from .pipeline import call, run_tiles
from .tiling import Buffer, Tile
from .views import broadcast, common_shape, merged


def compare(k: Kernel, a: GmTensor | Scalar, b: GmTensor | Scalar, mode: str | CmpMode) -> GmTensor:
    """``a < b`` and so on, as a new bool tensor. Either side may be a scalar."""
    with call(k, "compare") as recording:
        if not operands.is_tensor(a) and not operands.is_tensor(b):
            raise TypeError(f"a={a!r} and b={b!r} are both scalars: one must be a GM tensor")
        _shared_type(recording, a, b)
        sources = {"a": a, "b": b, "true": True, "false": False}
        return _choose(recording, comparison_mode(mode), sources, np.dtype(np.bool_))


def where(k: Kernel, cond: GmTensor, a: GmTensor | Scalar, b: GmTensor | Scalar) -> GmTensor:
    """``a`` where ``cond`` is not zero, and ``b`` elsewhere, as ``np.where``."""
    with call(k, "where") as recording:
        sources = {"cond": operands.gm_tensor(recording, "cond", cond), "zero": 0, "a": a, "b": b}
        return _choose(recording, CmpMode.NE, sources, _shared_type(recording, a, b))


def _shared_type(recording: Recording, a: Any, b: Any) -> np.dtype:
    """The type of both operands: a tensor's, or else the one that the scalars have."""
    sides = {"a": a, "b": b}
    tensors = [
        operands.gm_tensor(recording, name, value)
        for name, value in sides.items()
        if operands.is_tensor(value)
    ]
    dtype = tensors[0].dtype if tensors else _scalar_type(a, b)
    for name, value in sides.items():
        tensor_or_scalar(recording, name, value, dtype)
    return dtype


def _scalar_type(a: object, b: object) -> np.dtype:
    typed = [x.dtype for x in (a, b) if isinstance(x, np.generic | np.ndarray | UbElement)]
    if len(set(map(element_type, typed))) > 1:
        raise TypeError(f"a has type {typed[0]} and b has type {typed[1]}, but they must be alike")
    if typed:
        return element_type(typed[0])
    if isinstance(a, bool) and isinstance(b, bool):
        return np.dtype(np.bool_)
    return np.dtype(np.int64 if isinstance(a, int) and isinstance(b, int) else np.float64)


def _choose(
    recording: Recording, mode: CmpMode, sources: dict[str, Any], dtype: np.dtype
) -> GmTensor:
    """Of four sources, the third where ``first MODE second`` holds, and the fourth elsewhere."""
    k = recording.owner
    tensors = {name: value for name, value in sources.items() if isinstance(value, GmTensor)}
    shape = common_shape(**{name: tensor.shape for name, tensor in tensors.items()})
    result = recording.new_gm(shape, dtype)
    out, *inputs = merged([result, *(broadcast(*item, shape) for item in tensors.items())])

    def work(tile: Tile, bits: UbTensor, chosen: UbTensor, *buffers: UbTensor) -> Iterator[None]:
        loaded = {
            name: k.load(tensor[tile], dst=buffer)
            for name, tensor, buffer in zip(tensors, inputs, buffers, strict=True)
        }
        left, right, if_true, if_false = (sources | loaded).values()
        yield
        k.compares(left, right, mode, dst=bits)
        k.select_bits(if_true, if_false, bits, dst=chosen)
        yield
        k.store(out[tile], chosen)

    buffers = [Buffer(PACKED, packed=True), Buffer(dtype), *(Buffer(x.dtype) for x in inputs)]
    run_tiles(recording, out.shape, buffers, work)
    return result
