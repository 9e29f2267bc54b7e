"""The packed multiplier, for integers and floats."""

from dataclasses import replace
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from veclane.isa.record import WORD_BITS
from veclane.isa.types import DType, Family

from ..lib.logic import choose
from .datapath import FloatType, Pipelined, Scope, Unpacked
from .formats import BFLOAT, HALF, SINGLE, Format
from .rounding import Unrounded, clamped, normalise, round_to_nearest


class Multiplier(Pipelined):
    """``a * b`` for each integer of up to 32 bits, float16, bfloat16 or float32.

    Each 32-bit half has four products of 16 by 16 bits, which each fit a DSP block. A 32-bit type
    takes them as its partial products, a 16-bit type takes two, and an 8-bit type one for each.

    ::

        multiply ─┤ add the partial products ─┤ normalise ─┤ round
    """

    a: Signal
    b: Signal
    dtype: Any

    def __init__(self) -> None:
        super().__init__(a=WORD_BITS, b=WORD_BITS, dtype=DType)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        top = Scope(m, self.enable)
        dtypes = [Value.cast(self.dtype)]
        for stage in range(1, self.LATENCY + 1):
            dtypes.append(top.register(f"dtype{stage}", dtypes[-1]))
        for n in range(2):
            a, b = self.a.word_select(n, 32), self.b.word_select(n, 32)
            m.d.comb += self.o.word_select(n, 32).eq(_half(top.within(f"half{n}"), dtypes, a, b))
        return m


def _half(scope: Scope, dtypes: list[Value], a: Value, b: Value) -> Value:
    """The products in 32 bits. ``dtypes`` has the type at the inputs, and at each register."""
    given, first, _, last = dtypes
    type = FloatType.of(scope, given)
    wide, narrow = scope.within("wide"), scope.within("narrow")
    uppers = [Unpacked(wide.within(name), type, x) for name, x in (("a", a), ("b", b))]
    lowers = [
        Unpacked(narrow.within(name), type.narrow, x[:16]) for name, x in (("a", a), ("b", b))
    ]

    # A float32's upper digit is that of a bfloat16, and its lower digit is all fraction.
    is_float, is_byte = given[2:] >= Family.FLOAT, given[:2] == 0
    a_low, b_low = (
        Mux(is_float & ~type.is_single, _significand(type, x[:16], parts), x[:16])
        for x, parts in zip((a, b), lowers, strict=True)
    )
    a_high, b_high = (
        Mux(is_float, _significand(type, x[16:], parts), x[16:])
        for x, parts in zip((a, b), uppers, strict=True)
    )

    def cross_product(name: str, x: Value, y: Value, byte: int) -> Value:
        x = Cat(Mux(is_byte, a.word_select(byte, 8), x[:8]), x[8:])
        y = Cat(Mux(is_byte, b.word_select(byte, 8), y[:8]), y[8:])
        return scope.register(name, (x * y)[: SINGLE.precision])

    low = scope.register("low", a_low * b_low)
    high = scope.register("high", (a_high * b_high)[: 2 * HALF.precision])
    low_high = cross_product("low_high", a_low, b_high, byte=1)
    high_low = cross_product("high_low", a_high, b_low, byte=3)

    total = Cat(low[:16], Cat(low[16:], high[:16]) + (low_high + high_low))
    total = scope.wire("total", total[: 2 * SINGLE.precision])
    by_size = [
        Cat(low[:8], low_high[:8], high[:8], high_low[:8]),
        Cat(low[:16], high[:16]),
        total[:32],
    ]
    integers = scope.register("integers3", scope.register("integers2", choose(first[:2], by_size)))

    result = FloatType.of(scope.within("result"), last)
    product = Mux(first == DType.FLOAT32, total, high.shift_left(32))
    upper = _float(wide, type, result, uppers, product)
    lower = _float(narrow, type.narrow, result.narrow, lowers, low[: 2 * HALF.precision])
    floats = Cat(Mux(result.is_single, upper[:16], lower), upper[16:])
    return Mux(last[2:] >= Family.FLOAT, floats, integers)


def _significand(type: FloatType, bits: Value, parts: Unpacked) -> Value:
    """That of a 16-bit float, as an integer."""
    return Mux(type.is_half, *(Cat(f.fraction(bits), parts.is_normal) for f in (HALF, BFLOAT)))


def _float(
    scope: Scope, given: FloatType, last: FloatType, operands: list[Unpacked], product: Value
) -> Value:
    """Round the ``product`` of the significands, which comes one register after the ``operands``.

    Zeros above the product let one left shift serve both subnormal operands and subnormal results.
    """
    (a, b), widest = operands, given.widest
    padding = 1 << widest.precision.bit_length()
    width = 2 * widest.precision + padding

    def offset(format: Format) -> int:
        """From the sum of the exponents to the headroom."""
        point = 2 * format.fraction_bits + 2 * (widest.bits - format.bits)
        return width - 2 - point - format.bias

    is_invalid = (a.is_special & b.is_zero) | (b.is_special & a.is_zero)
    start = Unrounded(
        sign=a.sign ^ b.sign,
        headroom=(a.exponent + b.exponent + given.choose(offset))[:10],
        significand=Const(0, 0),
        is_infinite=a.is_special | b.is_special,
        is_nan=a.is_nan | b.is_nan | is_invalid,
    )
    start = scope.register("multiplied", start)
    total = scope.register(
        "summed", replace(start, headroom=clamped(start.headroom), significand=product)
    )
    total = replace(total, significand=Cat(total.significand, Const(0, width - len(product))))
    normal = normalise(scope, given.widest, total, most_zeros=2 * padding - 1)
    return round_to_nearest(scope, last, scope.register("normalised", normal))
