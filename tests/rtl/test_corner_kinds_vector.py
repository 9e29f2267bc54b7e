"""Each corner of the vector ops, in every op, type and position where it could go wrong."""

import operator

import numpy as np

from veclane.kernel import CmpMode
from veclane.tb.stimulus import DATA_TYPES, INDEX_TYPES, special_values

from .lanes import SIZES, packed

FLOATS = [dtype for dtype in DATA_TYPES if dtype.kind not in "biu"]
MASK_TYPES = [dtype for dtype in INDEX_TYPES if dtype.itemsize < 8]
#: Around the edges of a mask byte, and of each preset's datapath word.
LENGTHS = [1, 3, 7, 8, 9, 31, 32, 33, 63, 64, 65, 255, 256, 257]


def test_every_pair_of_special_values_compares_as_in_python(lane):
    def case(k, dtype, mode):
        values = special_values(dtype)
        left, right = np.repeat(values, values.size), np.tile(values, values.size)
        relation = getattr(operator, mode.name.lower())
        expected = list(map(relation, left.tolist(), right.tolist()))
        yield k.compares(k.ub(left), k.ub(right), mode), packed(expected)

    lane.check(case, DATA_TYPES, CmpMode)


def test_only_ne_holds_for_a_nan_at_any_length_and_position(lane):
    def case(k, dtype, length):
        for position in {0, length // 2, length - 1}:
            data = np.full(length, 45, dtype)
            data[position] = np.nan
            tensor, is_nan = k.ub(data), np.arange(length) == position
            yield k.compares(tensor, 45, "NE"), packed(is_nan)
            yield k.compares(45, tensor, "GE"), packed(~is_nan)
        for mode in CmpMode:
            yield k.compares(tensor, np.nan, mode), packed([mode is CmpMode.NE] * length)

    lane.check(case, FLOATS, LENGTHS)


def test_scalars_keep_their_bits_and_the_side_not_chosen_never_leaks(lane):
    def case(k, dtype, as_element):
        specials = special_values(dtype)
        data, flags = k.ub(specials), np.arange(specials.size) % 3 == 0
        mask, bits = k.ub(flags), k.ub(packed(flags))
        # Zero, its negative or the least integer, and the values that end the list: NaNs, if any.
        for n in {0, 1, max(0, specials.size - 5), specials.size - 1}:
            scalar, spread = data[n] if as_element else specials[n], specials[[n] * specials.size]
            if dtype == np.bool_ and not as_element:
                spread = spread.view(np.uint8) != 0  # NumPy's scalar True has lost its byte.
            yield k.select(data, scalar, mask), np.where(flags, spread, specials)
            yield k.select(scalar, data, mask), np.where(flags, specials, spread)
            yield k.select_bits(data, scalar, bits), np.where(flags, specials, spread)
            yield k.select_bits(scalar, data, bits), np.where(flags, spread, specials)
            front, _ = k.compress(data, bits, fill=scalar)
            yield front, np.concatenate([specials[flags], spread[~flags]])

    lane.check(case, DATA_TYPES, [False, True])


def test_any_one_bit_makes_a_mask_nonzero(lane):
    def case(k, dtype, mask_type):
        ones = [1 << bit for bit in range(8 * mask_type.itemsize)]
        mask = np.array([0, *ones, 0]).astype(mask_type)
        yield k.select(k.ub(np.full(mask.size, 5, dtype)), 9, k.ub(mask)), [5, *[9] * len(ones), 5]

    lane.check(case, SIZES, MASK_TYPES)


def test_a_result_ends_at_its_last_byte(lane):
    def case(k, dtype, length):
        ones, flags = k.ub(np.ones(length, dtype)), [1] * length
        bits = k.ub(np.full((length + 7) // 8 + 40, 0xEE, np.uint8))
        k.compares(ones, 1, "EQ", dst=bits)
        yield bits, [*packed(flags), *[0xEE] * 40]

        for op in (
            lambda dst: k.select(0, ones, k.ub(np.ones(length, bool)), dst=dst),
            lambda dst: k.select_bits(ones, 0, bits, dst=dst),
            lambda dst: k.compress(ones, bits, dst=dst),
        ):
            guarded = k.ub(np.full(length + 9, 0xEE, dtype))
            op(guarded[:length])
            yield guarded, flags + [0xEE] * 9

    lane.check(case, SIZES, LENGTHS)


def test_compress_completes_whatever_its_tail_holds(lane):
    def case(k, dtype, length):
        values = np.arange(length) % 200 + 1
        src = k.ub(values.astype(dtype))
        for chosen in [], [0], [length - 1], list(range(length - 1)):
            # The bits past the last element are set, and must not count.
            bits = packed([n in chosen or n >= length for n in range(length + 8)])
            front, count = k.compress(src, k.ub(bits), count_dst=k.ub(np.array([99], np.uint32)))
            yield front, [*values[chosen], *[0] * (length - len(chosen))]
            yield count, [len(chosen)]

    lane.check(case, SIZES, [length for length in LENGTHS if length < 100] + [200])


def test_empty_ops_complete_and_only_compress_writes(lane):
    def case(k, dtype):
        old, count = k.ub(np.full(32, 7, dtype)), k.ub(np.array([99], np.uint32))
        bits, nothing = k.ub(np.full(32, 7, np.uint8)), k.ub(np.zeros(0, dtype))
        k.compares(old, 0, "GT", count=0, dst=bits)
        k.select(nothing, 0, k.ub(np.zeros(0, bool)), dst=old[:0])
        k.select_bits(nothing, 0, bits, dst=old[:0])
        k.compress(nothing, bits, dst=old[:0], count_dst=count)
        yield from [(old, [7] * 32), (bits, [7] * 32), (count, [0])]

    lane.check(case, SIZES)


def test_the_mask_register_keeps_what_was_last_loaded(lane):
    def case(k, dtype):
        per_repeat = 256 // dtype.itemsize
        ones = k.ub(np.ones(per_repeat, dtype))

        def active(*elements):
            actual = k.compares(ones, 1, "EQ", repeat_time=1)
            return actual, packed([e in elements for e in range(per_repeat)])

        yield active(*range(128))
        k.compares(ones, 1, "EQ", mask=3, repeat_time=1)
        k.compares(ones, 1, "EQ")
        yield active(0, 1, 2)
        k.compares(ones, 1, "EQ", mask=[1 << 63 | 2, 0], repeat_time=0)
        yield active(1, 63)
        k.set_vector_mask(1 << 63 | 1, 16)
        yield active(4, 64, 127)
        k.reset_mask()

    lane.check(case, SIZES[1:3])
