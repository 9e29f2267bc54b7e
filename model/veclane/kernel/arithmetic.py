"""``elementwise``, ``cast`` and ``iota``."""

from dataclasses import replace
from typing import Any

import numpy as np

from veclane.isa.arithmetic import CAST_TYPES, INTEGERS, Operation, Reduce
from veclane.isa.command import Command, Head, VectorBody
from veclane.isa.ops import Opcode
from veclane.isa.types import DType

from . import operands
from .dlpack import unwrapped
from .integers import integer, is_integer
from .recording import Recording
from .tensor import UbTensor, element_type

_OPERATIONS = {operation.name.lower(): operation for operation in Operation}
_REDUCTIONS = {reduce.name.lower(): reduce for reduce in Reduce if reduce}


def operation_for(op: object, dtype: np.dtype) -> Operation:
    """The operation that the user's ``op`` names, if it takes ``dtype``."""
    operation = _named("op", op, _OPERATIONS)
    require_supported(f"op={op!r}", dtype, operation.types)
    return operation


def reduction_for(reduce: object, dtype: np.dtype) -> Reduce:
    """As `operation_for`, for a ``reduce`` argument."""
    if reduce is None:
        return Reduce.NONE
    reduction = _named("reduce", reduce, _REDUCTIONS)
    require_supported(f"reduce={reduce!r}", dtype, reduction.types)
    return reduction


def require_supported(what: str, dtype: np.dtype, types: tuple[DType, ...]) -> None:
    if DType.of(dtype) not in types:
        names = ", ".join(each.name.lower() for each in types)
        raise TypeError(f"{what} does not support {dtype}: it takes {names}")


def elementwise(
    recording: Recording, op: object, src0: object, src1: object, dst: object
) -> UbTensor:
    data = next(iter(operands.some_tensors(recording, src0, src1).values()))
    operation = operation_for(op, data.dtype)
    dst = operands.destination(recording, dst, data.shape, data.dtype)
    head = operands.elementwise_head(recording, Opcode.ELEMENTWISE, dst, src0, src1)
    recording.emit(Command(replace(head, operation=operation), VectorBody(count=dst.size)))
    return dst


def cast(recording: Recording, src: object, dtype: Any, dst: object) -> UbTensor:
    src, dtype = operands.ub_tensor(recording, "src", src), element_type(dtype)
    for each in src.dtype, dtype:
        require_supported("cast", each, CAST_TYPES)
    dst = operands.destination(recording, dst, src.shape, dtype)
    operands.require_apart_or_same(dst, src=src)
    head = Head(
        opcode=Opcode.CAST,
        dtype=DType.of(src.dtype),
        aux_dtype=DType.of(dtype),
        dst=dst.address,
        src0=src.address,
    )
    recording.emit(Command(head, VectorBody(count=src.size)))
    return dst


def iota(
    recording: Recording, count: object, dtype: Any, start: object, step: object, dst: object
) -> UbTensor:
    count, dtype = integer("count", count, 0), element_type(dtype)
    require_supported("iota", dtype, INTEGERS)
    first = operands.scalar(recording, "start", start, dtype)
    # Any type can count downwards.
    step = unwrapped(step)
    step_type = np.dtype(f"i{dtype.itemsize}") if is_integer(step) and step < 0 else dtype
    stride = operands.scalar(recording, "step", step, step_type)
    dst = operands.destination(recording, dst, (count,), dtype)
    operands.require_apart_or_same(dst, start=start, step=step)
    emit_iota(recording, dst, first, stride)
    return dst


def emit_iota(
    recording: Recording, dst: UbTensor, start: operands.Operand, step: operands.Operand
) -> None:
    head = Head(
        opcode=Opcode.IOTA,
        dtype=DType.of(dst.dtype),
        dst=dst.address,
        src0_kind=start.kind,
        src0=start.word,
        src1_kind=step.kind,
        src1=step.word,
    )
    recording.emit(Command(head, VectorBody(count=dst.size)))


def _named(argument: str, name: object, choices: dict[str, Any]) -> Any:
    if isinstance(name, str) and name.lower() in choices:
        return choices[name.lower()]
    error = ValueError if isinstance(name, str) else TypeError
    raise error(f"{argument} must be one of {', '.join(map(repr, choices))}, not {name!r}")
