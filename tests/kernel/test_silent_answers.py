"""Inputs that Python or NumPy would let through with a wrong meaning."""

import operator

import numpy as np
import pytest

from veclane import ops
from veclane.kernel import CmpMode, Kernel
from veclane.sim import Config, run

RELATIONS = [getattr(operator, mode.name.lower()) for mode in CmpMode]


@pytest.mark.parametrize("relation", RELATIONS)
def test_pythons_comparisons_point_to_compares(relation):
    k = Kernel()
    in_ub = k.ub([1, 2])
    for tensor in k.gm([1, 2]), in_ub, in_ub[0]:
        for other in 0, 0.5, np.float32(1), np.True_, np.array([1, 2]), [1, 2], in_ub:
            for pair in (tensor, other), (other, tensor):
                with pytest.raises(TypeError, match="compares"):
                    relation(*pair)


def test_a_tensor_is_neither_true_nor_false():
    k = Kernel()
    for tensor in k.gm([0]), k.ub([0]), k.ub([0])[0]:
        with pytest.raises(TypeError, match="neither true nor false"):
            bool(tensor)


def test_tensors_are_still_found_in_containers():
    k = Kernel()
    a, b = k.gm([1]), k.ub([1])
    assert (k.tensors.index(b), b in k.tensors, a[:] in k.tensors) == (1, True, False)
    assert {a: 1, b: 2}[b] == 2
    assert k.tensors == (a, b)


@pytest.mark.parametrize("method", ["gm", "ub"])
def test_a_mask_is_never_dropped(method):
    masked = np.ma.array([1, 2], mask=[0, 1])
    for array in masked, [masked, masked], [[masked]], [1, np.ma.masked]:
        with pytest.raises(ValueError, match=r"\.filled\("):
            getattr(Kernel(), method)(array)
    k = Kernel()
    tensor = getattr(k, method)(np.ma.array([1, 2]))
    assert run(k, backend="model")[tensor].tolist() == [1, 2]


@pytest.mark.parametrize("value", [np.float32(1), np.float32(-0.0), np.arange(4)])
def test_a_huge_broadcast_that_is_not_zero_is_refused(value):
    with pytest.raises(ValueError, match="only zeros are free"):
        Kernel().gm(np.broadcast_to(value, (1 << 38, 4)))


@pytest.mark.parametrize("op", ["compress", "select_bits"])
def test_the_advice_for_a_bool_mask_gives_the_right_elements(op):
    k = Kernel(strict=False)
    data, mask = k.ub([5, 6, 7, 8]), k.ub([False, True, False, True])
    call = {
        "compress": lambda m: k.compress(data, m)[0],
        "select_bits": lambda m: k.select_bits(data, 0, m),
    }[op]
    with pytest.raises(TypeError, match=r'compares\(mask, False, "NE"\)'):
        call(mask)
    chosen = call(k.compares(mask, False, "NE"))
    assert [value for value in run(k, backend="model")[chosen] if value] == [6, 8]


@pytest.mark.parametrize(("backend", "preset"), [("icarus", "tiny"), ("verilator", "default")])
def test_any_byte_but_zero_is_true_in_every_op(backend, preset):
    left, right = (side.ravel() for side in np.meshgrid(*[np.uint8([0, 1, 2, 128, 255])] * 2))
    k, wanted = Kernel(strict=False, ub_bytes=16384), []
    a, b, in_gm = k.ub(left).view(bool), k.ub(right).view(bool), k.gm(left.view(bool))
    for mode, relation in zip(CmpMode, RELATIONS, strict=True):
        for other, truth in (b, right != 0), (True, True), (False, False), (b[24], True):
            bits = np.packbits(relation(left != 0, truth), bitorder="little")
            wanted.append((k.compares(a, other, mode), bits))
    wanted.append((k.select(k.ub(np.zeros(25, "u1")), 1, a), left != 0))
    wanted.append((ops.compare(k, in_gm, True, "EQ"), left != 0))
    wanted.append((ops.where(k, in_gm, 1, 0), left != 0))
    result = run(k, backend=backend, config=Config.preset(preset))
    for tensor, expected in wanted:
        assert result[tensor].astype("u1").tolist() == expected.astype("u1").tolist()
