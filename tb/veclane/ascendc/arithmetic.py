"""``Duplicate``, ``Add`` and its kin, and ``Cast``."""

from enum import IntEnum

import ml_dtypes

from veclane.isa.arithmetic import CAST_TYPES, Operation
from veclane.isa.command import Head, VectorBody
from veclane.isa.ops import Opcode
from veclane.isa.types import DType
from veclane.launch import Unsupported

from . import operands
from .arguments import Local, Scalar, type_name
from .core import Core


class RoundMode(IntEnum):
    CAST_NONE = 0
    """To nearest even, if the result is a float of another type."""
    CAST_RINT = 1
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4
    CAST_TRUNC = 5
    CAST_ODD = 6
    CAST_HYBRID = 7


def duplicate(core: Core, dst: Local, value: Local | Scalar, count: int) -> None:
    dtype = operands.common_type(dst=dst, scalarValue=value)
    result, scalar = operands.tensor("dst", dst, count), operands.scalar("scalarValue", value)
    core.fill(result, dtype, scalar)


def of_tensors(core: Core, name: str, dst: Local, src0: Local, src1: Local, count: int) -> None:
    _elementwise(core, Operation[name], dst, src0, src1, None, count)


def with_scalar(
    core: Core,
    name: str,
    dst: Local,
    src0: Local | Scalar,
    src1: Local | Scalar,
    configured: int,
    count: int,
) -> None:
    side = operands.scalar_side(src0, src1, configured)
    _elementwise(core, Operation[name], dst, src0, src1, side, count)


def cast(core: Core, dst: Local, src: Local, mode: int, count: int) -> None:
    operands.require_type("src", src.dtype, CAST_TYPES)
    operands.require_type("dst", dst.dtype, CAST_TYPES)
    if mode not in (modes := _round_modes(src.dtype, dst.dtype)):
        raise Unsupported(
            f"the lane has no {RoundMode(mode).name} from {type_name(src.dtype)} to "
            f"{type_name(dst.dtype)}, only {' and '.join(each.name for each in modes)}"
        )
    result, source = operands.tensor("dst", dst, count), operands.tensor("src", src, count)
    source = source if source == result else core.set_aside(result, source)
    head = Head(opcode=Opcode.CAST, dtype=src.dtype, aux_dtype=dst.dtype)
    core.compute(head, VectorBody(count=count), result, source)


def _elementwise(
    core: Core,
    operation: Operation,
    dst: Local,
    src0: Local | Scalar,
    src1: Local | Scalar,
    side: int | None,
    count: int,
) -> None:
    dtype = operands.common_type(dst=dst, src0=src0, src1=src1)
    operands.require_type("dst", dtype, operation.types)
    result, sources = operands.tensor("dst", dst, count), operands.sources(src0, src1, count, side)
    operands.require_apart_or_same(result, **sources)
    head = Head(opcode=Opcode.ELEMENTWISE, dtype=dtype, operation=operation)
    core.compute(head, VectorBody(count=count), result, *sources.values())


def _round_modes(src: DType, dst: DType) -> tuple[RoundMode, ...]:
    """The modes that ask for what the lane computes."""
    if src.is_float and src is dst:
        return (RoundMode.CAST_NONE,)  # The others round to a whole number.
    if src.is_float and dst.is_integer:
        return (RoundMode.CAST_TRUNC,)
    if dst.is_float and not _is_exact(src, dst):
        return RoundMode.CAST_NONE, RoundMode.CAST_RINT
    return tuple(RoundMode)


def _is_exact(src: DType, dst: DType) -> bool:
    """Whether the float ``dst`` holds every value of ``src``."""
    if src.is_float:
        return src.itemsize < dst.itemsize
    return 8 * src.itemsize <= ml_dtypes.finfo(dst.numpy).nmant + 1
