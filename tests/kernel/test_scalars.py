from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16

from veclane.kernel.scalars import scalar_bits


def bits(value, dtype):
    return scalar_bits("x", value, np.dtype(dtype))


def from_bits(pattern, dtype):
    return np.array(pattern, f"u{np.dtype(dtype).itemsize}").view(dtype)[()]


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (-0.0, "f4", 0x8000_0000),
        (np.float16(-0.0), bfloat16, 0x8000),
        (-1e-300, "f2", 0x8000),
        (0, "f4", 0),
        (True, "f2", 0x3C00),
        (np.array(1.5), bfloat16, 0x3FC0),
        (65519.99, "f2", 0x7BFF),
        (65520, "f2", 0x7C00),
        (-(10**400), "f8", 0xFFF0 << 48),
        (float("-inf"), bfloat16, 0xFF80),
        (float("nan"), "f4", 0x7FC0_0000),
        (5e-324, "f8", 1),
        (2**60 + 2**36 + 1, "f4", 0x5D80_0001),  # Through float64, it would be a tie.
        (1 + 2**-8 + 2**-40, bfloat16, 0x3F81),  # Likewise through float32.
        (from_bits(0xFF80_1234, "f4"), "f4", 0xFF80_1234),
        (from_bits(0x7F81, bfloat16), bfloat16, 0x7F81),
        (from_bits(0x7F81, bfloat16), "f4", 0x7F81_0000),
        (from_bits(0xFF80_0001, "f4"), "f2", 0xFE00),
        (np.longdouble(0.5), "f2", 0x3800),
        (-1, "i1", 0xFF),
        (2**64 - 1, "u8", 2**64 - 1),
        (-(2**63), "i8", 2**63),
        (3.0, "u2", 3),
        (bfloat16(-2), "i2", 0xFFFE),
        (np.int64(-1), "i4", 0xFFFF_FFFF),
        (np.True_, bool, 1),
    ],
)
def test_known_conversions(value, dtype, expected):
    assert bits(value, dtype) == expected


@given(st.floats(allow_nan=False) | st.floats(-7e4, 7e4), st.sampled_from(["f2", "f4", "f8"]))
def test_floats_round_as_numpy_does(value, dtype):
    with np.errstate(over="ignore"):
        assert from_bits(bits(value, dtype), dtype).tobytes() == np.array(value, dtype).tobytes()


@pytest.mark.parametrize(("dtype", "largest"), [(bfloat16, 0x7F7F), ("f2", 0x7BFF)])
def test_only_an_exact_tie_goes_to_even(dtype, largest):
    for below in [*range(300), *range(300, largest, 97), largest - 1]:
        middle = (float(from_bits(below, dtype)) + float(from_bits(below + 1, dtype))) / 2
        assert bits(np.nextafter(middle, 0), dtype) == below
        assert bits(middle, dtype) == below + below % 2
        assert bits(np.nextafter(middle, np.inf), dtype) == below + 1


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (128, "i1"),
        (-1, "u8"),
        (np.int8(-1), "u1"),
        (2**63, "i8"),
        (2.0**63, "i8"),
        (0.5, "i4"),
        (Fraction(1, 3), "i4"),
        (float("nan"), "i4"),
        (float("inf"), "u4"),
        (2, bool),
    ],
)
def test_an_integer_never_wraps_or_truncates(value, dtype):
    with pytest.raises(ValueError, match=f"x=.* does not fit {np.dtype(dtype)}"):
        bits(value, dtype)


@pytest.mark.parametrize("value", ["1", None, 1j, np.complex64(1), np.zeros(1), np.timedelta64(1)])
def test_only_a_real_number_is_a_scalar(value):
    with pytest.raises(TypeError, match="x must be a scalar"):
        bits(value, "f4")
