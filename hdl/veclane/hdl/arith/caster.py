"""The packed type converter."""

from dataclasses import dataclass, replace
from typing import Any, Self

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import exact_log2

from veclane.isa.record import WORD_BITS
from veclane.isa.types import DType, Family

from ..lib.logic import SIZES, choose
from .datapath import FloatType, Pipelined, Scope, Unpacked
from .formats import HALF, SINGLE
from .rounding import Unrounded, clamped, normalise, round_to_nearest, sticky_top

#: The elements of a word that may be floats. The others are bytes, and stay bytes.
_FLOATS = WORD_BITS // HALF.bits


@dataclass(frozen=True)
class _Type:
    """One side of a cast. Between equal types, both sides act as integers."""

    size: Value
    is_signed: Value
    is_bool: Value
    is_float: Value
    is_half: Value
    is_single: Value

    @classmethod
    def of(cls, scope: Scope, dtype: Value, differs: Value) -> Self:
        float, is_bool = FloatType.of(scope, dtype), dtype == DType.BOOL
        return cls(
            size=dtype[:2],
            is_signed=scope.wire("is_signed", dtype[2:] == Family.SIGNED),
            is_bool=scope.wire("is_bool", differs & is_bool),
            is_float=scope.wire("is_float", differs & (dtype[2:] >= Family.FLOAT) & ~is_bool),
            is_half=float.is_half,
            is_single=float.is_single,
        )

    def float_type(self, bits: int) -> FloatType:
        """For a datapath that takes elements of up to ``bits``."""
        type = FloatType(self.is_half, self.is_single)
        return type if bits > HALF.bits else type.narrow


@dataclass(frozen=True)
class _Operand:
    """An element of any type. Of ``integer`` and ``significand``, one at least is 0."""

    integer: Value
    significand: Value
    exponent: Value
    """Without its bias. An integer has the one at which a significand's lowest bit is worth 1."""
    sign: Value
    is_special: Value
    is_nan: Value
    truncates: Value
    """It is a float that becomes an integer other than 0."""
    negates: Value
    """It goes from a sign and a magnitude to two's complement, or back."""


