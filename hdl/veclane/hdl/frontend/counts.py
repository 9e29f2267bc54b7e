"""Counts of bytes or elements that may be far too large for the buffer.

A count has one more bit than any that fits. Once that bit is set the count is *huge*, and its
other bits mean nothing.
"""

from amaranth import Cat, Module, Value

from veclane.isa.config import Config

from ..jobs import count_bits
from ..lib.logic import delayed

#: Cycles from the operands of `product` to its result.
PRODUCT_LATENCY = 2


def capped(config: Config, value: Value) -> Value:
    bits = count_bits(config)
    value = value | Value.cast(0).replicate(bits + 1)
    return Cat(value[:bits], value[bits:].any())


def product(m: Module, name: str, a: Value, b: Value) -> Value:
    """Zero times a huge count is zero."""
    bits = len(a) - 1
    full = delayed(m, f"{name}_full", a[:-1] * b[:-1])
    huge = delayed(m, f"{name}_huge", (a[-1] | b[-1]) & a.any() & b.any())
    return delayed(m, name, Cat(full[:bits], huge | full[bits:].any()))
