"""The arithmetic of a scatter with ``reduce``."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.arithmetic import Reduce
from veclane.isa.types import Family

from ...arith.datapath import Scope
from ...arith.float_adder import FloatAdder
from ...arith.integer_adder import IntegerAdder
from ...arith.min_max import MinMax
from ...lib.logic import named
from ...traits import is_one_of
from .. import layouts


class Reducer(wiring.Component):
    """Join the elements of two 64-bit words: at once, or `LATENCY` later if ``is_pipelined``.

    The result is in ``o``, except for the bytes of ``a`` that a minimum or a maximum ``keeps``.
    A word may span two banks. They work in step whenever its elements do too.

    A sum of floats is pipelined. So is every other result if the reducer is ``shared``, since
    the way to its banks and back is then too long for one cycle.
    """

    LATENCY = FloatAdder.LATENCY

    reduction: Any
    a: Signal
    b: Signal
    o: Signal
    keeps: Signal
    is_pipelined: Signal

    def __init__(self, *, shared: bool) -> None:
        self._shared = shared
        words = {"a": In(64), "b": In(64), "o": Out(64)}
        super().__init__(
            {"reduction": In(layouts.REDUCTION), **words, "keeps": Out(8), "is_pipelined": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        reduce, dtype = self.reduction.reduce, self.reduction.dtype
        m.submodules.integer_adder = integer_adder = IntegerAdder()
        m.submodules.float_adder = float_adder = FloatAdder()
        m.submodules.min_max = min_max = MinMax()
        reduces = named(m, "reduces", reduce != Reduce.NONE)

        def later(name: str, value: Value, cycles: int) -> Value:
            for n in range(cycles if self._shared else 0):
                value = Scope(m, reduces).register(f"{name}{n + 1}", value)
            return value

        a, b = later("a", self.a, 1), later("b", self.b, 1)
        simple = Mux(reduce == Reduce.ADD, integer_adder.o, min_max.other)
        simple = later("simple", simple, self.LATENCY - 1)
        keeps = later("keeps", min_max.keeps, self.LATENCY - 1)
        m.d.comb += [
            *(unit.a.eq(a) for unit in (integer_adder, min_max)),
            *(unit.b.eq(b) for unit in (integer_adder, min_max)),
            integer_adder.size.eq(dtype[:2]),
            min_max.dtype.eq(dtype),
            min_max.maximum.eq(reduce == Reduce.MAX),
            float_adder.a.eq(self.a),
            float_adder.b.eq(self.b),
            float_adder.dtype.eq(dtype),
            float_adder.enable.eq((reduce == Reduce.ADD) & (dtype[2:] >= Family.FLOAT)),
            self.is_pipelined.eq(reduces if self._shared else float_adder.enable),
            self.o.eq(Mux(float_adder.enable, float_adder.o, simple)),
            self.keeps.eq(Mux(is_one_of(reduce, Reduce.MIN, Reduce.MAX), keeps, 0)),
        ]
        return m
