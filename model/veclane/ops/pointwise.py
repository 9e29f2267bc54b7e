"""The ops in which each element of the result depends on one element of each operand."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from veclane.isa.arithmetic import CAST_TYPES
from veclane.isa.command import CmpMode
from veclane.isa.config import Config
from veclane.kernel import Kernel, operands
from veclane.kernel.arithmetic import operation_for, require_supported
from veclane.kernel.compare import comparison_mode
from veclane.kernel.dlpack import unwrapped
from veclane.kernel.integers import Shape
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, Scalar, UbElement, UbTensor, element_type

from .arguments import tensor_or_scalar, widened
from .loop import Buffer, Loop, Plan, Tile
from .pipeline import call, run_fastest
from .short_rows import folded, without_gaps
from .thresholds import MIRRORED, equivalent_bounds
from .views import arrangements, broadcast, common_shape
from .walk import Walk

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

    def loop(out: GmTensor, *inputs: GmTensor | Walk) -> Loop:
        walks = {n: each for n, each in enumerate(inputs) if isinstance(each, Walk)}
        buffers = [
            *(walk.index_buffer() for walk in walks.values()),
            *(Buffer(x.base.dtype) if isinstance(x, Walk) else Buffer(x.dtype, x) for x in inputs),
            Buffer(dtype, sink=out),
            *temporaries,
        ]

        def each_tile(tile: Tile, *ub: UbTensor) -> None:
            lists, ub = ub[: len(walks)], ub[len(walks) :]
            for (n, walk), offsets in zip(walks.items(), lists, strict=True):
                walk.gather(recording, tile, offsets, 0, ub[n])
            work(sources | dict(zip(tensors, ub, strict=False)), *ub[len(tensors) :])

        def gather_cycles(config: Config, tile_shape: Shape) -> float:
            return sum(walk.gather_cycles(config, tile_shape) for walk in walks.values())

        return Loop(out.shape, buffers, each_tile, gather_cycles)

    def loops(views: Sequence[GmTensor]) -> Iterator[Loop]:
        return (loop(*arranged) for arranged in arrangements(views))

    def detours() -> Iterator[Plan]:
        packed = [without_gaps(recording, view) for view in views]
        if steps := [[each[0]] for each in packed if each]:
            dense = [each[1] if each else view for each, view in zip(packed, views, strict=True)]
            yield *steps, loops(dense)
        if parts := folded(recording, views):
            (out, *inputs), left_over = parts
            assert isinstance(out, GmTensor), "the result is dense"
            yield loops(left_over), [loop(out, *inputs)]

    views = [result, *(widened(recording, broadcast(*item, shape)) for item in tensors.items())]
    run_fastest(recording, loops(views), detours())
    return result
