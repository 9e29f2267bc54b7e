"""Other libraries' arrays as inputs."""

import numpy as np
import pyarrow
import pytest

from veclane.isa.types import DType
from veclane.kernel import Kernel

from .checks import final, refused


class Exporter:
    """Offers an array through DLPack, and in no other way."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_any_dlpack_array_is_a_tensor_and_one_of_rank_0_is_a_scalar():
    k, data = Kernel(), np.arange(6, dtype="i2").reshape(2, 3)
    assert (final(k, k.gm(Exporter(data.T))) == data.T).all()
    assert final(k, k.ub(pyarrow.array([1.5, 2]))).tolist() == [1.5, 2]
    for wrap in np.array, lambda value: Exporter(np.array(value)):
        steps = k.iota(wrap(3), "u1", start=wrap(9), step=wrap(-2))
        assert final(k, k.elementwise("add", steps, wrap(1))).tolist() == [10, 8, 6]
    with refused(k, "src1 must be a UB tensor.*not another library's array"):
        k.elementwise("add", steps, Exporter(data))


@pytest.mark.pytorch
def test_pytorch_tensors_keep_their_bits():
    import torch

    k = Kernel()
    weights = torch.tensor([[1.5, -0.0], [3e38, 1e-40]], dtype=torch.bfloat16, requires_grad=True)
    tensor = k.gm(weights.T)
    assert tensor.dtype == DType.BFLOAT16.numpy
    assert final(k, tensor).view("i2").tolist() == weights.T.view(torch.int16).tolist()
    assert final(k, k.ub(torch.tensor([True, False]))).tolist() == [True, False]
    assert final(k, k.gm(torch.tensor([1 + 2j]).conj().imag)).tolist() == [-2]
    assert final(k, k.elementwise("mul", k.ub(np.float32([2])), weights[0, 0])).tolist() == [3]
    for bad in torch.eye(2).to_sparse(), torch.empty(2, device="meta"):
        with refused(k, "the torch.Tensor must be a dense array on the CPU"):
            k.gm(bad)
