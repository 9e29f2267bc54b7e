"""Normalising and rounding, which end every floating-point datapath."""

from dataclasses import dataclass, replace

from amaranth import Cat, Const, Mux, Value

from veclane.isa.arithmetic import CANONICAL_NAN

from .datapath import FloatType, Scope
from .formats import Format


@dataclass(frozen=True)
class Unrounded:
    """A result whose significand may have any length, and may start with zeros."""

    sign: Value
    headroom: Value
    """The biased exponent of the significand's top bit, less one.

    So it is the most that the significand may be shifted left, before the result is subnormal.
    """
    significand: Value
    """Its lowest bit may be sticky: 1 if any bit was lost below it."""
    is_infinite: Value
    is_nan: Value


def sticky_top(value: Value, width: int) -> Value:
    """The top ``width`` bits of ``value``, of which the lowest is 1 if any from there down is."""
    lost = len(value) - width
    return Cat(value[: lost + 1].any(), value[lost + 1 :]) if lost > 0 else value


def clamped(headroom: Value) -> Value:
    """A signed headroom, or 0 if it is negative.

    That gives a result of zero, if the significand starts with more zeros than a float has digits.
    """
    return Mux(headroom[-1], 0, headroom[:-1])


def normalise(scope: Scope, widest: Format, result: Unrounded, most_zeros: int) -> Unrounded:
    """Shift out the leading zeros that the headroom allows, and keep a guard and a sticky bit.

    A significand that is not 0 starts with ``most_zeros`` zeros at most. If it still starts with
    one afterwards, the result is subnormal and its headroom means nothing.
    """
    significand, headroom = result.significand, result.headroom
    width, levels = widest.precision + 2, most_zeros.bit_length()
    zeros = scope.wire("zeros", _leading_zeros(significand, levels))
    # The shift is the lesser of the two, which is known from its highest bit down.
    fits, is_limited = headroom[levels:].any(), Const(0)
    for level in reversed(range(levels)):
        step, wanted, allowed = 1 << level, is_limited | zeros[level], fits | headroom[level]
        shifts = scope.wire(f"shifts{step}", wanted & allowed)
        fits, is_limited = fits | (allowed & ~wanted), is_limited | (wanted & ~allowed)
        options = significand[:-step].shift_left(step), significand
        # The later levels shift by `step - 1` at most, so any lower bits can only be sticky.
        options = (sticky_top(option, width + step - 1) for option in options)
        significand = scope.wire(f"shifted{step}", Mux(shifts, *options))
    return replace(result, significand=significand, headroom=(headroom - zeros)[: len(headroom)])


def _leading_zeros(value: Value, bits: int) -> Value:
    """Their number, counted in a tree. It saturates at ``bits`` bits."""
    if bits == 0:
        return Const(0, 0)
    half = 1 << bits - 1
    if len(value) <= half:
        return Cat(_leading_zeros(value, bits - 1), value == 0)
    upper, lower = value[-half:], value[:-half]
    counts = (_leading_zeros(part, bits - 1) for part in (lower, upper))
    return Cat(Mux(upper == 0, *counts), upper == 0)


def round_to_nearest(scope: Scope, type: FloatType, result: Unrounded) -> Value:
    """The bits of a normalised result, with ties to even."""
    significand, widest = result.significand, type.widest
    is_normal = significand[-1]

    def overflows(format: Format) -> Value:
        return result.headroom >= format.max_exponent

    def truncated(format: Format) -> Value:
        exponent = Mux(is_normal, result.headroom[: format.exponent_bits], 0)
        fields = Cat(significand[-format.precision : -1], exponent)
        # What lies below a short float does not matter, so this spares a multiplexer.
        return Cat(significand[-widest.precision :][: widest.bits - format.bits], fields)

    def increment(format: Format) -> Value:
        """Rounding, and the one that the exponent lacks. A carry makes an overflow an infinity."""
        rest, is_odd = significand[: -format.precision], significand[-format.precision]
        rounds_up = rest[-1] & (rest[:-1].any() | is_odd)
        addend = Cat(rounds_up, Const(0, format.fraction_bits - 1), is_normal)
        return addend.shift_left(widest.bits - format.bits)

    def special(format: Format) -> Value:
        bits = Mux(result.is_nan, CANONICAL_NAN[format.dtype], format.infinity)
        return bits.shift_left(widest.bits - format.bits)

    is_special = result.is_nan | result.is_infinite | (is_normal & type.choose(overflows))
    is_special = scope.wire("is_special", is_special)
    base = scope.wire("base", Mux(is_special, type.choose(special), type.choose(truncated)))
    addend = scope.wire("increment", Mux(is_special, 0, type.choose(increment)))
    magnitude = (base + addend)[: widest.bits - 1]
    return scope.wire("rounded", Cat(magnitude, result.sign & ~result.is_nan))
