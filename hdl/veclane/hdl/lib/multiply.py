"""A wide multiplier, cut into pieces that each fit one DSP block."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .logic import delayed

_DIGIT_BITS = 18


class MultiplyAdd(wiring.Component):
    """``o = a * b + c`` modulo ``2**width``, `LATENCY` cycles later."""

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
            return delayed(m, f"product_{a_at}_{b_at}", (a * b)[:kept])

        def column(at: int) -> Value:
            """The products whose weight is ``2**at``, and all higher columns."""
            digits = range(0, min(at + 1, len(self.a)), _DIGIT_BITS)
            total = sum(product(a_at, at - a_at) for a_at in digits)
            total = Cat(total, Value.cast(0).replicate(width))[: width - at]
            if at + _DIGIT_BITS >= width:
                return total
            return _add_a_digit_up(total, column(at + _DIGIT_BITS))

        low = delayed(m, "low", (product(0, 0) + delayed(m, "addend", self.c))[:width])
        high = delayed(m, "high", column(_DIGIT_BITS))
        m.d.comb += self.o.eq(delayed(m, "total", _add_a_digit_up(low, high)))
        return m


def _add_a_digit_up(low: Value, high: Value) -> Value:
    return Cat(low[:_DIGIT_BITS], low[_DIGIT_BITS:] + high)[: len(low)]
