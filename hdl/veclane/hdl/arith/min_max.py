"""The packed minimum and maximum."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.arithmetic import CANONICAL_NAN
from veclane.isa.record import WORD_BITS
from veclane.isa.types import DType, Family

from ..lib.logic import SIZES, choose, merge_bytes, named, one_hot_choose, spread
from .formats import FORMATS, Format
from .integer_adder import WORD_BYTES, element_starts, interleaved


class MinMax(wiring.Component):
    """The lesser of each pair of elements, or with ``maximum`` the greater. It is combinational.

    It takes every integer and float type. ``-0.0`` is below ``0.0``, and a NaN on either side gives
    the canonical NaN. Each byte of ``o`` is that of ``a`` where it ``keeps`` it, and else that of
    ``other``, which is known sooner.
    """

    a: Signal
    b: Signal
    dtype: Any
    maximum: Signal
    keeps: Signal
    other: Signal
    o: Signal

    def __init__(self) -> None:
        inputs = {"a": In(WORD_BITS), "b": In(WORD_BITS), "dtype": In(DType), "maximum": In(1)}
        outputs = {"keeps": Out(WORD_BYTES), "other": Out(WORD_BITS), "o": Out(WORD_BITS)}
        super().__init__(inputs | outputs)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        size, family = self.dtype[:2], self.dtype[2:]

        # One subtraction, in which an extra bit above each element absorbs its borrow.
        left = Cat(interleaved(self.a, element_starts(m, size)), 1)
        difference = named(m, "difference", left - interleaved(self.b, [0] * WORD_BYTES))
        less = ~difference[9::9]

        # Unsigned order is backwards between opposite signs, and between two negative floats.
        sign_a, sign_b = named(m, "sign_a", self.a[7::8]), named(m, "sign_b", self.b[7::8])
        opposite = Mux(family == Family.SIGNED, sign_a ^ sign_b, 0)
        backwards = Mux(family >= Family.FLOAT, sign_a | sign_b, opposite)

        # An element's answer is at its highest byte.
        at_top = named(m, "at_top", less ^ backwards ^ self.maximum.replicate(WORD_BYTES))
        by_size = [spread(at_top[(1 << s) - 1 :: 1 << s], 1 << s) for s in SIZES]

        types = [self.dtype == dtype for dtype in FORMATS]
        is_nan = named(m, "is_nan", one_hot_choose(types, map(self._nans, FORMATS.values())))
        nans = [
            Const(CANONICAL_NAN[dtype], each.bits).replicate(WORD_BITS // each.bits)
            for dtype, each in FORMATS.items()
        ]
        m.d.comb += [
            self.keeps.eq(choose(size, by_size) & ~is_nan),
            self.other.eq(merge_bytes(is_nan, one_hot_choose(types, nans), self.b)),
            self.o.eq(merge_bytes(self.keeps, self.a, self.other)),
        ]
        return m

    def _nans(self, format: Format) -> Value:
        """A bit for each byte, high if either element there is a NaN of this format."""
        return spread(
            Cat(
                format.is_nan(self.a.word_select(n, format.bits))
                | format.is_nan(self.b.word_select(n, format.bits))
                for n in range(WORD_BITS // format.bits)
            ),
            format.bits // 8,
        )
