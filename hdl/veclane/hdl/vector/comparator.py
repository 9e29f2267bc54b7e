"""The comparator, for every type and relation."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.command import CmpMode
from veclane.isa.types import DType, Family

from ..lib.logic import SIZES, cut, named, spread
from ..traits import is_one_of

_TRUE_WHEN = {
    "less": (CmpMode.LT, CmpMode.LE, CmpMode.NE),
    "equal": (CmpMode.EQ, CmpMode.LE, CmpMode.GE),
    "greater": (CmpMode.GT, CmpMode.GE, CmpMode.NE),
    "unordered": (CmpMode.NE,),
}


class Comparator(wiring.Component):
    """Tests ``a MODE b`` for each element of two words of ``width`` bytes.

    ``holds`` has a bit for each byte, and an element's answer is at its highest byte. It follows
    one cycle after ``en``, and stays until the next.

    All types share one unsigned comparator for each byte. The second cycle joins the bytes of an
    element, and corrects for signs, zeros and NaNs.
    """

    en: Signal
    a: Signal
    b: Signal
    dtype: Any
    mode: Any
    holds: Signal

    def __init__(self, width: int) -> None:
        word = In(8 * width)
        super().__init__(
            {
                "en": In(1),
                "a": word,
                "b": word,
                "dtype": In(DType),
                "mode": In(CmpMode),
                "holds": Out(width),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        size, family = self._hold(m, "size", self.dtype[:2]), self.dtype[2:]
        is_float = named(m, "is_float", is_one_of(self.dtype, *(t for t in DType if t.is_float)))
        less, equal = self._compare_bytes(m)

        # Unsigned order is backwards between opposite signs, and between two negative floats.
        sign_a, sign_b = named(m, "sign_a", self.a[7::8]), named(m, "sign_b", self.b[7::8])
        opposite = Mux(family == Family.SIGNED, sign_a ^ sign_b, 0)
        backwards = self._hold(m, "backwards", Mux(is_float, sign_a | sign_b, opposite))

        for s in SIZES[1:]:
            joins, half = _tops(len(less), 1 << s, size >= s), 1 << s - 1
            less = named(m, f"less{8 << s}", less | (joins & equal & _raised(less, half)))
            equal = named(m, f"equal{8 << s}", equal & (~joins | _raised(equal, half)))

        nan_a, zero_a = self._classify(m, "a", self.a, size)
        nan_b, zero_b = self._classify(m, "b", self.b, size)
        floats = _tops(len(less), 2, self._hold(m, "has_floats", is_float))
        unordered = named(m, "unordered", floats & spread(named(m, "nans", nan_a | nan_b), 2))
        same = named(m, "same", equal | floats & spread(named(m, "zeros", zero_a & zero_b), 2))
        lower = named(m, "lower", less ^ backwards)

        def when(name: str, outcome: Value) -> Value:
            passes = self._hold(m, f"passes_{name}", is_one_of(self.mode, *_TRUE_WHEN[name]))
            return Mux(passes, outcome, 0)

        differ = when("less", lower) | when("greater", ~lower)
        ordered = when("equal", same) | (~same & differ)
        m.d.comb += self.holds.eq(when("unordered", unordered) | (~unordered & ordered))
        return m

    def _compare_bytes(self, m: Module) -> tuple[Value, Value]:
        """Which bytes of ``a`` are less than those of ``b``, and which are equal."""
        # Each level joins pairs of groups of bits, whose answers are at their highest bits.
        less, equal = ~self.a & self.b, ~(self.a ^ self.b)
        for half in 1, 2, 4:
            less = named(m, f"less{2 * half}", less | (equal & _raised(less, half)))
            equal = named(m, f"equal{2 * half}", equal & _raised(equal, half))
        less, equal = (
            self._hold(m, "byte_less", less[7::8]),
            self._hold(m, "byte_equal", equal[7::8]),
        )
        # Two bools that are both true are equal, whatever their bytes. Otherwise one is 0.
        pairs = zip(cut(self.a, 8), cut(self.b, 8), strict=True)
        both_true = Cat(a.any() & b.any() for a, b in pairs)
        both_true = self._hold(m, "both_true", Mux(self.dtype == DType.BOOL, both_true, 0))
        return less & ~both_true, equal | both_true

    def _hold(self, m: Module, name: str, value: Value) -> Signal:
        held = Signal(len(value), name=name, reset_less=True)
        with m.If(self.en):
            m.d.sync += held.eq(value)
        return held

    def _classify(self, m: Module, name: str, word: Value, size: Value) -> tuple[Value, Value]:
        """Which floats are NaN, and which are zero, at the highest 16 bits of each.

        Those 16 bits hold the sign, an exponent of 5, 8 or 11 bits, and the top of the fraction.
        The answers and ``size`` belong to the second cycle.
        """
        halves = cut(word, 16)

        def full(low: int, high: int) -> Value:
            return Cat(half[low:high].all() for half in halves)

        def some(low: int, high: int) -> Value:
            return Cat(half[low:high].any() for half in halves)

        exponent5 = full(10, 15)
        exponent8 = exponent5 & full(7, 10)
        exponent11 = exponent8 & full(4, 7)
        fraction4 = some(0, 4)
        fraction7 = fraction4 | some(4, 7)
        fraction10 = fraction7 | some(7, 10)
        magnitude = fraction10 | some(10, 15)

        def by_type(float16: Value, float64: Value, other: Value) -> Value:
            doubles = _tops(len(halves), 4, self.dtype[:2] == 3)
            return Mux(self.dtype == DType.FLOAT16, float16, doubles & float64 | ~doubles & other)

        special = self._hold(m, f"{name}_special", by_type(exponent5, exponent11, exponent8))
        fraction = self._hold(m, f"{name}_fraction", by_type(fraction10, fraction4, fraction7))
        nonzero = self._hold(m, f"{name}_nonzero", magnitude)
        any_bit = self._hold(m, f"{name}_any_bit", magnitude | word[15::16])

        # Whether any bit is set in the rest of the fraction.
        rest = _tops(len(halves), 2, size >= 2) & _raised(any_bit, 1)
        rest |= _tops(len(halves), 4, size == 3) & (_raised(any_bit, 2) | _raised(any_bit, 3))
        return special & (fraction | rest), ~(nonzero | rest)


def _raised(bits: Value, places: int) -> Value:
    return bits.shift_left(places)[: len(bits)]


def _tops(width: int, group: int, enable: Value) -> Value:
    """``width`` bits, with ``enable`` in the highest of each ``group`` and 0 elsewhere."""
    return Mux(enable, Const(1 << group - 1, group).replicate(width // group), 0)
