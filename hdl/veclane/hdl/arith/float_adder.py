"""The packed floating-point adder."""

from dataclasses import replace
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from veclane.isa.record import WORD_BITS
from veclane.isa.types import DType

from ..lib.logic import below
from .datapath import FloatType, Pipelined, Scope, Unpacked
from .rounding import Unrounded, normalise, round_to_nearest, sticky_top

#: The guard, round and sticky bits.
_EXTRA_BITS = 3


class FloatAdder(Pipelined):
    """``a + b``, or ``a - b``, for two float32s, or four float16s or bfloat16s.

    Each 32-bit half has a wide datapath for a float32 or the upper 16-bit float, and a narrow one
    for the lower. The halves share nothing but the controls.

    ::

        order ─┤ align, add ─┤ normalise ─┤ round
    """

    a: Signal
    b: Signal
    dtype: Any
    subtract: Signal

    def __init__(self) -> None:
        super().__init__(a=WORD_BITS, b=WORD_BITS, dtype=DType, subtract=1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        top = Scope(m, self.enable)
        given = FloatType.of(top, self.dtype)
        last = top.register("type3", top.register("type2", top.register("type1", given)))
        for n in range(2):
            a, b = self.a.word_select(n, 32), self.b.word_select(n, 32)
            wide = self._add(top.within(f"wide{n}"), given, last, a, b)
            narrow = self._add(top.within(f"narrow{n}"), given.narrow, last.narrow, a[:16], b[:16])
            result = Cat(Mux(last.is_single, wide[:16], narrow), wide[16:])
            m.d.comb += self.o.word_select(n, 32).eq(result)
        return m

    def _add(self, scope: Scope, given: FloatType, last: FloatType, a: Value, b: Value) -> Value:
        """``given`` is the type at the inputs, and ``last`` that at the last register."""
        # Garbage below a short float can only break a tie, and then either order will do.
        b = Cat(b[:-1], b[-1] ^ self.subtract)
        swaps = scope.wire("swaps", below(a[:-1], b[:-1]))
        large = Unpacked(scope.within("large"), given, scope.wire("large", Mux(swaps, b, a)))
        small = Unpacked(scope.within("small"), given, scope.wire("small", Mux(swaps, a, b)))
        opposite = scope.wire("opposite", a[-1] ^ b[-1])
        # The sum has one more bit on top, so the larger exponent is its headroom.
        is_nan = large.is_nan | (small.is_special & opposite)
        start = Unrounded(large.sign, large.exponent, large.significand, large.is_special, is_nan)
        start = scope.register("ordered", start)
        subtracts = scope.register("subtracts", opposite)

        distance = start.headroom - scope.register("small_exponent", small.exponent)
        addend = scope.register("small_significand", small.significand).shift_left(_EXTRA_BITS)
        addend = _align(scope, addend, scope.wire("distance", distance[:-1]))
        left = Cat(subtracts, start.significand.shift_left(_EXTRA_BITS), 0)
        right = Cat(subtracts, Mux(subtracts, ~addend, addend), subtracts)
        total = scope.register("summed", replace(start, significand=(left + right)[1:-1]))

        # Opposites add up to a positive zero.
        cancels = scope.register("subtracted", subtracts) & (total.significand == 0)
        total = replace(total, sign=total.sign & ~cancels)
        normal = normalise(scope, given.widest, total, most_zeros=given.widest.precision + 1)
        return round_to_nearest(scope, last, scope.register("normalised", normal))


def _align(scope: Scope, value: Value, distance: Value) -> Value:
    """``value`` shifted right, with a sticky lowest bit."""
    levels = len(value).bit_length()
    steps = scope.wire("steps", Mux(distance[levels:].any(), (1 << levels) - 1, distance[:levels]))
    for level, shifts in enumerate(steps):
        shifted = sticky_top(Cat(value, Const(0, 1 << level)), len(value))
        value = scope.wire(f"aligned{1 << level}", Mux(shifts, shifted, value))
    return value
