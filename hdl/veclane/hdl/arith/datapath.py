"""What the pipelined blocks share: their registers, and the datapath of one float."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.record import WORD_BITS

from ..lib.logic import named
from .formats import BFLOAT, HALF, SINGLE, Format


class Pipelined(wiring.Component):
    """A block whose result ``o`` comes `LATENCY` registers after its inputs.

    The registers move on when ``enable`` is high, and carry the types along with the data. There
    is logic before the first register and after the last.
    """

    LATENCY = 3

    enable: Signal
    o: Signal

    def __init__(self, **inputs: Any) -> None:
        ports = {name: In(shape) for name, shape in inputs.items()}
        super().__init__({**ports, "enable": In(1), "o": Out(WORD_BITS)})


@dataclass(frozen=True)
class Scope:
    """Makes wires and pipeline registers whose names start with ``prefix``."""

    m: Module
    enable: Value
    prefix: str = ""

    def within(self, name: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{name}_")

    def wire(self, name: str, value: Any) -> Any:
        return named(self.m, self.prefix + name, value)

    def register(self, name: str, value: Any) -> Any:
        """For a dataclass, a copy with a register for each field that is hardware."""
        if not isinstance(value, Value):
            held = ((field.name, getattr(value, field.name)) for field in fields(value))
            inner = self.within(name)
            return replace(
                value, **{key: inner.register(key, it) for key, it in held if isinstance(it, Value)}
            )
        register = Signal(value.shape(), name=self.prefix + name, reset_less=True)
        with self.m.If(self.enable):
            self.m.d.sync += register.eq(value)
        return register


@dataclass(frozen=True)
class FloatType:
    """Which of float16, bfloat16 and float32 a datapath holds.

    A datapath whose ``widest`` format has 16 bits is idle for float32. One of 32 bits has a 16-bit
    float in its upper half, and garbage in its lower.
    """

    is_half: Value
    is_single: Value
    widest: Format = SINGLE

    @classmethod
    def of(cls, scope: Scope, dtype: Value) -> Self:
        is_half, is_single = dtype == HALF.dtype, dtype == SINGLE.dtype
        return cls(scope.wire("is_half", is_half), scope.wire("is_single", is_single))

    @property
    def narrow(self) -> Self:
        """For a datapath of 16 bits."""
        return replace(self, widest=HALF)

    def choose(self, option: Callable[[Format], Any]) -> Any:
        """``option`` of the format in use."""
        other = option(BFLOAT)
        if self.widest is SINGLE:
            other = Mux(self.is_single, option(SINGLE), other)
        return Mux(self.is_half, option(HALF), other)


class Unpacked:
    """The parts of the float in ``bits``. Each is built when it is first used."""

    def __init__(self, scope: Scope, type: FloatType, bits: Value) -> None:
        self._scope, self._type, self._bits = scope, type, bits
        self.sign = bits[-1]

    @cached_property
    def is_normal(self) -> Value:
        """The hidden bit, which an infinity and a NaN have too."""
        return self._part("is_normal", lambda format: format.exponent(self._bits).any())

    @cached_property
    def is_special(self) -> Value:
        """It is an infinity or a NaN."""
        return self._part("is_special", lambda format: format.exponent(self._bits).all())

    @cached_property
    def has_fraction(self) -> Value:
        return self._part("has_fraction", lambda format: format.fraction(self._bits).any())

    @property
    def is_nan(self) -> Value:
        return self.is_special & self.has_fraction

    @property
    def is_zero(self) -> Value:
        return ~self.is_normal & ~self.has_fraction

    @cached_property
    def exponent(self) -> Value:
        """With its bias. That of a subnormal is 1."""
        return self._part("field", lambda format: format.exponent(self._bits)) | ~self.is_normal

    @cached_property
    def significand(self) -> Value:
        """With the hidden bit on top, and zeros below a short fraction."""

        def fraction(format: Format) -> Value:
            padding = self._type.widest.fraction_bits - format.fraction_bits
            return format.fraction(self._bits).shift_left(padding)

        return Cat(self._part("fraction", fraction), self.is_normal)

    def _part(self, name: str, option: Callable[[Format], Value]) -> Value:
        return self._scope.wire(name, self._type.choose(option))
