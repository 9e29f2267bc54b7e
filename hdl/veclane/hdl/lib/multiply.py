"""A wide multiplier, cut into pieces that each fit one DSP block."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .logic import delayed

_DIGIT_BITS = 18
#: A product of which no more bits are kept is a few gates, and takes no DSP block.
_MOST_BITS_IN_LOGIC = 4


class MultiplyAdd(wiring.Component):
    """``o = a * b + c`` modulo ``2**width``, `LATENCY` cycles later. ``c`` is read a cycle late."""

    LATENCY = 3

    a: Signal
    b: Signal
    c: Signal
    o: Signal

    def __init__(self, *, a_width: int, width: int) -> None:
        super().__init__({"a": In(a_width), "b": In(width), "c": In(width), "o": Out(width)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width = len(self.o)

        def product(a_at: int, b_at: int) -> Signal:
            kept = width - a_at - b_at
            a, b = self.a[a_at:][: min(kept, _DIGIT_BITS)], self.b[b_at:][: min(kept, _DIGIT_BITS)]
            value = a * b if kept > _MOST_BITS_IN_LOGIC else _shift_and_add(a, b)
            return delayed(m, f"product_{a_at}_{b_at}", value[:kept])

        def column(at: int) -> Value:
            """The sum of the products whose weight is ``2**at``."""
            digits = range(0, min(at + 1, len(self.a)), _DIGIT_BITS)
            first, *others = (product(a_at, at - a_at) for a_at in digits)
            return _resized(sum(others, first), width - at)

        def columns_from(at: int) -> Value:
            if at + _DIGIT_BITS >= width:
                return column(at)
            return _add_a_digit_up(column(at), columns_from(at + _DIGIT_BITS))

        # The lowest product ends where the third column starts, so they share an adder.
        even = column(0)
        if width > (third := 2 * _DIGIT_BITS):
            even = Cat(even[:third], columns_from(third))
        low = delayed(m, "low", (even + self.c)[:width])
        high = delayed(m, "high", column(_DIGIT_BITS))
        m.d.comb += self.o.eq(delayed(m, "total", _add_a_digit_up(low, high)))
        return m


def _add_a_digit_up(low: Value, high: Value) -> Value:
    return Cat(low[:_DIGIT_BITS], low[_DIGIT_BITS:] + high)[: len(low)]


def _shift_and_add(a: Value, b: Value) -> Value:
    first, *others = (Mux(bit, b.shift_left(n), 0) for n, bit in enumerate(a))
    return sum(others, first)


def _resized(value: Value, width: int) -> Value:
    return Cat(value, Const(0, width))[:width]
