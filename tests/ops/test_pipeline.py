import numpy as np
import pytest

from veclane import ops
from veclane.isa.ops import Opcode
from veclane.kernel import Kernel
from veclane.kernel.lowering import lower

from .cases import check, random_bits


def test_calls_share_a_quarter_of_ub_between_the_users_own_tensors():
    data = np.arange(20_000, dtype=np.int32)
    k = Kernel(ub_bytes=16 * 1024)
    before = k.ub(data[:1536])
    a = k.gm(data)
    large = ops.compare(k, a, 99, "GT")
    after = k.ub(data[-1536:])
    clipped = ops.where(k, large, 99, a)
    assert k.tensors == (before, a, large, after, clipped)
    assert len(lower(k).image.ub) == 16 * 1024
    check(k, clipped, data.clip(None, 99))
    check(k, before, data[:1536])
    check(k, after, data[-1536:])


def test_the_scratch_area_makes_do_with_what_is_left():
    k = Kernel()
    k.ub(np.zeros(256 * 1024 - 512, np.uint8))
    a = k.gm(np.arange(50.0))
    check(k, ops.where(k, a, a[::-1], a), [0, *np.arange(48.0, -1, -1)])


def test_no_room_for_the_scratch_area_says_so():
    k = Kernel(ub_bytes=1024)
    k.ub(np.zeros(600, np.uint8))
    with pytest.raises(ValueError, match="out of UB: 512 bytes"):
        ops.compare(k, k.gm([1]), 0, "EQ")


def test_the_kernels_own_rules_return_afterwards():
    k = Kernel()
    a = k.gm(np.arange(4))
    ops.take(k, a, a)
    with pytest.raises(TypeError, match="src has type int64"):
        k.gather_out_to_ub(a, k.ub([0]), 4, 0)
    check(k, k.gather_out_to_ub(k.gm(np.ones(2, "f4")), k.ub([-1]), 2, 0), np.zeros(1, "f4"))


def test_an_opened_kernel_keeps_its_scratch_area(tmp_path):
    k = Kernel()
    ops.compare(k, k.gm([1, 2, 3]), 2, "GE")
    k.save(tmp_path / "kernel")
    opened = Kernel.open(tmp_path / "kernel")
    a, large = opened.tensors
    check(opened, ops.where(opened, large, a, 0), [0, 2, 3])
    assert len(lower(opened).image.ub) == len(lower(k).image.ub)


@pytest.mark.parametrize(("dtype", "row"), [("u1", 2), ("u1", 4), ("f2", 4), ("f4", 2)])
@pytest.mark.parametrize("fill", [None, 3])
def test_a_short_row_moves_as_one_element(dtype, row, fill):
    table, indices = np.arange(5 * row).astype(dtype).reshape(5, row), [4, -5, 2, 2]
    k = Kernel()
    a, index = k.gm(table), k.gm(indices + [9] * bool(fill))
    taken = ops.take(k, a, index, fill=fill)
    ops.index_copy(k, a, index[:1], 7)
    sizes = {c.head.dtype.itemsize for c in lower(k).commands if c.head.opcode.is_indexed}
    assert sizes == {table[0].nbytes}
    check(k, taken, np.concatenate([table[indices], np.full((int(bool(fill)), row), 3, dtype)]))
    check(k, a, np.concatenate([table[:4], np.full((1, row), 7, dtype)]))


@pytest.mark.parametrize("key", [np.s_[:, 1:3], np.s_[:, :2], np.s_[:, 2:], np.s_[::-2, 3:1:-1]])
@pytest.mark.parametrize("pitch", [4, 5])
def test_a_short_row_may_start_anywhere(key, pitch):
    table = np.arange(6 * pitch, dtype=np.int16).reshape(6, pitch)
    k = Kernel()
    check(k, ops.take(k, k.gm(table)[key], k.gm([2, 1, 0])), table[key][[2, 1, 0]])


@pytest.mark.parametrize(
    ("dtype", "row", "loaded"), [("u1", 132, 4), ("u1", 134, 2), ("u1", 133, 1), ("i2", 34, 4)]
)
def test_a_narrow_column_is_repeated_in_wider_elements(dtype, row, loaded):
    rng = np.random.default_rng(0)
    a, column = random_bits(rng, (200, 3, row), dtype), random_bits(rng, (200, 3, 1), dtype)
    k = Kernel()
    total = ops.elementwise(k, "add", k.gm(a), k.gm(column)[::-1])
    loads = [c for c in lower(k).commands if c.head.opcode is Opcode.LOAD]
    repeating = [c for c in loads if any(not axis.stride for axis in c.axes)]
    assert repeating[-1].head.dtype.itemsize == loaded
    check(k, total, a + column[::-1])