class Caster(Pipelined):
    """Converts elements from the type ``source`` to the type ``target``.

    It takes as many as fit a word in the wider of the two types. They are packed from bit 0, in
    ``i`` and in ``o``, and the rest of ``o`` is garbage. Every element becomes an integer first: a
    float that stays one becomes its significand.

    ::

        unpack ─┤ shift, negate ─┤ normalise ─┤ round
    """

    i: Signal
    source: Any
    target: Any

    def __init__(self) -> None:
        super().__init__(i=WORD_BITS, source=DType, target=DType)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        top = Scope(m, self.enable)
        differs = top.wire("differs", self.source != self.target)
        source = _Type.of(top.within("source"), self.source, differs)
        targets = [_Type.of(top.within("target"), self.target, differs)]
        for stage in range(1, self.LATENCY + 1):
            targets.append(top.register(f"target{stage}", targets[-1]))

        results = [
            _element(top.within(f"element{n}"), self.i, n, source, targets) for n in range(_FLOATS)
        ]
        integers, floats = map(list, zip(*results, strict=True))
        for n in range(_FLOATS, WORD_BITS // 8):
            byte = self.i.word_select(n, 8)
            byte = top.register(f"byte{n}_1", Mux(source.is_bool, byte.any(), byte))
            integers.append(top.register(f"byte{n}_2", byte))

        by_size = [Cat(each[: 8 << s] for each in integers[: 8 >> s]) for s in SIZES]
        bools = Cat(Cat(each.any(), Const(0, 7)) for each in integers)
        packed = Mux(targets[2].is_bool, bools, choose(targets[2].size, by_size))
        rounded = Mux(targets[3].is_single, Cat(floats[:2]), Cat(each[-16:] for each in floats))
        m.d.comb += self.o.eq(Mux(targets[3].is_float, rounded, top.register("integers", packed)))
        return m


def _element(
    scope: Scope, word: Value, n: int, source: _Type, targets: list[_Type]
) -> tuple[Value, Value]:
    """Element ``n`` as an integer, after two registers, and as a float, after three."""
    options = [word.word_select(n, 8 << s) for s in SIZES if n < 8 >> s]
    bits, type = len(options[-1]), targets[3].float_type(len(options[-1]))
    operand = scope.register("operand", _unpack(scope, options, source, targets[0]))
    integer = _integer(scope, operand, targets[1])

    # Zeros above the significand leave room for a subnormal result.
    point = _kept_bits(type) - 1
    width = max(bits, _kept_bits(type) + HALF.precision + 1)
    offset = targets[1].float_type(bits).choose(lambda format: format.bias + width - 2 - point)
    headroom = clamped(scope.wire("headroom", (operand.exponent + offset)[:10]))
    result = Unrounded(operand.sign, headroom, integer, operand.is_special, operand.is_nan)
    result = scope.register("shifted", result)

    padded = replace(result, significand=Cat(result.significand, Const(0, width - bits)))
    normal = normalise(scope, type.widest, padded, most_zeros=width - 1)
    return result.significand, round_to_nearest(scope, type, scope.register("normalised", normal))


def _kept_bits(type: FloatType) -> int:
    """Of two float types one has 16 bits, so its digits, a guard and a sticky bit are enough."""
    return min(type.widest.precision, HALF.precision + 2)


def _unpack(scope: Scope, options: list[Value], source: _Type, target: _Type) -> _Operand:
    """``options`` has the element's bits for each size that it may have."""
    type, bits = source.float_type(len(options[-1])), options[1]
    if type.widest is SINGLE:
        bits = Cat(options[2][:16], Mux(source.is_single, options[2][16:], bits))
    float = Unpacked(scope, type, scope.wire("float", bits))
    truncates = scope.wire("truncates", source.is_float & ~target.is_float & ~target.is_bool)

    kept = sticky_top(float.significand, _kept_bits(type))
    lower, upper = float.significand[: -len(kept)], float.significand[-len(kept) :]
    exponent = float.exponent - type.choose(lambda format: format.bias)
    is_negative = source.is_signed & choose(source.size, [option[-1] for option in options])
    sign = scope.wire("sign", Mux(source.is_float, float.sign, is_negative))

    is_below_one = type.choose(lambda format: format.exponent(bits) < format.bias)
    vanishes = truncates & (is_below_one | float.is_nan | (sign & ~target.is_signed))
    significand = Cat(lower, Mux(truncates, upper, kept))
    return _Operand(
        integer=_extended(source, options, scope.wire("is_negative", is_negative)),
        significand=Mux(source.is_float & ~vanishes, significand, 0),
        exponent=Mux(source.is_float, exponent, len(kept) - 1),
        sign=sign,
        is_special=source.is_float & float.is_special,
        is_nan=source.is_float & float.is_nan,
        truncates=truncates & ~vanishes,
        negates=sign & (truncates | (target.is_float & ~source.is_float)),
    )


def _extended(source: _Type, options: list[Value], is_negative: Value) -> Value:
    """An integer or a bool in the widest of ``options``, or 0 for a float."""
    element = options[-1]
    for s, option in reversed([*enumerate(options[:-1])]):
        element = Mux(source.size == s, Cat(option, element[len(option) :]), element)
    parts = [Mux(source.is_bool, element[:8].any(), element[:8])]
    for s in range(1, len(options)):
        part = element[4 << s : 8 << s]
        parts.append(Mux(source.size < s, is_negative.replicate(len(part)), part))
    return Mux(source.is_float, 0, Cat(parts))


def _integer(scope: Scope, operand: _Operand, target: _Type) -> Value:
    """The result if that is an integer, and otherwise the magnitude to be normalised."""
    bits, significand = len(operand.integer), operand.significand
    point = _kept_bits(target.float_type(bits)) - 1
    shift = Mux(operand.truncates, operand.exponent, point)[: exact_log2(bits)]
    shifted = (significand << scope.wire("shift", shift))[len(significand) - 1 :][:bits]

    # A saturated magnitude is all ones, but for a signed type's sign bit.
    digits = choose(target.size, [Mux(target.is_signed, (8 << s) - 1, 8 << s) for s in SIZES])
    too_large = operand.is_special | (operand.exponent[:-1] >= digits)
    saturates = scope.wire("saturates", operand.truncates & too_large)
    sign_bit = choose(target.size, [1 << (8 << s) - 1 for s in SIZES])[:bits]
    magnitude = operand.integer | shifted | saturates.replicate(bits)
    flipped = operand.negates.replicate(bits) ^ Mux(saturates & target.is_signed, sign_bit, 0)
    return (scope.wire("inverted", magnitude ^ flipped) + (operand.negates & ~saturates))[:bits]
