import pytest

from veclane.isa.types import DType


@pytest.mark.parametrize("dtype", DType)
def test_a_code_agrees_with_its_numpy_type(dtype):
    assert DType.of(dtype.numpy) is dtype
    assert dtype.itemsize == dtype.numpy.itemsize
    assert dtype.is_integer == (dtype.numpy.kind in "iu")
    assert dtype.is_float == (dtype.numpy.kind not in "biu")


@pytest.mark.parametrize("dtype", ["c8", "V2", "U1", "m8[s]", object])
def test_other_types_are_refused(dtype):
    with pytest.raises(TypeError, match=r"not supported: use uint8.*bool"):
        DType.of(dtype)
