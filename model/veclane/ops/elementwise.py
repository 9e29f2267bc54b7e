"""``compare`` and ``where``: both are a ``compares``, whose bits drive a ``select_bits``."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from veclane.isa.command import CmpMode
from veclane.kernel import Kernel, operands
from veclane.kernel.compare import PACKED, comparison_mode
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, Scalar, UbElement, UbTensor, element_type

from .arguments import tensor_or_scalar
from .pipeline import call, run_tiles
from .thresholds import MIRRORED, equivalent_bounds
from .tiling import Buffer, Tile
from .views import broadcast, common_shape, merged

_BOOL = np.dtype(np.bool_)
#: ``left MODE right``.
Condition = tuple[Any, CmpMode, Any]


def compare(k: Kernel, a: GmTensor | Scalar, b: GmTensor | Scalar, mode: str | CmpMode) -> GmTensor:
    """``a < b`` and so on, as a new bool tensor. Either side may be a scalar, of any type."""
    with call(k, "compare") as recording:
        mode, sides = comparison_mode(mode), {"a": a, "b": b}
        tensors = {
            name: operands.gm_tensor(recording, name, value)
            for name, value in sides.items()
            if operands.is_tensor(value)
        }
        if not tensors:
            raise TypeError(f"a={a!r} and b={b!r} are both scalars: one must be a GM tensor")
        if all(isinstance(side, GmTensor | UbElement) for side in (a, b)):
            _shared_type(recording, a, b)
            return _choose(k, recording, sides, [("a", mode, "b")], True, False, _BOOL)

        [(name, tensor)] = tensors.items()
        other, mode = ("b", mode) if name == "a" else ("a", MIRRORED[mode])
        bounds = equivalent_bounds(tensor.dtype, mode, other, sides[other])
        conditions = [(name, relation, bound) for relation, bound in bounds]
        inside = mode is not CmpMode.NE
        return _choose(k, recording, tensors, conditions, inside, not inside, _BOOL)


def where(k: Kernel, cond: GmTensor, a: GmTensor | Scalar, b: GmTensor | Scalar) -> GmTensor:
    """``a`` where ``cond`` is not zero, and ``b`` elsewhere, as ``np.where``."""
    with call(k, "where") as recording:
        sources = {"cond": operands.gm_tensor(recording, "cond", cond), "a": a, "b": b}
        dtype = _shared_type(recording, a, b)
        return _choose(k, recording, sources, [("cond", CmpMode.NE, 0)], "a", "b", dtype)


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
        return _BOOL
    return np.dtype(np.int64 if isinstance(a, int) and isinstance(b, int) else np.float64)


def _choose(
    k: Kernel,
    recording: Recording,
    sources: dict[str, Any],
    conditions: Sequence[Condition],
    if_true: Any,
    if_false: Any,
    dtype: np.dtype,
) -> GmTensor:
    """``if_true`` where all the conditions hold, and ``if_false`` elsewhere.

    A string stands for that entry of ``sources``.
    """
    tensors = {name: value for name, value in sources.items() if isinstance(value, GmTensor)}
    shape = common_shape(**{name: tensor.shape for name, tensor in tensors.items()})
    result = recording.new_gm(shape, dtype)
    out, *inputs = merged([result, *(broadcast(*item, shape) for item in tensors.items())])

    def work(tile: Tile, bits: UbTensor, chosen: UbTensor, *buffers: UbTensor) -> Iterator[None]:
        loaded = {
            name: k.load(tensor[tile], dst=buffer)
            for name, tensor, buffer in zip(tensors, inputs, buffers, strict=True)
        }

        def value(term: Any) -> Any:
            return (sources | loaded)[term] if isinstance(term, str) else term

        yield
        so_far = value(if_true)
        for left, mode, right in conditions:
            k.compares(value(left), value(right), mode, dst=bits)
            so_far = k.select_bits(so_far, value(if_false), bits, dst=chosen)
        yield
        k.store(out[tile], chosen)

    buffers = [Buffer(PACKED, packed=True), Buffer(dtype), *(Buffer(x.dtype) for x in inputs)]
    run_tiles(recording, out.shape, buffers, work)
    return result
