"""``ops.compare`` gives NumPy's answer for a scalar of any type."""

import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from veclane import ops
from veclane.kernel import CmpMode, Kernel
from veclane.sim import Config, run

from .cases import DTYPES

SCALARS = [
    *(0, -1, 300, 2**53, 2**63, -(2**70), True, 0.1, 2.5, -0.0, 2.0**53, 1e300, np.inf, np.nan),
    *(np.float64(0.1), np.float64(1e-50), np.float16(2048), np.float32(0.1), np.array(0.1)),
    *(np.int64(2**24 + 1), np.uint64(2**63), np.int8(-3), ml_dtypes.bfloat16(0.1), Fraction(5, 2)),
]


def values(dtype):
    """Neighbours of the scalars, and the ends of the type."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        centres = (limits.min, -3, 0, 2, 300, 2048, 2**24, 2**53, 2**63, limits.max)
        near = {centre + step for centre in centres for step in (-1, 0, 1, 2)}
        return np.array([value for value in near if limits.min <= value <= limits.max], dtype)
    centres = np.array([0, -0.0, 0.1, 2.5, -3, 300, 2048, 2**24, 2**53, 1e300, -np.inf], dtype)
    bits = centres.view(f"u{dtype.itemsize}")
    return np.concatenate([bits - 1, bits, bits + 1]).view(dtype)


def check_all(dtype, scalars, **options):
    k, array, wanted = Kernel(ub_bytes=16384), values(dtype), []
    tensor = k.gm(array)
    for scalar in scalars:
        for mode in CmpMode:
            relation = getattr(operator, mode.name.lower())
            wanted.append(
                (scalar, mode, ops.compare(k, tensor, scalar, mode), relation(array, scalar))
            )
            mirrored = np.array(relation(scalar, array), bool)
            wanted.append((mode, scalar, ops.compare(k, scalar, tensor, mode), mirrored))
    result = run(k, **options)
    for *case, got, expected in wanted:
        assert result[got].tolist() == expected.tolist(), case


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_scalar_against_every_type(dtype):
    def numpy_takes(scalar):
        try:
            return (values(dtype) < scalar).size
        except (OverflowError, TypeError):
            return False

    check_all(dtype, list(filter(numpy_takes, SCALARS)), backend="model")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", [np.dtype("f4"), np.dtype("i8")], ids=str)
def test_on_the_rtl(dtype):
    scalars = [np.float64(0.1), 2.0**53, np.nan]
    check_all(dtype, scalars, backend="verilator", config=Config.preset("tiny"))


@pytest.mark.parametrize(
    ("scalar", "error", "words"),
    [("1", TypeError, "b must be a scalar"), (10**400, ValueError, "b is too large")],
)
def test_what_is_no_scalar_is_refused(scalar, error, words):
    k = Kernel()
    with pytest.raises(error, match=words):
        ops.compare(k, k.gm([1.0]), scalar, "LT")
