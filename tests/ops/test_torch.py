"""PyTorch's tensors go in, and its own results check what comes out of the RTL."""

import pytest

from veclane import ops
from veclane.kernel import Kernel
from veclane.sim import run

from .cases import assert_same_bits


@pytest.mark.pytorch
def test_an_embedding_bag_and_its_gradient():
    import torch

    torch.manual_seed(0)
    # Small whole numbers have the same sum in any order.
    table = torch.randint(-9, 9, (30, 8)).float().requires_grad_()
    ids, upstream = torch.randint(30, (4, 6)), torch.randint(-9, 9, (4, 8)).float()
    sums = torch.nn.functional.embedding_bag(ids, table, mode="sum")
    sums.backward(upstream)

    k = Kernel()
    tokens, bags = k.gm(ids), k.gm(torch.arange(4)[:, None])
    pooled, gradient = k.gm(torch.zeros(4, 8)), k.gm(torch.zeros(30, 8))
    ops.aggregate(k, pooled, bags, k.gm(table), tokens)
    ops.aggregate(k, gradient, tokens, k.gm(upstream), bags, weights=torch.tensor(1.0))
    result = run(k, backend="verilator")
    assert_same_bits(result[pooled], sums.detach().numpy())
    assert_same_bits(result[gradient], table.grad.numpy())
