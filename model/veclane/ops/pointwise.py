"""The ops in which each element of the result depends on one element of each operand."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from veclane.isa.arithmetic import CAST_TYPES
from veclane.isa.command import CmpMode
from veclane.kernel import Kernel, operands
from veclane.kernel.arithmetic import operation_for, require_supported
from veclane.kernel.compare import comparison_mode
from veclane.kernel.dlpack import unwrapped
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, Scalar, UbElement, UbTensor, element_type

from .arguments import tensor_or_scalar, widened
from .loop import Buffer, Loop, Tile
from .pipeline import call, run_fastest
from .thresholds import MIRRORED, equivalent_bounds
from .views import arrangements, broadcast, common_shape

_BOOL = np.dtype(np.bool_)
#: ``left MODE right``.
Condition = tuple[Any, CmpMode, Any]


def compare(k: Kernel, a: GmTensor | Scalar, b: GmTensor | Scalar, mode: str | CmpMode) -> GmTensor:
    """``a < b`` and so on, as a new bool tensor. Either side may be a scalar, of any type."""
    with call(k, "compare") as recording:
        mode, sides = comparison_mode(mode), {"a": a, "b": b}
        tensors = _some_tensors(recording, a, b)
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


def elementwise(k: Kernel, op: str, a: GmTensor | Scalar, b: GmTensor | Scalar) -> GmTensor:
    """``a + b`` and so on, as a new tensor. ``op`` is as in `Kernel.elementwise`."""
    with call(k, "elementwise") as recording:
        _some_tensors(recording, a, b)
        operation_for(op, dtype := _shared_type(recording, a, b))

        def work(values: dict[str, Any], dst: UbTensor) -> None:
            k.elementwise(op, values["a"], values["b"], dst=dst)

        return _map(recording, {"a": a, "b": b}, dtype, work)


def cast(k: Kernel, a: GmTensor, dtype: DTypeLike) -> GmTensor:
    """``a.astype(dtype)``, as a new tensor. It rounds and saturates as `Kernel.cast` does."""
    with call(k, "cast") as recording:
        a, dtype = operands.gm_tensor(recording, "a", a), element_type(dtype)
        for each in a.dtype, dtype:
            require_supported("cast", each, CAST_TYPES)

        def work(values: dict[str, Any], dst: UbTensor) -> None:
            k.cast(values["a"], dtype, dst=dst)

        return _map(recording, {"a": a}, dtype, work)


def _tensors(recording: Recording, a: Any, b: Any) -> dict[str, GmTensor]:
    """The operands that are not scalars, by name."""
    return {
        name: operands.gm_tensor(recording, name, value)
        for name, value in (("a", a), ("b", b))
        if operands.is_tensor(value)
    }


def _some_tensors(recording: Recording, a: Any, b: Any) -> dict[str, GmTensor]:
    if not (tensors := _tensors(recording, a, b)):
        raise TypeError(f"a={a!r} and b={b!r} are both scalars: one must be a GM tensor")
    return tensors


def _shared_type(recording: Recording, a: Any, b: Any) -> np.dtype:
    """The type of both operands: a tensor's, or else the one that the scalars have."""
    sides = {"a": a, "b": b}
    tensors = list(_tensors(recording, a, b).values())
    dtype = tensors[0].dtype if tensors else _scalar_type(unwrapped(a), unwrapped(b))
    for name, value in sides.items():
        tensor_or_scalar(recording, name, value, dtype)
    return dtype


def _scalar_type(a: object, b: object) -> np.dtype:
    typed = [x.dtype for x in (a, b) if isinstance(x, np.generic | UbElement)]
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

    def work(values: dict[str, Any], dst: UbTensor, bits: UbTensor) -> None:
        def value(term: Any) -> Any:
            return values[term] if isinstance(term, str) else term

        so_far = value(if_true)
        for left, mode, right in conditions:
            k.compares(value(left), value(right), mode, dst=bits)
            so_far = k.select_bits(so_far, value(if_false), bits, dst=dst)

    return _map(recording, sources, dtype, work, Buffer.of_bits())


def _map(
    recording: Recording,
    sources: dict[str, Any],
    dtype: np.dtype,
    work: Callable[..., None],
    *temporaries: Buffer,
) -> GmTensor:
    """A new tensor, in the shape that the tensors among ``sources`` broadcast to.

    ``work(values, dst, *temporaries)`` fills a tile of it from the same tile of each source.
    """
    tensors = {name: value for name, value in sources.items() if isinstance(value, GmTensor)}
    shape = common_shape(**{name: tensor.shape for name, tensor in tensors.items()})
    result = recording.new_gm(shape, dtype)

    def each_tile(tile: Tile, *ub: UbTensor) -> None:
        work(sources | dict(zip(tensors, ub, strict=False)), *ub[len(tensors) :])

    def loop(out: GmTensor, *inputs: GmTensor) -> Loop:
        loaded = (Buffer(view.dtype, view) for view in inputs)
        return Loop(out.shape, [*loaded, Buffer(dtype, sink=out), *temporaries], each_tile)

    views = [result, *(widened(recording, broadcast(*item, shape)) for item in tensors.items())]
    run_fastest(recording, (loop(*arranged) for arranged in arrangements(views)))
    return result
