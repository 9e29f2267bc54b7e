"""Each corner of the indexed ops, in every op, type and position where it could go wrong."""

import numpy as np
import pytest

from veclane.kernel.kernel import recording_of
from veclane.tb.stimulus import DATA_TYPES, INDEX_TYPES, special_values

from .lanes import READERS, SIZES, WRITERS, put, rows, take

#: A flat table; rows shorter than a bus word; and rows that go out as bursts.
WIDTHS = [None, 3, 40]
OPS = list(zip(READERS, WRITERS, strict=True))
SIGNED = [dtype for dtype in INDEX_TYPES if dtype.kind == "i"]


@pytest.mark.parametrize(
    ("dialect", "read", "written"),
    [("documented", [2, 7, 7, 7, 7], [0, 5, 0]), ("device", [2, 3, 1, 7, 7], [6, 5, 9])],
)
def test_negative_indices(lane, dialect, read, written):
    def case(k, ops, dtype, index_type, width):
        index = np.array([1, -1, -3, -4, np.iinfo(index_type).min], index_type)
        source, target = k.gm(rows([1, 2, 3], dtype, width)), k.gm(rows([0, 0, 0], dtype, width))
        put(k, ops[1], target, index, rows([5, 9, 6, 4, 8], dtype, width), 3)
        yield take(k, ops[0], source, index, 3, other=7), rows(read, dtype, width)
        yield target, rows(written, dtype, width)

    lane.check(case, OPS, SIZES, SIGNED, WIDTHS, dialect=dialect)


@pytest.mark.parametrize("dialect", ["documented", "device"])
def test_bounds_are_tested_on_the_whole_index(lane, dialect):
    def case(k, ops, index_type):
        strays = [1 << bit | 1 for bit in range(2, 8 * index_type.itemsize)]
        if index_type.kind == "u":
            strays.append(np.iinfo(index_type).max)
        index = np.array([2, 3, *strays], np.uint64).astype(index_type)
        source, target = k.gm(np.array([1, 2, 3, 4], np.uint8)), k.gm(np.zeros(4, np.uint8))
        put(k, ops[1], target, index, np.full(index.size, 5, np.uint8), 3)
        yield take(k, ops[0], source, index, 3, other=7), [3] + [7] * (index.size - 1)
        yield target, [0, 0, 5, 0]

    lane.check(case, OPS, INDEX_TYPES, dialect=dialect)


def test_the_last_duplicate_wins_at_any_distance(lane):
    def case(k, op, dtype, width, distance):
        index = [0, *range(1, distance), 0]
        values = [1, *[3] * (distance - 1), 2]
        table = k.gm(rows([0] * distance, dtype, width))
        put(k, op, table, index, rows(values, dtype, width), distance)
        yield table, rows([2] + [3] * (distance - 1), dtype, width)

    lane.check(case, WRITERS, SIZES, WIDTHS, [1, 2, 7, 8, 9])
    lane.check(case, WRITERS, SIZES, [None], [15, 16, 17, 33, 700])


def test_the_last_duplicate_wins_across_commands(lane):
    def write(k, op, table, value):
        if op == "store":
            k.store(table[:1], k.ub(value))
        else:
            put(k, op, table, [0], value, 1)

    def case(k, first, second, reader, dtype, width):
        table = k.gm(rows([9, 9], dtype, width))
        for op, value in (first, 1), (second, 2):
            write(k, op, table, rows([value], dtype, width))
        yield take(k, reader, table, [0, 1], 2), rows([2, 9], dtype, width)
        write(k, first, table, rows([3], dtype, width))
        yield take(k, reader, table, [0, 1], 2), rows([3, 9], dtype, width)

    lane.check(case, [*WRITERS, "store"], [*WRITERS, "store"], READERS, SIZES[::2], WIDTHS)


