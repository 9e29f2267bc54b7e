"""Small inputs that broke other implementations. The test_corner_kinds files widen each."""

import numpy as np

from veclane.isa.sparse import PAGE_BYTES
from veclane.kernel.kernel import recording_of

from .lanes import packed


def f32(*values):
    return np.array(values, np.float32)


def i32(*values):
    return np.array(values, np.int32)


def padding_index(k, expected=(0, 5, 0)):
    table = k.gm(f32(0, 0, 0))
    k.scatter_ub_to_out(table, k.ub(f32(5, 9)), k.ub(i32(1, -1)), 3, 0)
    yield table, expected


def duplicate_indices(k):
    table = k.gm(f32(0))
    k.scatter_ub_to_out(table, k.ub(f32(1, 2)), k.ub(i32(0, 0)), 1, 0)
    yield table, [2]


def offset_overflow(k):
    table = recording_of(k).new_gm((20973, 102400), np.dtype(np.float32))
    k.index_put(table, k.ub(i32(20972)), k.ub(f32(7).reshape(1, 1)), 0, 20973)
    yield table.reshape(-1)[2147532800 - PAGE_BYTES : 2147532802], [0] * PAGE_BYTES + [7, 0]


def falsy_fill(k):
    for other in 0, None:
        old = k.ub(f32(8))
        yield k.gather_out_to_ub(k.gm(f32(1, 2)), k.ub(i32(2)), 2, 0, other=other, dst=old), [0]


def sign_of_zero(k):
    gathered = k.gather_out_to_ub(k.gm(f32(1, 2)), k.ub(i32(2)), 2, 0, other=-0.0)
    selected = k.select(k.ub(f32(1)), -0.0, k.ub(np.array([True])))
    yield gathered.view(np.uint32), [0x80000000]
    yield selected.view(np.uint32), [0x80000000]


def ne_with_nan(k):
    yield k.compares(k.ub(f32(1, np.nan, 45)), 45, "NE"), packed([1, 1, 0])


def nan_not_chosen(k):
    yield k.select(k.ub(f32(np.nan, 2)), 0.0, k.ub(np.array([1, 0], np.uint8))), [0, 2]


def last_mask_byte(k):
    dst = k.ub(np.array([0xEE, 0xEE], np.uint8))
    k.compares(k.ub(f32(-1, 2, -3, 4, -5)), 0, "LT", dst=dst)
    yield dst, [0x15, 0xEE]


def nothing_to_fetch(k):
    yield k.gather_out_to_ub(k.gm(f32(1, 2)), k.ub(i32(2, -1, 9)), 2, 0, other=6), [6, 6, 6]


def unselected_tail(k):
    front, count = k.compress(k.ub(f32(1, 2, 3, 4)), k.ub(packed([1, 0, 0, 0])))
    yield front, [1, 0, 0, 0]
    yield count, [1]


def ignored_strides(k):
    table = k.gm(f32(1, 2, 3, 4, 5, 6).reshape(3, 2))
    yield k.gather_out_to_ub(table, k.ub(i32([2, 0])), 3, 0, src_stride=(1, 3)), [[3, 4]]


CORNERS = [
    padding_index,
    duplicate_indices,
    offset_overflow,
    falsy_fill,
    sign_of_zero,
    ne_with_nan,
    nan_not_chosen,
    last_mask_byte,
    nothing_to_fetch,
    unselected_tail,
    ignored_strides,
]


def test_corners(icarus_lane):
    holds_8_gib = icarus_lane.config.address_bits > 33
    corners = [corner for corner in CORNERS if holds_8_gib or corner is not offset_overflow]
    icarus_lane.check(lambda k, corner: corner(k), corners)


def test_a_padding_index_wraps_in_the_device_dialect(icarus_lane):
    icarus_lane.check(padding_index, [(0, 5, 9)], dialect="device")
