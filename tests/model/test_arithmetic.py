"""The golden model's arithmetic, against exact fractions and Berkeley SoftFloat."""

import math
import operator
from fractions import Fraction
from itertools import product

import ml_dtypes
import numpy as np
import pytest
import softfloatpy as soft

from veclane.isa.arithmetic import CAST_TYPES, Operation, Reduce
from veclane.isa.types import DType
from veclane.kernel import Kernel
from veclane.model.arithmetic import accumulate, convert, operate
from veclane.model.state import raw
from veclane.sim import run
from veclane.tb.stimulus.rng import Rng, special_values

BF16 = DType.BFLOAT16.numpy
NANS = {"float16": 0x7E00, "bfloat16": 0x7FC0, "float32": 0x7FC0_0000, "float64": 0x7FF8 << 48}
EXACT = {
    Operation.ADD: operator.add,
    Operation.SUB: operator.sub,
    Operation.MUL: operator.mul,
    Operation.MIN: min,
    Operation.MAX: max,
    Operation.AND: operator.and_,
    Operation.OR: operator.or_,
    Operation.XOR: operator.xor,
}


def name(value):
    return value.name


def numbers(bits, dtype):
    """Python's integers, or its floats, which hold each of ours exactly."""
    if dtype is DType.BOOL:
        return [int(byte != 0) for byte in bits]
    with np.errstate(invalid="ignore"):
        values = bits.view(dtype.numpy)
        return (values.astype(float) if dtype.is_float else values).tolist()


def nearest(value, dtype, sign):
    """The bits of the float nearest to a fraction or a float, with the sign of ``sign``."""
    if value != value:
        return NANS[dtype.name.lower()]
    info = ml_dtypes.finfo(dtype.numpy)
    if value and abs(value) != math.inf:
        value = abs(Fraction(value))
        exponent = value.numerator.bit_length() - value.denominator.bit_length()
        exponent -= value < Fraction(2) ** exponent
        unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
        value = round(value / unit) * unit
    value = math.inf if abs(value) > float(info.max) else float(value)
    return int(np.array(math.copysign(value, sign), dtype.numpy).view(raw(dtype)))


def exactly(operation, dtype, a, b):
    if not dtype.is_float:
        return EXACT[operation](a, b) % 256**dtype.itemsize
    if operation in (Operation.MIN, Operation.MAX):
        chosen = EXACT[operation](a, b, key=lambda x: (x, math.copysign(1, x)))
        return nearest(math.nan if a != a or b != b else chosen, dtype, chosen)
    rough = EXACT[operation](a, b)
    exact = EXACT[operation](Fraction(a), Fraction(b)) if math.isfinite(rough) else rough
    return nearest(exact, dtype, rough)


def pairs(dtype, count):
    specials, rng = special_values(dtype.numpy), Rng(dtype.value)
    grid = np.meshgrid(specials.view(raw(dtype)), specials.view(raw(dtype)))
    return [np.append(side, rng.values(count, dtype.numpy).view(raw(dtype))) for side in grid]


@pytest.mark.parametrize("operation", Operation, ids=name)
def test_an_operation_is_the_exact_result_rounded_once(operation):
    for dtype in operation.types:
        a, b = pairs(dtype, 200)
        operands = zip(numbers(a, dtype), numbers(b, dtype), strict=True)
        result = operate(operation, dtype, a, b)
        assert result.dtype == raw(dtype)
        assert result.tolist() == [exactly(operation, dtype, *pair) for pair in operands], dtype


@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.FLOAT32], ids=name)
@pytest.mark.parametrize("operation", [Operation.ADD, Operation.SUB, Operation.MUL], ids=name)
def test_an_operation_agrees_with_softfloat(operation, dtype):
    size, (a, b) = dtype.itemsize, pairs(dtype, 2000)
    kind = getattr(soft, f"Float{8 * size}")
    function = getattr(soft, f"f{8 * size}_{operation.name.lower()}")
    for *sides, result in np.column_stack([a, b, operate(operation, dtype, a, b)]).tolist():
        answer = function(*(kind.from_bytes(side.to_bytes(size)) for side in sides))
        bits = NANS[dtype.name.lower()] if answer.is_nan() else int.from_bytes(answer.to_bytes())
        assert result == bits, sides


