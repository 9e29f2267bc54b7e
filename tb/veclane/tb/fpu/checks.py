"""Each block against the golden model, whose floats are those of NumPy and ``ml_dtypes``."""

from collections.abc import Callable
from typing import Any

import numpy as np

from veclane.hdl.arith.caster import Caster
from veclane.hdl.arith.float_adder import FloatAdder
from veclane.hdl.arith.integer_adder import IntegerAdder
from veclane.hdl.arith.min_max import MinMax
from veclane.hdl.arith.multiplier import Multiplier
from veclane.isa.arithmetic import CANONICAL_NAN, Operation
from veclane.isa.types import DType
from veclane.model.arithmetic import convert, operate
from veclane.model.state import raw

from .simulate import Block, Words, simulate

Reference = Callable[[Operation, DType, np.ndarray, np.ndarray], np.ndarray]

BLOCKS = (IntegerAdder, FloatAdder, MinMax, Multiplier, Caster)
OPERATIONS = (Operation.ADD, Operation.SUB, Operation.MUL, Operation.MIN, Operation.MAX)


class Mismatch(Exception):
    """A block gave a wrong result."""


def block_for(operation: Operation, dtype: DType) -> tuple[Block, dict[str, int]]:
    """The block that computes it, and that block's controls."""
    if operation is Operation.MUL:
        return Multiplier, {"dtype": dtype}
    if operation in (Operation.MIN, Operation.MAX):
        return MinMax, {"dtype": dtype, "maximum": operation is Operation.MAX}
    if dtype.is_float:
        return FloatAdder, {"dtype": dtype, "subtract": operation is Operation.SUB}
    return IntegerAdder, {"size": dtype & 0b11, "subtract": operation is Operation.SUB}


def check_operation(
    operation: Operation, dtype: DType, a: np.ndarray, b: np.ndarray, reference: Reference = operate
) -> None:
    """Under Verilator. The operands fill whole words."""
    block, controls = block_for(operation, dtype)
    words = simulate(block, a.view("u8"), b.view("u8"), backend="verilator", **controls)
    require_same(
        f"{operation.name} of {dtype.name}", words, reference(operation, dtype, a, b), a, b
    )


def check_cast(source: DType, target: DType, bits: np.ndarray) -> None:
    """Under Verilator. ``bits`` fill whole words."""
    words, controls = cast_inputs(source, target, bits), {"source": source, "target": target}
    results = simulate(Caster, words, words, backend="verilator", **controls)
    actual, what = cast_outputs(source, target, results), f"{source.name} to {target.name}"
    require_same(what, actual, convert(bits, source, target), bits)


def cast_inputs(source: DType, target: DType, bits: np.ndarray) -> Words:
    """A word for each few elements, with other elements as the garbage above them."""
    taken = bits.reshape(-1, _cast_elements(source, target))
    copies = 8 // (taken.shape[1] * source.itemsize)
    return np.hstack([taken, *[~taken[::-1]] * (copies - 1)]).view(np.uint64).ravel()


def cast_outputs(source: DType, target: DType, words: Words) -> np.ndarray:
    elements = words.view(raw(target)).reshape(len(words), -1)
    return elements[:, : _cast_elements(source, target)].ravel()


def _cast_elements(source: DType, target: DType) -> int:
    return 8 // max(source.itemsize, target.itemsize)


def require_same(what: str, actual: np.ndarray, expected: np.ndarray, *operands: Any) -> None:
    actual = actual.view(expected.dtype)
    if (wrong := np.flatnonzero(actual != expected)).size:
        n, given = wrong[0], " and ".join(f"{operand[wrong[0]]:#x}" for operand in operands)
        raise Mismatch(
            f"{what}: {given} gave {actual[n]:#x}, not {expected[n]:#x}, in element {n:,}; "
            f"{wrong.size:,} of {expected.size:,} are wrong"
        )


def softfloat(operation: Operation, dtype: DType, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Berkeley SoftFloat's add, subtract or multiply, for float16 or float32."""
    import softfloatpy

    size = dtype.itemsize
    number = getattr(softfloatpy, f"Float{8 * size}").from_bytes
    function = getattr(softfloatpy, f"f{8 * size}_{operation.name.lower()}")
    sides = ([number(bits.to_bytes(size)) for bits in side.tolist()] for side in (a, b))
    results = (
        CANONICAL_NAN[dtype] if result.is_nan() else int.from_bytes(result.to_bytes())
        for result in map(function, *sides)
    )
    return np.fromiter(results, raw(dtype))
