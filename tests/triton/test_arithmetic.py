"""Each operator against NumPy or Python's integers, with Triton's rules for types."""

import operator

import ml_dtypes
import numpy as np
import pytest

import veclane.triton as triton
import veclane.triton.language as tl

pytestmark = pytest.mark.usefixtures("lane")


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


INTEGERS = [np.uint8, np.int32, *slow(np.int8, np.int16, np.uint32, np.int64, np.uint64)]
FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32]


@triton.jit
def apply(a, b, out, function: tl.constexpr, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(out + i, function(tl.load(a + i), tl.load(b + i)))


def on_lane(function, a, b, dtype=None):
    out = np.zeros(len(a), dtype or a.dtype)
    apply[(1,)](a, b, out, function, len(a))
    return out


def integers(dtype, seed, count=200):
    """Of every magnitude, with the type's ends."""
    rng, info = np.random.default_rng(seed), np.iinfo(dtype)
    values = rng.integers(info.min, info.max, count, dtype, endpoint=True)
    values >>= rng.integers(0, info.bits, count).astype(dtype)
    values[:4] = rng.permutation(np.array([info.min, info.max, info.max - 1, 1], dtype))
    return values


def wrap(numbers, dtype):
    return np.array([number % 2**64 for number in numbers], np.uint64).astype(dtype)


def truncated(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


EXACT = {
    operator.add: operator.add,
    operator.sub: operator.sub,
    operator.mul: operator.mul,
    operator.and_: operator.and_,
    operator.or_: operator.or_,
    operator.xor: operator.xor,
    operator.floordiv: truncated,
    operator.mod: lambda a, b: a - truncated(a, b) * b,
    tl.minimum: min,
    tl.maximum: max,
}


@pytest.mark.parametrize("dtype", [np.int8, np.int32, *slow(np.uint16, np.uint32, np.int64)])
def test_two_blocks_of_integers(dtype):
    a, b = integers(dtype, 0), integers(dtype, 1)
    b[b == 0] = 3
    for function, exact in EXACT.items():
        expected = wrap(map(exact, a.tolist(), b.tolist()), dtype)
        assert np.array_equal(on_lane(function, a, b), expected), function


@pytest.mark.parametrize("dtype", INTEGERS)
def test_a_block_and_a_constant(dtype):
    a, info = integers(dtype, 2), np.iinfo(dtype)
    for constant in 7, 64, int(info.max), *[-3] * (info.min < 0):
        for function in operator.mul, operator.floordiv, operator.mod:
            expected = wrap((EXACT[function](x, constant) for x in a.tolist()), dtype)
            actual = on_lane(lambda x, _: function(x, constant), a, a)  # noqa: B023
            assert np.array_equal(actual, expected), (function, constant)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, *slow(np.int8, np.uint32, np.int64)])
def test_shifts(dtype):
    a = integers(dtype, 3)
    places = (np.arange(len(a)) % np.iinfo(dtype).bits).astype(dtype)
    assert np.array_equal(on_lane(lambda x, _: (x >> 3) ^ (x << 2), a, a), (a >> 3) ^ (a << 2))
    assert np.array_equal(on_lane(operator.rshift, a, places), a >> places)
    assert np.array_equal(on_lane(operator.lshift, a, places), a << places)


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats(dtype):
    a, b = (np.random.default_rng(4).normal(size=(2, 100)) * 9).astype(dtype)
    for function in operator.add, operator.sub, operator.mul:
        assert np.array_equal(on_lane(function, a, b), function(a, b))
    for function in operator.lt, operator.ge, operator.eq, operator.ne:
        assert np.array_equal(on_lane(function, a, b, bool), function(a, b))
    assert np.array_equal(on_lane(lambda x, y: tl.abs(x) * 0.5 - y, a, b), abs(a) / dtype(2) - b)
    assert np.array_equal(on_lane(lambda x, _: -x / 4, a, b), -a / dtype(4))
    assert np.array_equal(on_lane(lambda x, _: tl.floor(x), a, b), np.floor(a))
    assert np.array_equal(on_lane(lambda x, _: tl.ceil(x), a, b), np.ceil(a))
    assert np.array_equal(on_lane(lambda x, _: tl.clamp(x, -1, 2), a, b), a.clip(-1, 2))


