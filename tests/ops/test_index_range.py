"""An index out of range is an error that the lane finds, unless padding is asked for."""

import inspect

import numpy as np
import pytest

from veclane import ops
from veclane.kernel import Kernel
from veclane.sim import Config, LaneFault, run

from .cases import check

TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)
#: Each way through the lane: contiguous rows, single elements, and an index for each element.
CALLS = {
    "take rows": lambda k, a, i, **o: ops.take(k, a, i, **o),
    "take strided rows": lambda k, a, i, **o: ops.take(k, a[:, ::2], i, **o),
    "take elements": lambda k, a, i, **o: ops.take(k, a[:, 0], i, **o),
    "take empty rows": lambda k, a, i, **o: ops.take(k, a[:, :0], i, **o),
    "take_along_axis": lambda k, a, i, **o: ops.take_along_axis(k, a[:, 0], i, 0, **o),
    "index_copy rows": lambda k, a, i, **o: ops.index_copy(k, a, i, 7, **o),
    "index_copy elements": lambda k, a, i, **o: ops.index_copy(k, a[:, 1], i, 7, **o),
    "index_copy empty rows": lambda k, a, i, **o: ops.index_copy(k, a[:, :0], i, 7, **o),
    "put_along_axis": lambda k, a, i, **o: ops.put_along_axis(k, a[:, 0], i, 7, 0, **o),
}
calls = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def message(k, backend="model", **options):
    with pytest.raises(IndexError) as caught:
        run(k, backend=backend, **options)
    assert isinstance(caught.value, LaneFault)
    return str(caught.value)


@calls
@pytest.mark.parametrize(
    ("backend", "preset"), [("model", "tiny"), ("verilator", "tiny"), ("verilator", "default")]
)
def test_the_error_names_the_first_bad_index_of_a_later_tile(call, backend, preset):
    indices = np.arange(900) % 8 - 4
    indices[[523, 524, 800]] = 2**40 + 1, -5, 4
    k = Kernel(ub_bytes=4096)
    call(k, k.gm(TABLE), k.gm(indices))
    text = message(k, backend, config=Config.preset(preset), check=False)
    assert f"index {2**40 + 1}, at position [523] of indices" in text
    assert "an axis of length 4" in text


def test_the_error_names_the_users_line_under_icarus():
    k = Kernel(ub_bytes=4096)
    ops.take(k, k.gm(TABLE), k.gm([5]))
    line = inspect.currentframe().f_lineno - 1
    text = message(k, "icarus", config=Config.preset("tiny"))
    assert f"ops.take at {__file__}:{line} " in text
    assert "index 5, at position [0] of indices" in text


@calls
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u4", "i8", "u8"])
def test_both_ends_of_the_range(call, dtype):
    lowest = -4 if np.dtype(dtype).kind == "i" else 0
    k = Kernel()
    call(k, k.gm(TABLE), k.gm(np.array([lowest, 3], dtype)))
    run(k, backend="model")
    for bad in np.array([lowest - 1, 4]).astype(dtype):
        k = Kernel()
        call(k, k.gm(TABLE), k.gm(np.array([0, bad], dtype)))
        assert f"index {bad}, at position [1] " in message(k)


@calls
def test_a_negative_index_is_out_of_range_unless_it_wraps(call):
    k = Kernel()
    call(k, k.gm(TABLE), k.gm([0, -1]), wrap_negative=False)
    assert "index -1, at position [1] " in message(k)


def test_padding_takes_the_place_of_the_error():
    k = Kernel()
    a, indices = k.gm(TABLE[:, 0]), k.gm([1, -1, 9])
    check(k, ops.take(k, a, indices, fill=0), np.float32([3, 9, 0]))
    check(k, ops.take(k, a, indices, fill=-1, wrap_negative=False), np.float32([3, -1, -1]))
    check(k, ops.take_along_axis(k, a, indices, 0, fill=0.5), np.float32([3, 9, 0.5]))
    ops.index_copy(k, a, indices, 5, drop=True, wrap_negative=False)
    check(k, a, np.float32([0, 5, 6, 9]))
    ops.put_along_axis(k, a, indices, 8, 0, drop=True)
    check(k, a, np.float32([0, 8, 6, 8]))


@pytest.mark.parametrize("key", [np.s_[:], np.s_[::-1, 2:], np.s_[1::2, ::-3], np.s_[None, 3]])
def test_the_position_is_that_in_the_view_and_survives_saving(key, tmp_path):
    whole = np.zeros((6, 70), np.int32)
    whole[3, 42] = 77
    k = Kernel(ub_bytes=2048)
    ops.take(k, k.gm(TABLE), k.gm(whole)[key])
    k.save(tmp_path / "k.vlk")
    [position] = np.argwhere(whole[key]).tolist()
    assert f"index 77, at position {position} " in message(Kernel.open(tmp_path / "k.vlk"))


def test_the_position_of_an_index_that_is_loaded_in_a_wider_element():
    whole = np.zeros((300, 4), np.int16)
    whole[257, 3] = 77
    k = Kernel()
    ops.take(k, k.gm(TABLE), k.gm(whole)[:, 2:])
    assert "index 77, at position [257, 1] " in message(k)


def test_indices_that_the_call_overwrites_and_a_single_integer():
    k = Kernel()
    a = k.gm([1, 0, 3])
    ops.index_copy(k, a, a, 0)
    assert "index 3, at position [2] " in message(k)
    k = Kernel()
    ops.take(k, k.gm(TABLE), -4, axis=1)
    assert ": index -4 is out of range for an axis of length 3" in message(k)


def test_no_index_is_in_range_of_an_empty_axis():
    k = Kernel()
    ops.take(k, k.gm(np.zeros(0)), k.gm([0]))
    assert "an axis of length 0" in message(k)


def test_the_vendors_ops_still_pad_after_a_call_that_checks():
    k = Kernel()
    table = k.gm(TABLE[:, 0])
    ops.take(k, table, k.gm([0]))
    check(k, k.gather_out_to_ub(table, k.ub([1, 9]), 4, 0), np.float32([3, 0]))


@pytest.mark.parametrize("option", ["drop", "wrap_negative"])
def test_a_flag_must_be_a_bool(option):
    k = Kernel()
    with pytest.raises(TypeError, match=f"{option} must be True or False, not 'no'"):
        ops.index_copy(k, k.gm(TABLE), 0, 0, **{option: "no"})
