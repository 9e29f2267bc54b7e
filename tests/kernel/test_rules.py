"""Every rule of the ops gives its error, and a refused call changes nothing."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from veclane.kernel import Kernel, RepeatParams
from veclane.kernel.lowering import lower

from .checks import Call, gm, refused, ub


def compares(k, dtype="f4", size=256, mode="LT", **changes):
    return Call("compares", **{"src0": ub(k, size, dtype), "src1": 0, "mode": mode} | changes)


def select(k, data=(2, 16), mask=(2, 32), dtype="f2", mask_dtype=bool, **changes):
    arguments = {"src0": ub(k, data, dtype), "src1": 0, "mask": ub(k, mask, mask_dtype)}
    return Call("select", **arguments | changes)


def with_bits(k, method, **changes):
    sources = {"src": ub(k, 20)} if method == "compress" else {"src0": ub(k, 20), "src1": 0}
    return Call(method, **sources | {"bits": ub(k, 3, "u1")} | changes)


def indexed(k, method, table, indices, dtype, **changes):
    name = "ptr" if "value" in changes else "src"
    arguments = {name: gm(k, table, dtype), "index": ub(k, indices, "i4")}
    return Call(method, **arguments | {"index_boundary": 4, "dim": 0} | changes)


def gather(k, table=(4, 2), tile=(2, 2), dtype="f4", **changes):
    return indexed(k, "gather_out_to_ub", table, tile, dtype, **changes)


def scatter(k, table=(4, 2), tile=(2, 2), dtype="f4", **changes):
    return indexed(k, "scatter_ub_to_out", table, tile, dtype, **{"value": 1} | changes)


def index_put(k, table=(4, 2), tile=(2, 2), dtype="f4", indices=2, **changes):
    changes = {"value": ub(k, tile, dtype)} | changes
    return indexed(k, "index_put", table, indices, dtype, **changes)


def index_select(k, table=(4, 2), dtype="f4", **changes):
    return indexed(k, "index_select", table, 2, dtype, **changes)


VENDOR_RULES = {
    "src1=UbTensor.* both tensors, but one must be a scalar": [
        lambda k: compares(k, src1=ub(k, 256)),
        lambda k: select(k, src1=ub(k, (2, 16), "f2")),
    ],
    "src0 has type bool": [lambda k: compares(k, bool)],
    "mode is NE .* float64 supports only EQ": [lambda k: compares(k, "f8", mode="ne")],
    "count=63 elements of float32 are 252 bytes, .* multiple of 256": [
        lambda k: compares(k, count=63),
        lambda k: compares(k, size=63),
    ],
    "src0 has type (bfloat16|int32), but it must be float16 or float32": [
        lambda k: select(k, dtype=bfloat16),
        lambda k: select(k, dtype="i4"),
    ],
    "last axis of src0 is 8 elements, or 16 bytes.* 32 bytes": [lambda k: select(k, (2, 8))],
    "last axis of mask is 16 elements, or 16 bytes": [lambda k: select(k, mask=(2, 16))],
    "last axis of mask has 24 elements.* multiple of 16": [
        lambda k: select(k, mask=(2, 24), mask_dtype="u4")
    ],
    "(src|ptr) has type float64, but it must be float16, bfloat16 or float32": [
        lambda k, op=op: op(k, dtype="f8") for op in (gather, scatter, index_put, index_select)
    ],
    r"index.shape\[1\] is 3, but it must be at most (src|ptr).shape\[1\] = 2": [
        lambda k: gather(k, tile=(2, 3)),
        lambda k: scatter(k, tile=(2, 3)),
    ],
    "value has rank 1, but it must have rank 2 to 5": [lambda k: index_put(k, 4, 2)],
    "dim=1 is the last axis": [lambda k: index_put(k, dim=1)],
}

LANE_RULES = {
    "both scalars": [
        lambda k: compares(k, src0=1),
        lambda k: compares(k, src0=ub(k, 1)[0]),
        lambda k: select(k, src0=1),
        lambda k: with_bits(k, "select_bits", src0=1),
    ],
    "mode must be .* LT, GT, EQ, LE, GE, NE": [
        lambda k: compares(k, mode="<"),
        lambda k: compares(k, mode=1),
    ],
    "(src1|other|value|fill|dst) has type int8, but it must be": [
        lambda k: compares(k, src1=ub(k, 256, "i1")),
        lambda k: compares(k, src1=ub(k, 1, "i1")[0]),
        lambda k: compares(k, dst=ub(k, 32, "i1")),
        lambda k: select(k, dst=ub(k, (2, 16), "i1")),
        lambda k: with_bits(k, "compress", fill=ub(k, 1, "i1")[0]),
        lambda k: gather(k, other=ub(k, 1, "i1")[0]),
        lambda k: scatter(k, value=ub(k, (2, 2), "i1")),
        lambda k: index_put(k, value=ub(k, (2, 2), "i1")),
        lambda k: Call("load", gm(k, 2), dst=ub(k, 2, "i1")),
    ],
    r"has shape \(4,\), but it must be": [
        lambda k: compares(k, src1=ub(k, 4)),
        lambda k: select(k, src1=ub(k, 4, "f2")),
        lambda k: with_bits(k, "select_bits", dst=ub(k, 4)),
        lambda k: with_bits(k, "compress", count_dst=ub(k, 4, "u4")),
        lambda k: gather(k, dst=ub(k, 4)),
        lambda k: scatter(k, value=ub(k, 4)),
        lambda k: Call("load", gm(k, (2, 2)), dst=ub(k, 4)),
        lambda k: Call("store", gm(k, (2, 2)), ub(k, 4)),
    ],
    "belongs to another kernel": [
        lambda k: compares(k, src0=ub(Kernel(), 64)),
        lambda k: compares(k, src1=ub(Kernel(), 1)[0]),
        lambda k: select(k, dst=ub(Kernel(), (2, 16), "f2")),
        lambda k: gather(k, src=gm(Kernel(), (4, 2))),
    ],
    "must be a UB tensor": [
        lambda k: compares(k, src0=gm(k, 64)),
        lambda k: compares(k, src0=np.zeros(64, "f4")),
        lambda k: gather(k, index=[[0, 1]]),
        lambda k: index_put(k, value=1.0),
    ],
    "must be a GM tensor": [lambda k: Call("store", ub(k, 2), gm(k, 2))],
    "count=257 is more than the 256 elements of src0": [lambda k: compares(k, count=257)],
    "count must be (at least 0|an integer)": [
        lambda k: compares(k, count=-64),
        lambda k: compares(k, count=64.0),
        lambda k: compares(k, count=ub(k, 1, "u4")[0]),
    ],
    "dst has 31 bytes, but 256 bits need 32": [lambda k: compares(k, dst=ub(k, 31, "u1"))],
    "needs repeat_time": [
        lambda k: compares(k, mask=64),
        lambda k: compares(k, repeat_params=RepeatParams()),
    ],
    "but not both": [lambda k: compares(k, count=64, repeat_time=1)],
    "repeat_time needs a 16- or 32-bit type": [
        lambda k, dtype=dtype: compares(k, dtype, mode="EQ", repeat_time=1)
        for dtype in ("i1", "u1", "i8", "u8", "f8")
    ],
    "repeat_time must be from 0 to 255, not 256": [lambda k: compares(k, repeat_time=256)],
    "must be a RepeatParams": [lambda k: compares(k, repeat_time=1, repeat_params=(1, 1, 8, 8))],
    "mask, for float32, must be from 1 to 64": [
        lambda k: compares(k, repeat_time=1, mask=0),
        lambda k: compares(k, repeat_time=1, mask=65),
    ],
    "must be from 1 to 128, not 129": [lambda k: compares(k, "f2", repeat_time=1, mask=129)],
    "must have 2 or 4 words": [lambda k: compares(k, repeat_time=1, mask=[1, 0, 0])],
    "must not be all zero": [lambda k: compares(k, "f2", repeat_time=1, mask=[0, 0])],
    "sets bit (64|128), but a repeat": [
        lambda k: compares(k, repeat_time=1, mask=[1, 1]),
        lambda k: compares(k, "f2", repeat_time=1, mask=[1, 0, 1, 0]),
    ],
    "must be from 0 to 18446744073709551615": [
        lambda k: compares(k, repeat_time=1, mask=[-1, 0]),
        lambda k: Call("set_vector_mask", 1, 1 << 64),
    ],
    "reads element 256 of src0, which has only 256": [
        lambda k: compares(k, repeat_time=5, mask=1),
        lambda k: compares(k, repeat_time=1, mask=9, repeat_params=RepeatParams(1, 32)),
    ],
    "mask has type (int64|float16)": [
        lambda k: select(k, mask_dtype="i8"),
        lambda k: select(k, mask_dtype="f2"),
    ],
    "must have the same product": [lambda k: select(k, mask=(1, 32))],
    "last axis must be at least as long": [lambda k: select(k, data=(2, 64))],
    "bits has 2 bytes, but 20 bits need 3": [
        lambda k, op=op: with_bits(k, op, bits=ub(k, 2, "u1")) for op in ("select_bits", "compress")
    ],
    "index has type (float32|bool), but it must have an integer type": [
        lambda k: gather(k, index=ub(k, (2, 2))),
        lambda k: index_put(k, index=ub(k, 2, bool)),
    ],
    "must have the same rank": [
        lambda k: gather(k, tile=2),
        lambda k: scatter(k, tile=(1, 1, 1)),
        lambda k: index_put(k, tile=(2, 1, 1)),
    ],
    "has rank (0|6), but .* rank 1 to 5": [
        lambda k: gather(k, (), ()),
        lambda k: gather(k, (1,) * 6, (1,) * 6),
        lambda k: index_put(k, (2,) * 6, (2,) * 6),
    ],
    "dim, for rank 2, must be from 0 to 1": [
        lambda k, op=op, dim=dim: op(k, dim=dim)
        for op in (gather, scatter, index_put, index_select)
        for dim in (-1, 2)
    ],
    "index_boundary must be from 0 to 4294967296": [
        lambda k: gather(k, index_boundary=-1),
        lambda k: gather(k, index_boundary=2**32 + 1),
    ],
    "(other|fill) must be a scalar": [
        lambda k: gather(k, other=ub(k, (2, 2))),
        lambda k: with_bits(k, "compress", fill=[1]),
    ],
    "must have one entry for each of the 2 axes": [
        lambda k: gather(k, src_stride=(1,)),
        lambda k: scatter(k, start_offset=()),
        lambda k: index_put(k, end_offset=(1, 1, 1)),
    ],
    r"start_offset\[0\] must be": [
        lambda k: gather(k, start_offset=(ub(k, 1, "i4")[0], 0)),
        lambda k: gather(k, start_offset=(2**63, 0)),
    ],
    r"index has 3 elements, but it must have value.shape\[0\] = 2": [
        lambda k: index_put(k, indices=3)
    ],
    "must not be past end_offset": [lambda k: index_select(k, start_offset=(0, 3))],
    "could overflow the address width": [lambda k: gather(k, src_stride=(2**61, 1))],
    "6 axes that do not merge": [lambda k: Call("load", gm(k, (3,) * 6)[(np.s_[:2],) * 6])],
}


def each(rules):
    return [(message, make) for message, makers in rules.items() for make in makers]


@pytest.mark.parametrize("make", [compares, select, gather, scatter, index_put, index_select])
def test_the_calls_that_the_tables_start_from_are_legal(make):
    k = Kernel()
    make(k)(k)
    assert len(lower(k).commands) == 1


@pytest.mark.parametrize(("message", "make"), each(VENDOR_RULES))
def test_a_vendor_rule_holds_only_under_strict(message, make):
    strict, extended = Kernel(), Kernel(strict=False)
    call = make(strict)
    with refused(strict, f"{message}.*strict=False"):
        call(strict)
    make(extended)(extended)
    assert len(lower(extended).commands) == 1


@pytest.mark.parametrize(("message", "make"), each(LANE_RULES))
def test_a_rule_of_the_lane_always_holds(message, make):
    for strict, expected in (False, message), (True, f"{message}|strict=False"):
        k = Kernel(strict=strict)
        call = make(k)
        with refused(k, expected):
            call(k)
