import inspect
from itertools import pairwise

import numpy as np
import pytest

from veclane.isa.config import Config
from veclane.isa.fit import MAX_ADDRESS_BITS
from veclane.isa.program import Origin
from veclane.kernel import CmpMode, Kernel, RepeatParams
from veclane.kernel.lowering import lower
from veclane.kernel.recording import MAX_UB_BYTES
from veclane.sim import run

from .checks import final, gm, refused, ub


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Kernel(dialect="Device"), "dialect must be 'documented' or 'device'"),
        (lambda: Kernel(strict="no"), "strict must be True or False"),
        (lambda: Kernel(ub_bytes=0), "ub_bytes must be from 1"),
        (lambda: RepeatParams(src_rep_stride=-1), "src_rep_stride must be from 0 to 65535"),
        (lambda: Kernel().gm(np.zeros(2, complex)), "type complex128 is not supported"),
        (lambda: Kernel().ub(["a"]), "not supported"),
        (lambda: Kernel().ub(Kernel().gm([1])), "use load or store"),
    ],
)
def test_bad_settings_and_arrays_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize(
    ("field", "most", "more"),
    [("ub_bytes", MAX_UB_BYTES, 2 * MAX_UB_BYTES), ("address_bits", MAX_ADDRESS_BITS, 64)],
)
def test_the_limits_are_those_of_the_largest_lane(field, most, more):
    Config(**{field: most})
    with pytest.raises(ValueError, match=field):
        Config(**{field: more})


def test_ub_is_allocated_in_order_until_it_runs_out():
    k = Kernel(strict=False, ub_bytes=128)
    tensors = [ub(k, size, "u1") for size in (1, 33)]
    bits = tensors[1]
    with refused(k, "out of UB: 4 bytes are needed, and 0 of ub_bytes=128 are free"):
        k.compress(tensors[0], bits)
    tensors += [ub(k, 32, "u1"), ub(k, 0)]
    assert [tensor.address for tensor in tensors] == [0, 32, 96, 128]
    assert k.tensors == tuple(tensors)


def test_gm_allocations_have_a_guard_page_on_each_side():
    k = Kernel()
    tensors = [gm(k, size, "u1") for size in (1, 0, 4096, 4097, 1)]
    assert tensors[0].address == 4096
    for tensor, following in pairwise(tensors):
        assert following.address % 4096 == 0
        assert following.address >= tensor.address + tensor.nbytes + 4096
    gm(k, 2**62, "u1")
    with refused(k, "out of GM"):
        gm(k, 2**62, "u1")


def test_neither_the_array_nor_later_calls_change_a_program():
    array = np.ones(8, "f4")
    k = Kernel()
    table, tile = k.gm(array), k.ub(array)
    program = lower(k)
    array[:] = 2
    k.load(k.gm(array))
    assert (program.commands, len(program.image.ub), len(program.image.gm.pages)) == ((), 32, 1)
    assert final(k, table).tolist() == final(k, tile).tolist() == [1] * 8
    assert table[::2].owner is k


def test_a_command_knows_the_line_that_recorded_it():
    k = Kernel()
    line = inspect.currentframe().f_lineno
    gm(k, 4).gather_out_to_ub(k.ub([1]), 4, 0)
    k.reset_mask()
    assert lower(k).origins == (
        Origin("gather_out_to_ub", __file__, line + 1),
        Origin("reset_mask", __file__, line + 2),
    )


@pytest.mark.parametrize(
    ("key", "axes"),
    [
        (np.s_[...], [(120, 1)]),
        (np.s_[::-1, ::-1, ::-1, ::-1], [(120, -1)]),
        (np.s_[:, None, 1:2], [(2, 60), (20, 1)]),
        (np.s_[..., 2], [(24, 5)]),
        (np.s_[1, 1, 1, 1], [(1, 1)]),
        (np.s_[:, 3:], [(0, 1)]),
    ],
)
def test_a_copy_walks_the_fewest_axes(key, axes):
    k = Kernel()
    k.load(gm(k, (2, 3, 4, 5))[key])
    assert [(axis.size, axis.stride) for axis in lower(k).commands[0].axes] == axes


def test_the_mask_register_decides_which_elements_must_exist():
    k = Kernel()
    t = k.ub(np.arange(70, dtype="i4"))
    with refused(k, "reads element 127"):
        k.compares(t, 0, "GE", repeat_time=2)
    k.set_vector_mask(1, 0b100001)
    first = k.compares(t, 0, CmpMode.GE, repeat_time=2)
    with refused(k, "reads element 70"):
        k.compares(t, 0, "GE", mask=7, repeat_time=2)
    k.compares(t, 0, "GE", mask=np.array([6, 0, 0, 0], "u8"), repeat_time=0)
    second = k.compares(t, 0, "GE", repeat_time=2)
    k.reset_mask()
    with refused(k, "reads element 127"):
        k.compares(t, 0, "GE", repeat_time=2)
    assert final(k, first).view("u8").tolist() == [0b100001] * 2
    assert final(k, second).view("u8").tolist() == [6] * 2


def test_defaults_come_from_the_view_and_the_tile():
    array = np.arange(24, dtype="f4").reshape(4, 6)
    k = Kernel()
    view, index = k.gm(array)[::-1, ::2], k.ub([[3, 0]])
    rows = k.index_select(view, index, 0, 4, start_offset=(0, 1))
    picked = view.gather_out_to_ub(index, 4, 0, start_offset=[0, 1])
    assert final(k, rows).tolist() == [[2, 4], [20, 22]]
    assert final(k, picked).tolist() == [[2, 22]]


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (0, 3)])
def test_tensors_of_one_element_or_none(shape):
    k = Kernel(strict=False)
    table = k.gm(np.full(shape, 5, "i2"))
    t = k.load(table)
    bits = k.compares(t, 5, "EQ")
    packed, count = k.compress(t, bits)
    k.store(table, k.select(k.select_bits(6, t, bits), 7, ub(k, shape, bool)))
    result = run(k, backend="model")
    assert result[count].tolist() == [t.size]
    assert result[packed].tolist() == [5] * t.size
    np.testing.assert_array_equal(result[table], np.full(shape, 6, "i2"), strict=True)
