"""Scripts that use PyTorch. ``scripts/signoff triton`` installs it, and runs these."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.pytorch

SCRIPT = """\
import torch
import triton
import triton.language as tl
{imports}

@triton.jit
def rows(table, ids, data, n, WIDTH: tl.constexpr, BACKWARD: tl.constexpr):
    row, column = tl.program_id(0) * 8 + tl.arange(0, 8)[:, None], tl.arange(0, WIDTH)[None, :]
    indexed, own = table + tl.load(ids + row, row < n) * WIDTH + column, data + row * WIDTH + column
    if BACKWARD:
        tl.atomic_add(indexed, tl.load(own, row < n), row < n)
    else:
        tl.store(own, tl.load(indexed, row < n), row < n)

class LookUp(torch.autograd.Function):
    @staticmethod
    def forward(context, table, ids):
        assert table.is_cuda
        context.ids, context.shape = ids, table.shape
        out = torch.empty(len(ids), 12, dtype=table.dtype, device=table.device)
        rows[(triton.cdiv(len(ids), 8),)](table, ids, out, len(ids), 12, False)
        return out

    @staticmethod
    def backward(context, gradient):
        ids, total = context.ids, torch.zeros(context.shape, device="{device}")
        rows[(triton.cdiv(len(ids), 8),)](total, ids, gradient, len(ids), 12, True)
        return total, None

assert torch.{device}.is_available()
layer = torch.nn.Embedding(5, 12).{device}().bfloat16()
ids, gradient = torch.randint(5, (19,)).to("{device}:0"), torch.randint(9, (19, 12)).bfloat16()
out = LookUp.apply(layer.weight, ids)
out.backward(gradient)
torch.{device}.synchronize()
assert torch.equal(out, layer(ids))
assert torch.equal(layer.weight.grad, torch.zeros(5, 12).bfloat16().index_add(0, ids, gradient))

# A move to the device copies. A view with a stride of 0 reaches all of its storage.
on_host = torch.zeros(19, 12)
moved, table = on_host.{device}(), torch.rand(5, 12, device=torch.device("{device}"))
rows[(3,)](table[:1].expand(19, 12), ids, moved.{device}(), 19, 12, False)
assert torch.equal(moved.cpu(), table[ids]) and not on_host.any()

# A script that checks for its device finds it, and does not fall back to PyTorch.
device = moved.device
assert (device.type, str(device), moved.is_cpu) == ("{device}", "{device}:0", False)
assert isinstance(device, torch.device) and device == torch.device("{device}") != on_host.device
assert on_host.to(device).device == torch.ones(1, device=str(device)).device == layer.weight.device
assert torch.nn.Linear(1, 1).to(device).weight.is_cuda and moved.cpu().device.type == "cpu"
torch.Generator(device)
with device:
    assert torch.ones(1).device == device
torch.set_default_device("{device}")
assert torch.arange(3).is_cuda and not (on_host + 1).is_cuda

import torch._dynamo
"""


@pytest.mark.parametrize(("device", "imports"), [("npu", "import torch_npu"), ("cuda", "")])
def test_a_script_for_a_device_matches_pytorch(tmp_path, request, device, imports):
    (script := tmp_path / "look_up.py").write_text(SCRIPT.format(device=device, imports=imports))
    backend = request.config.getoption("--backend") or "model"
    command = [sys.executable, "-m", "veclane.cli", "triton", script, "--backend", backend]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "2  rows" in result.stdout
