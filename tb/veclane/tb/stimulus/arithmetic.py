"""Random ``elementwise``, ``cast`` and ``iota`` commands."""

from math import prod

import numpy as np

from veclane.isa.arithmetic import CAST_TYPES, INTEGERS, Operation
from veclane.isa.types import DType

from .operands import Operands
from .rng import Rng
from .vector import sources_of


def elementwise(operands: Operands) -> None:
    rng, operation = operands.rng, operands.rng.choice(list(Operation))
    dtype = _dtype(rng, operation.types)
    shape = _shape(operands, dtype)
    sources = sources_of(operands, shape, dtype)
    dst = operands.result(shape, dtype, *sources)
    operands.kernel.elementwise(operation.name.lower(), *sources, dst=dst)


def cast(operands: Operands) -> None:
    rng = operands.rng
    source, target = _dtype(rng, CAST_TYPES), _dtype(rng, CAST_TYPES)
    shape = _shape(operands, source, target)
    values = rng.values(prod(shape), source)
    if DType.of(source).is_float and rng.chance(0.5):
        # Few floats of random bits lie within the range of a narrow type.
        exponents = rng.arrays.integers(-2, 8 * target.itemsize + 2, values.size)
        with np.errstate(over="ignore"):
            values = np.ldexp(rng.arrays.uniform(-1, 1, values.size), exponents).astype(source)
    src = operands.source(values.reshape(shape))
    operands.kernel.cast(src, target, dst=operands.result(shape, target, src))


def iota(operands: Operands) -> None:
    rng, dtype = operands.rng, _dtype(operands.rng, INTEGERS)
    [count] = shape = rng.shape(1, operands.max_bytes // dtype.itemsize)
    start = operands.scalar(dtype)
    step = rng.choice([0, 1, -1]) if rng.chance(0.3) else operands.scalar(dtype)
    operands.kernel.iota(count, dtype, start=start, step=step, dst=operands.result(shape, dtype))


def _dtype(rng: Rng, types: tuple[DType, ...]) -> np.dtype:
    return rng.dtype([dtype.numpy for dtype in types])


def _shape(operands: Operands, *dtypes: np.dtype) -> tuple[int, ...]:
    most = operands.max_bytes // max(dtype.itemsize for dtype in dtypes)
    return operands.rng.shape(operands.rng.randint(1, 2), most)