@pytest.mark.parametrize("dtype", SIZES, ids=str)
def test_offsets_are_exact_past_32_bits(lane, dtype):
    """Each way of reaching an element: by index, by stride, and by start offset."""

    def case(k, ops, element, way):
        table = recording_of(k).new_gm((element + 2,), dtype)
        index, stride = {
            "index": (element // 3, 3),
            "stride": (1, element),
            "start": (0, 1),
        }[way]
        rest = element - index * stride
        grid, index = table[:1].reshape((1, 1)), np.array([index], np.uint32)
        where = {"start_offset": (0, rest), "end_offset": (1, rest + 1)}
        boundary = int(index[0]) + 1
        put(
            k,
            ops[1],
            grid,
            index,
            np.array([[7]], dtype),
            boundary,
            dst_stride=(stride, 1),
            **where,
        )
        yield take(k, ops[0], grid, index, boundary, src_stride=(stride, 1), **where), [[7]]
        yield k.load(table[element - 1 :]), [0, 7, 0]
        yield table[element - 1 :], [0, 7, 0]

    for element in 2**31 + 49152, 2**32 + 5, 3 * 2**32 - 1:
        lane.check(case, OPS, [element], ["index", "stride", "start"])


def test_the_largest_boundary_admits_the_largest_index(lane):
    def case(k, ops, index):
        table = recording_of(k).new_gm((2**32 + 1,), np.dtype(np.uint8))
        put(k, ops[1], table, index, np.array([7, 8], np.uint8), 2**32)
        yield take(k, ops[0], table, index, 2**32, other=9), [7, 9]
        yield table[-3:], [0, 7, 0]

    indices = [np.array([2**32 - 1, 2**32], np.uint64), np.array([-1, -(2**32) - 1], np.int64)]
    lane.check(case, OPS, indices, dialect="device")


def test_other_replaces_old_data_bit_for_bit(lane):
    def case(k, op, dtype, width):
        specials = special_values(dtype)
        table = k.gm(rows(specials[:1], dtype, width))
        # Zero, its negative and a NaN. They are named by place, as a bool scalar loses its byte.
        for other, at in (None, 0), (0, 0), (specials[1], 1), (k.ub(specials)[-1], -1):
            old = k.ub(rows(np.ones(2), dtype, width))
            taken = take(k, op, table, [1, -1], 1, other=other, dst=old)
            yield taken, specials[np.full(old.shape, at)]

    lane.check(case, READERS, DATA_TYPES, WIDTHS)


def test_data_moves_as_bits(lane):
    def case(k, ops, dtype):
        values = special_values(dtype)
        index, table = list(range(values.size))[::-1], k.gm(np.ones(values.size, dtype))
        put(k, ops[1], table, index, values, values.size)
        yield take(k, ops[0], table, index, values.size), values
        yield table, values[::-1]
        for scalar, at in (values[1], 1), (k.ub(values)[-1], -1):
            filled = k.gm(np.ones(1, dtype))
            k.scatter_ub_to_out(filled, scalar, k.ub(np.zeros(1, np.int8)), 1, 0)
            yield filled, values[[at]]

    lane.check(case, OPS, DATA_TYPES)


def test_nothing_to_move_makes_no_bus_access(lane):
    k, results = lane.kernel(), []
    for (reader, writer), width in ((ops, width) for ops in OPS for width in WIDTHS):
        table = k.gm(rows([1, 2, 3], np.uint16, width))
        cut = {"end_offset": (0, *table.shape[1:])}
        for index, boundary, options in (
            ([3, -1] * 9, 3, {}),
            ([0], 0, {}),
            ([0], 3, cut),
            ([], 3, {}),
        ):
            put(
                k,
                writer,
                table,
                index,
                rows([5] * len(index), np.uint16, width),
                boundary,
                **options,
            )
            results.append(take(k, reader, table, index, boundary, other=6, **options))
        k.store(table[:0], k.load(table[:0]))
    result = lane.run(k)
    assert all((result[tensor] == 6).all() for tensor in results)
    assert (result.counters["read_beats"], result.counters["write_beats"]) == (0, 0)


def test_strides_are_obeyed_on_every_axis(lane):
    """Element n of the table holds n, and the tile starts from element 60."""
    strides_and_elements = [
        ((1, 3), [[62, 65, 68], [60, 63, 66]]),
        ((10, 2), [[80, 82, 84], [60, 62, 64]]),
        ((-10, 1), [[40, 41, 42], [60, 61, 62]]),
        ((7, -1), [[74, 73, 72], [60, 59, 58]]),
        ((0, 1), [[60, 61, 62], [60, 61, 62]]),
        ((5, 0), [[70, 70, 70], [60, 60, 60]]),
    ]

    def case(k, ops, dtype, layout):
        strides, elements = layout
        source, target = k.gm(np.arange(100).astype(dtype)), k.gm(np.zeros(100, dtype))
        values, expected = np.arange(1, 7, dtype=dtype).reshape(2, 3), np.zeros(100, dtype)
        for element, value in zip(np.ravel(elements), values.flat, strict=True):
            expected[element] = value
        put(k, ops[1], target[60:69].reshape((3, 3)), [2, 0], values, 3, dst_stride=strides)
        yield (
            take(k, ops[0], source[60:69].reshape((3, 3)), [2, 0], 3, src_stride=strides),
            elements,
        )
        yield target, expected

    lane.check(case, OPS, SIZES, strides_and_elements)


@pytest.mark.parametrize(("dialect", "gathered"), [("documented", 3), ("device", 1)])
def test_start_offset_on_dim(lane, dialect, gathered):
    """It moves a documented gather or scatter. In all four ops it cuts the tile."""

    def case(k, ops):
        element = gathered if ops == OPS[0] else 1
        source, target = k.gm(np.arange(6, dtype=np.uint8)), k.gm(np.zeros(6, np.uint8))
        offsets = {"start_offset": (2,), "end_offset": (3,)}
        put(k, ops[1], target, [1, 0], np.array([5, 6], np.uint8), 2, **offsets)
        yield take(k, ops[0], source, [1, 0], 2, other=9, **offsets), [element, 9]
        yield target, [5 if n == element else 0 for n in range(6)]

    lane.check(case, OPS, dialect=dialect)


def test_rows_at_any_alignment_cross_a_page(lane):
    def case(k, lead, length):
        data = (np.arange(8192) % 251).astype(np.uint8)
        source, target, row = k.gm(data), k.gm(np.zeros(8192, np.uint8)), slice(lead, lead + length)
        k.store(target[row], k.load(source[row]))
        yield target, np.concatenate([np.zeros(lead), data[row], np.zeros(8192 - row.stop)])

    lane.check(case, [3968, 4063, 4064, 4089, 4095, 4096], [1, 2, 8, 33, 129, 4096])
