"""The ops in which each element of the result depends on one element of each operand."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from veclane.isa.arithmetic import CAST_TYPES
from veclane.isa.command import CmpMode
from veclane.kernel import Kernel, indexed, operands
from veclane.kernel.arithmetic import operation_for, require_supported
from veclane.kernel.compare import PACKED, comparison_mode
from veclane.kernel.dlpack import unwrapped
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, Scalar, UbElement, UbTensor, element_type

from .arguments import constant, tensor_or_scalar
from .loop import Buffer
from .mapping import Method, mapped
from .pipeline import call
from .thresholds import MIRRORED, equivalent_bounds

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

        return mapped(recording, {"a": a, "b": b}, dtype, Method(work, [dtype.itemsize]))


def cast(k: Kernel, a: GmTensor, dtype: DTypeLike) -> GmTensor:
    """``a.astype(dtype)``, as a new tensor. It rounds and saturates as `Kernel.cast` does."""
    with call(k, "cast") as recording:
        a, dtype = operands.gm_tensor(recording, "a", a), element_type(dtype)
        for each in a.dtype, dtype:
            require_supported("cast", each, CAST_TYPES)

        def work(values: dict[str, Any], dst: UbTensor) -> None:
            k.cast(values["a"], dtype, dst=dst)

        widest = max(a.dtype.itemsize, dtype.itemsize)
        return mapped(recording, {"a": a}, dtype, Method(work, [widest]))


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

    A string stands for that entry of ``sources``. The two values are both strings, or both bools.
    """

    def value(term: Any, values: dict[str, Any]) -> Any:
        return values[term] if isinstance(term, str) else term

    def test(condition: Condition, values: dict[str, Any], bits: UbTensor) -> UbTensor:
        left, mode, right = condition
        return k.compares(value(left, values), value(right, values), mode, dst=bits)

    def by_selects(values: dict[str, Any], dst: UbTensor, bits: UbTensor) -> None:
        so_far, otherwise = value(if_true, values), value(if_false, values)
        for condition in conditions:
            so_far = k.select_bits(so_far, otherwise, test(condition, values, bits), dst=dst)

    def by_table() -> Iterator[Method]:
        """The reader unpacks the bits, eight at a time, which halves the work on bytes."""
        if len(conditions) > 1 or isinstance(if_true, str):
            return
        every = np.unpackbits(np.arange(256, dtype=PACKED), bitorder="little")
        table = constant(recording, np.where(every, if_true, if_false).view(np.uint64))

        def work(values: dict[str, Any], dst: UbTensor, bits: UbTensor) -> None:
            arguments = indexed.Arguments(table, test(conditions[0], values, bits), table.size, 0)
            words = replace(dst, shape=bits.shape, dtype=table.dtype)  # A buffer has whole blocks.
            indexed.index_select(recording, arguments, 0, words)

        yield Method(work, [compared], [Buffer.of_bits()], table)

    [(name, _, _), *_] = conditions
    compared = sources[name].dtype.itemsize
    passes = [compared, dtype.itemsize] * len(conditions)
    plain = Method(by_selects, passes, [Buffer.of_bits()])
    return mapped(recording, sources, dtype, plain, by_table())