def test_minimum_passes_over_a_nan_unless_asked():
    a, b = np.float32([np.nan, 1, np.nan, 4]), np.float32([2, np.nan, np.nan, 3])
    np.testing.assert_array_equal(on_lane(tl.minimum, a, b), [2, 1, np.nan, 3])
    assert on_lane(lambda x, _: tl.math.isfinited(x * 1e38), a, b).tolist() == [0, 1, 0, 0]
    keeping = on_lane(lambda x, y: tl.minimum(x, y, tl.PropagateNan.ALL), a, b)
    np.testing.assert_array_equal(keeping, [np.nan, np.nan, np.nan, 3])


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (np.int8, 3, tl.int8),
        (np.int8, 0.5, tl.float32),
        (np.float16, 0.5, tl.float16),
        (bool, 1, tl.int32),
        (np.int32, np.uint32, tl.uint32),
        (np.uint8, np.int16, tl.int16),
        (np.int64, np.float16, tl.float16),
        (ml_dtypes.bfloat16, np.int32, tl.float32),
    ],
)
def test_promotion(left, right, expected):
    seen = []

    def add(x, y):
        seen.append((x + (y if isinstance(right, type) else right)).dtype)
        return x

    on_lane(add, np.ones(4, left), np.ones(4, right if isinstance(right, type) else left))
    assert seen == [expected]


def test_casts():
    a = np.float32([-2.7, -0.0, 0.4, 300.5])
    assert on_lane(lambda x, _: x.to(tl.int32), a, a).tolist() == [-2, 0, 0, 300]
    assert on_lane(lambda x, _: x.to(tl.int32).to(tl.int8), a, a).tolist() == [-2, 0, 0, 44]
    assert on_lane(lambda x, _: x.to(tl.int1), a, a).tolist() == [1, 0, 1, 1]
    bits = on_lane(lambda x, _: x.to(tl.uint32, bitcast=True), a, a, np.uint32)
    assert bits.tobytes() == a.tobytes()


def test_not_of_integers_inverts_their_bits():
    @triton.jit
    def negated(x, _):
        return not x

    a = np.int16([0, 1, -7])
    assert on_lane(negated, a, a).tolist() == [-1, -2, 6]
    assert on_lane(negated, a != 0, a).tolist() == [True, False, False]


def test_floor_and_ceil_keep_the_sign_of_zero_and_the_digits_of_a_double():
    a = np.float32([-0.5, -0.0, 0.5, 0])
    assert on_lane(lambda x, _: tl.ceil(x), a, a).tobytes() == np.ceil(a).tobytes()
    assert on_lane(lambda x, _: tl.floor(x), a, a).tobytes() == np.floor(a).tobytes()
    a = np.float64([2**40 + 0.5])
    assert on_lane(lambda x, _: tl.floor(x.item()), a, a).tolist() == [2**40]


def test_the_extremes_of_narrow_unsigned_integers_are_signed():
    a = np.uint8([3, 9])
    assert on_lane(lambda x, _: tl.min(x) - tl.max(x), a, a, np.int64).tolist() == [-6, -6]


@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_a_histogram_leaves_out_what_is_masked_or_has_no_bin(dtype):
    a = np.array([2, 0, 2, -1, 6, 5], dtype)
    assert on_lane(lambda x, _: tl.histogram(x, 6), a, a).tolist() == [1, 0, 2, 0, 0, 1]
    assert on_lane(lambda x, y: x.histogram(6, y > 0), a, a).tolist() == [0, 0, 2, 0, 0, 1]


def test_a_gather_does_not_reach_the_next_row():
    a = np.int32([0, 2, 1, 0])
    with pytest.raises(triton.OutOfBounds, match="index 2 on axis 1"):
        on_lane(lambda x, _: x.reshape(2, 2).gather(x.reshape(2, 2), 1).ravel(), a, a)


