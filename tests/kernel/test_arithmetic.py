"""``elementwise``, ``cast``, ``iota``, ``broadcast`` and ``reduce``, as `Kernel` records them."""

from itertools import product

import numpy as np
import pytest

from veclane.kernel import Kernel, lower
from veclane.sim import Config, run

from .checks import final, gm, refused, ub

TINY = Config.preset("tiny")


def test_elementwise_takes_a_scalar_on_either_side_and_may_work_in_place():
    k = Kernel()
    x, scalars = k.ub(np.float32([[1, 2], [3, 4]])), k.ub(np.float32([7, 10]))
    left, right = k.elementwise("sub", scalars[1], x), k.elementwise("SUB", x, 0.5)
    assert k.elementwise("mul", x, x, dst=x) is x
    assert final(k, left).tolist() == [[9, 8], [7, 6]]
    assert final(k, right).tolist() == [[0.5, 1.5], [2.5, 3.5]]
    assert final(k, x).tolist() == [[1, 4], [9, 16]]


def test_iota_wraps_counts_down_and_reads_elements():
    k = Kernel()
    assert final(k, k.iota(4, "i1", start=126)).tolist() == [126, 127, -128, -127]
    assert final(k, k.iota(3, "u8", start=2, step=-2)).tolist() == [2, 0, 2**64 - 2]
    given = k.ub(np.int16([5, -3]))
    assert final(k, k.iota(3, "i2", start=given[0], step=given[1])).tolist() == [5, 2, -1]
    assert final(k, k.iota(0, "i4")).shape == (0,)


@pytest.mark.parametrize("shape", [(), (3,), (0, 3), (2, 1, 3), (2, 3, 2, 2, 3, 2, 2)], ids=str)
def test_broadcast_follows_numpy_on_every_choice_of_axes(shape):
    k, expected = Kernel(), {}
    for lengths in product(*({1, size} for size in shape)):
        bits = np.arange(np.prod(lengths), dtype="u2").reshape(lengths) + 0x7C01
        bits = bits[0] if lengths[:1] == (1,) else bits
        expected[k.broadcast(k.ub(bits.view("f2")), shape)] = np.broadcast_to(bits, shape)
    result = run(k, backend="model")
    for tensor, bits in expected.items():
        np.testing.assert_array_equal(result[tensor].view("u2"), bits, strict=True)
    assert {tensor.memory for tensor in lower(k).tensors} == {"ub"}


def test_a_large_broadcast_of_short_rows_or_narrow_elements_follows_numpy():
    rng = np.random.default_rng(0)
    columns = [((40, 1), (40, n)) for n in (256, 260, 258, 257)] + [((3, 1, 2, 1), (3, 9, 2, 160))]
    rows = [((n,), (count, n)) for n in (2, 3, 4, 6, 8, 17, 32) for count in (512, 541)]
    for dtype in "u1", "f2", "i4":
        for source, shape in *columns, *rows, ((9, 1, 2), (9, 1000, 2)):
            k, values = Kernel(), rng.integers(1, 200, source).astype(dtype)
            room = k.ub(np.full(np.prod(shape) + 32, 7, dtype))
            k.broadcast(k.ub(values), shape, dst=room[:-32].reshape(shape))
            expected = np.append(np.broadcast_to(values, shape), [7] * 32)
            np.testing.assert_array_equal(run(k, backend="model")[room], expected)


def test_a_scalar_is_broadcast_in_one_command_even_on_tiny():
    k = Kernel(ub_bytes=TINY.ub_bytes)
    zeros = k.broadcast(-0.0, (2, 3), dst=ub(k, (2, 3), "f8"))
    copies = k.broadcast(k.ub([False, True])[1], 5, dst=ub(k, 5, "?"))
    result = run(k, backend="model", config=TINY)
    assert np.signbit(result[zeros]).all() and result[copies].all()
    assert len(lower(k).commands) == 2


def test_bad_arguments_are_named():
    k = Kernel()
    x, doubles, longs, flags = (ub(k, 16, dtype) for dtype in ("f4", "f8", "i8", "?"))
    halves, index, table, wide = ub(k, 16, "f2"), ub(k, 16, "i4"), gm(k, 16), gm(k, 16, "f8")
    for message, call in {
        "op must be one of 'add', .*not 'div'": lambda: k.elementwise("div", x, x),
        "op='add' does not support float64": lambda: k.elementwise("add", doubles, 1),
        "op='mul' does not support int64": lambda: k.elementwise("mul", longs, 1),
        "op='min' does not support bool": lambda: k.elementwise("min", flags, flags),
        "op='xor' does not support float32": lambda: k.elementwise("xor", x, x),
        "both scalars": lambda: k.elementwise("add", 1, 2),
        "src1 has type float16": lambda: k.elementwise("add", x, halves),
        "src1 has shape": lambda: k.elementwise("add", x, x[:8]),
        "cast does not support float64": lambda: k.cast(doubles, "f4"),
        "cast does not support float64: it takes bool": lambda: k.cast(x, None),
        "dst overlaps src": lambda: k.cast(x, "f2", dst=x[:8].view("f2")),
        "iota does not support float32": lambda: k.iota(4, "f4"),
        "step=-129 does not fit": lambda: k.iota(4, "u1", step=-129),
        "count must be at least 0": lambda: k.iota(-1, "i4"),
        "out of UB": lambda: k.broadcast(x, (2**40, 16)),
        r"\(16,\), which does not broadcast to \(16, 2\)": lambda: k.broadcast(x, (16, 2)),
        r"does not broadcast to \(\)": lambda: k.broadcast(x[:1], ()),
        "dst must give the type": lambda: k.broadcast(1.0, 4),
        "reduce must be one of": lambda: k.index_put(table, index, x, 0, 16, reduce="mul"),
        "reduce='add' does not support float64": lambda: k.scatter_ub_to_out(
            wide, 1, index, 16, 0, reduce="add"
        ),
    }.items():
        with refused(k, message):
            call()


@pytest.mark.parametrize(
    ("record", "named"),
    [
        (lambda k, x: k.elementwise("add", x, 1), "elementwise at "),
        (lambda k, x: k.cast(x, "f2"), "cast at "),
        (lambda k, x: k.index_put(gm(k, 8, "i4"), x, x, 0, 8, reduce="max"), "reduce='max'"),
    ],
)
def test_a_lane_without_arithmetic_is_refused_before_any_simulation(record, named):
    k = Kernel(ub_bytes=TINY.ub_bytes)
    record(k, ub(k, 8, "i4"))
    with pytest.raises(ValueError, match=rf"{named}.* has arithmetic=False"):
        run(k, config=TINY)


def test_a_transpose_is_a_view():
    k, data = Kernel(), np.arange(24, dtype="i2").reshape(2, 3, 4)
    tensor = k.gm(data)
    assert (final(k, k.load(tensor[:, ::-1].T)) == data[:, ::-1].T).all()
    assert (final(k, tensor.T) == data.T).all()
