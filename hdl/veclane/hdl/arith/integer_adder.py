"""The packed integer adder."""

from collections.abc import Iterable

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.record import WORD_BITS

from ..lib.logic import named

WORD_BYTES = WORD_BITS // 8


class IntegerAdder(wiring.Component):
    """``a + b``, or ``a - b``, for each integer of ``2**size`` bytes. It is combinational.

    All sizes share one carry chain, which has an extra bit below each byte. Inside an element that
    bit passes the carry on, and below an element it supplies the carry in.
    """

    a: Signal
    b: Signal
    size: Signal
    subtract: Signal
    o: Signal

    def __init__(self) -> None:
        word = In(WORD_BITS)
        super().__init__(
            {"a": word, "b": word, "size": In(2), "subtract": In(1), "o": Out(WORD_BITS)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        starts = element_starts(m, self.size)
        addend = named(m, "addend", Mux(self.subtract, ~self.b, self.b))
        left = interleaved(self.a, (~start | self.subtract for start in starts))
        right = interleaved(addend, (start & self.subtract for start in starts))
        total = named(m, "total", left + right)
        m.d.comb += self.o.eq(Cat(total[9 * n + 1 : 9 * n + 9] for n in range(WORD_BYTES)))
        return m


def element_starts(m: Module, size: Value) -> Value:
    """A bit for each byte, high if an element starts there."""
    alignments = ((n & -n or WORD_BYTES).bit_length() - 1 for n in range(WORD_BYTES))
    return named(m, "starts", Cat(size <= most if most < 3 else 1 for most in alignments))


def interleaved(word: Value, extras: Iterable[Value | int]) -> Value:
    """Each byte of ``word``, above one of ``extras``."""
    return Cat(Cat(extra, word.word_select(n, 8)) for n, extra in enumerate(extras))