def test_an_integer_wraps_before_it_widens():
    a = np.int32([2**31 - 1, -5, 2**30, 0])
    actual = on_lane(lambda x, _: (x * 2 + 2).to(tl.int64) * 3, a, a, np.int64)
    assert np.array_equal(actual, (a * 2 + 2).astype(np.int64) * 3)
    counted = on_lane(lambda *_: (tl.arange(0, 4) + (2**31 - 2)).to(tl.int64), a, a, np.int64)
    assert counted.tolist() == [2**31 - 2, 2**31 - 1, -(2**31), 1 - 2**31]


def test_scalars_truncate_and_wrap():
    @triton.jit
    def kernel(out, n):
        big = 2**31 - 1
        for i in range(-7, -6):
            results = n // 2, n % 2, i // 2, big + 1, n >> 1, tl.cdiv(9, 2), min(n, 3), n / 2 * 4
        for i in tl.static_range(8):
            tl.store(out + i, results[i])

    kernel[(1,)](out := np.zeros(8, np.int64), -7)
    assert out.tolist() == [-3, -1, -3, -(2**31), -4, 5, -7, -14]


def test_only_a_constexpr_divides_as_python_does():
    @triton.jit
    def returned():
        return -7

    @triton.jit
    def kernel(out, yes):
        annotated: tl.int32 = -7
        constant: tl.constexpr = -7 if True else 0
        tl.store(out, returned() // 2)
        tl.store(out + 1, (-7 if yes else 0) // 2)
        tl.store(out + 2, annotated // 2)
        tl.store(out + 3, constant // 2)

    kernel[(1,)](out := np.zeros(4, np.int32), True)
    assert out.tolist() == [-3, -3, -3, -4]


@triton.jit
def reduce(x, out, function: tl.constexpr, SHAPE: tl.constexpr, N: tl.constexpr):
    result = function(tl.load(x + tl.arange(0, N)).reshape(SHAPE))
    tl.store(out + tl.arange(0, result.numel), tl.ravel(result))


@pytest.mark.parametrize("shape", [(16, 8), (3, 5, 7)])
@pytest.mark.parametrize("axis", [0, 1, None])
def test_reductions(shape, axis):
    for dtype in np.int8, np.float32:
        x = np.random.default_rng(5).integers(-99, 99, shape).astype(dtype)
        for name in "sum", "min", "max", "argmin", "argmax":
            expected = np.ravel(getattr(x, name)(axis))
            out = np.zeros(expected.size, np.float32)
            reduce[(1,)](x, out, operator.methodcaller(name, axis), shape, x.size)
            assert np.array_equal(out, expected), name


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x.T, lambda x: x.T),
        (lambda x: tl.flip(x, 1), lambda x: x[:, ::-1]),
        (lambda x: x.T.reshape(6, 4).T, lambda x: x.T.reshape(6, 4).T),
        (lambda x: x[:, None, :] + x[None], lambda x: x[:, None, :] + x[None]),
        (lambda x: x - x.max(1, keep_dims=True), lambda x: x - x.max(1, keepdims=True)),
        (lambda x: x - tl.sum(x), lambda x: x - x.sum()),
        (lambda x: tl.join(x, -x), lambda x: np.stack([x, -x], -1)),
        (lambda x: tl.cat(x, x * 2), lambda x: np.concatenate([x, x * 2])),
        (lambda x: x.reshape(12, 2).split()[1], lambda x: x.reshape(12, 2)[:, 1]),
        (lambda x: (x > 9).T & (x.T < 20), lambda x: (x > 9).T & (x.T < 20)),
        (lambda x: x.xor_sum(1), lambda x: np.bitwise_xor.reduce(x, 1)),
        (lambda x: tl.reduce(x.reshape(3, 8), 0, lambda a, b: b), lambda x: x.reshape(3, 8)[-1]),
        (lambda x: tl.reduce((x, x), None, lambda *v: (v[0], v[1] + v[3]))[1], lambda x: x.sum()),
        (lambda x: tl.gather(x, x % 4, 0), lambda x: np.take_along_axis(x, x % 4, 0)),
    ],
)
def test_shapes(function, expected):
    x = np.random.default_rng(6).permutation(24).astype(np.int32).reshape(4, 6)
    out = np.zeros(expected(x).size, np.int32)
    reduce[(1,)](x, out, function, x.shape, x.size)
    assert np.array_equal(out, expected(x).ravel())
