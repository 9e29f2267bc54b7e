import tracemalloc

import numpy as np
import pytest
from ml_dtypes import bfloat16

from veclane.kernel import Kernel
from veclane.kernel.lowering import lower, read_tensor

SIGNALLING_NANS = np.array([0x7F80_0001, 0xFFA0_1234], np.uint32)


def initial(k, tensor):
    return read_tensor(tensor, lower(k).image)


@pytest.mark.parametrize("make", [Kernel.gm, Kernel.ub])
@pytest.mark.parametrize(
    "array",
    [
        np.arange(6000, dtype=">i4").reshape(3, -1),
        np.arange(6000.0).reshape(3, -1).T,
        np.arange(6000, dtype=">f2")[::-3],
        np.broadcast_to(np.arange(3, dtype=bfloat16)[:, None], (3, 5000)),
        np.frombuffer(bytes(range(17)), np.uint32, offset=1),
        np.array(-0.0),
        np.zeros((2, 0, 3), bool),
        np.arange(3, dtype=np.longlong),
    ],
)
def test_any_layout_is_copied_in_row_major_order(make, array):
    k = Kernel()
    make(k, np.uint8(1))
    copy = initial(k, make(k, array))
    assert (copy.shape, copy.dtype.name, copy.dtype.isnative) == (array.shape, array.dtype.name, 1)
    assert copy.tobytes() == array.astype(copy.dtype).tobytes()


def test_swapping_bytes_keeps_nan_payloads():
    k = Kernel()
    tensor = k.gm(SIGNALLING_NANS.astype(">u4").view(">f4"))
    assert initial(k, tensor).view("u4").tolist() == SIGNALLING_NANS.tolist()


def test_large_arrays_and_views_are_copied_in_parts():
    array = np.random.default_rng(0).integers(0, 256, (1, 3001, 3, 1001), np.uint8)
    array[:, 1000:2900] = 0
    k = Kernel()
    for layout in array, array.T:
        tensor = k.gm(layout)
        assert np.array_equal(initial(k, tensor), layout)
        assert np.array_equal(initial(k, tensor[::-7, 1:, :, ::-2]), layout[::-7, 1:, :, ::-2])


def test_a_mostly_empty_table_costs_only_its_pages(tmp_path):
    table = np.zeros((1 << 20, 1024), np.float32)
    table[5, 5], table[-1, -1] = 1, -0.0
    k = Kernel()
    tracemalloc.start()
    tensor = k.gm(table)
    k.gm(np.broadcast_to(np.zeros(4), (1 << 40, 4)))
    column = initial(k, tensor[::-1, 5])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 << 20
    assert np.flatnonzero(column).tolist() == [len(table) - 6]
    assert np.signbit(initial(k, tensor[-1, -1]))
    assert len(lower(k).image.gm.pages) == 2
    k.save(tmp_path / "kernel")
    assert (tmp_path / "kernel").stat().st_size < 10_000
