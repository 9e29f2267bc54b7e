"""Arithmetic on values that the host has: the work of the scalar processor."""

import operator

import numpy as np

from veclane.isa.arithmetic import Operation
from veclane.isa.command import CmpMode
from veclane.isa.types import DType

from .values import Constant

_OPERATIONS = {
    Operation.ADD: operator.add,
    Operation.SUB: operator.sub,
    Operation.MUL: operator.mul,
    Operation.MIN: min,
    Operation.MAX: max,
    Operation.AND: operator.and_,
    Operation.OR: operator.or_,
    Operation.XOR: operator.xor,
}
_FLOAT_OPERATIONS = _OPERATIONS | {Operation.MIN: np.minimum, Operation.MAX: np.maximum}
RELATIONS = {mode: getattr(operator, mode.name.lower()) for mode in CmpMode}


def operate(operation: Operation, a: Constant, b: Constant) -> Constant:
    if a.dtype.is_float:
        with np.errstate(all="ignore"):
            return Constant.of(_FLOAT_OPERATIONS[operation](a.value, b.value), a.dtype, a.size)
    return Constant.of(_OPERATIONS[operation](a.value, b.value), a.dtype, a.size)


@np.errstate(invalid="ignore")
def compare(mode: CmpMode, a: Constant, b: Constant) -> Constant:
    return Constant(DType.BOOL, bool(RELATIONS[mode](a.value, b.value)), a.size)


def bitcast(value: Constant, dtype: DType) -> Constant:
    data = value.bits.to_bytes(dtype.itemsize, "little")
    return Constant.of(np.frombuffer(data, dtype.numpy)[0], dtype, value.size)