def cast_exactly(value, target):
    if target is DType.BOOL:
        return int(value != 0)
    if target.is_float:
        return nearest(value, target, value)
    if isinstance(value, float):
        limits = np.iinfo(target.numpy)
        value = 0 if value != value else int(max(limits.min, min(limits.max, value)))
    return value % 256**target.itemsize


def near_ties(dtype):
    """At each magnitude, the integers around the first two ties of each float type."""
    shifts = product(range(8 * dtype.itemsize), (8, 11, 24), (0, 1, 3), (-1, 0, 1), (1, -1))
    ties = [sign * ((1 << n) + (odd << n >> p) + near) for n, p, odd, near, sign in shifts]
    return np.array([tie % 256**dtype.itemsize for tie in ties], raw(dtype))


@pytest.mark.parametrize("source", CAST_TYPES, ids=name)
def test_a_cast_is_exact_or_rounded_once(source):
    bits = np.unique(pairs(source, 200)[0])
    if source.is_float:
        powers = np.outer([1, -1], 2.0 ** np.arange(-26, 66)).ravel()
        with np.errstate(over="ignore"):
            edges = powers.astype(source.numpy).view(raw(source))
        bits = np.concatenate([bits, edges - 1, edges, edges + 1])
    else:
        bits = np.unique(np.append(bits, near_ties(source)))
    for target in CAST_TYPES:
        expected = [cast_exactly(value, target) for value in numbers(bits, source)]
        result = convert(bits, source, target)
        assert result.dtype == raw(target)
        assert result.tolist() == (bits.tolist() if source is target else expected), target


@pytest.mark.parametrize("reduce", [*filter(None, Reduce)], ids=name)
def test_a_reduction_is_one_operation_after_another(reduce):
    for dtype in reduce.types:
        (a, b), rng = pairs(dtype, 300), Rng(0)
        more = rng.arrays.integers(len(a) - 300, len(a), 900)
        indices = np.append(np.arange(len(a)), more)
        values = np.append(b, rng.values(len(more), dtype.numpy).view(raw(dtype)))
        expected = a.copy()
        for index, value in zip(indices[:, None], values[:, None], strict=True):
            expected[index] = operate(reduce.operation, dtype, expected[index], value)
        result = accumulate(reduce.operation, dtype, a, indices, values)
        assert (result.dtype, result.tolist()) == (raw(dtype), expected.tolist()), dtype


@pytest.mark.parametrize(
    ("value", "dtype", "bits"),
    [
        (np.int32(16842753), BF16, 0x4B81),
        (np.int32(259), BF16, 0x4382),
        (np.uint32(0x7FFF8C22).view("f4"), BF16, 0x7FC0),
        (np.uint32(0x7F800001).view("f4"), BF16, 0x7FC0),
        (np.float32(127.5), "i1", 127),
        (np.float32(128), "i1", 127),
        (np.float32(2**31), "i4", 2**31 - 1),
    ],
)
def test_casts_that_are_often_wrong(value, dtype, bits):
    k = Kernel()
    result = k.cast(k.ub([value]), dtype)
    assert run(k, backend="model")[result].view(f"u{result.dtype.itemsize}") == bits


def test_a_scatter_rounds_each_step_and_leaves_the_other_elements_alone():
    k = Kernel()
    sums = k.gm(np.uint16([0, 0xFFC1, 0x8000]).view(BF16))
    k.scatter_ub_to_out(sums, 1, k.ub(np.zeros(300, "i4")), 3, 0, reduce="add")
    rows, values = k.gm(np.int8([[0, 5], [127, 7]])), k.ub(np.int8([[-1, 0], [1, 0], [9, 9]]))
    k.index_put(rows, k.ub([0, 1, 2]), values, 0, 2, reduce="add")
    result = run(k, backend="model")
    assert result[sums].view("u2").tolist() == [0x4380, 0xFFC1, 0x8000]
    assert result[rows].tolist() == [[-1, 5], [-128, 7]]
