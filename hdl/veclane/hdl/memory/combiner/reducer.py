"""The arithmetic of a scatter with ``reduce``."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.arithmetic import Reduce
from veclane.isa.types import Family

from ...arith.float_adder import FloatAdder
from ...arith.integer_adder import IntegerAdder
from ...arith.min_max import MinMax
from ...traits import is_one_of
from .. import layouts


def is_pipelined(reduction: Any) -> Any:
    return (reduction.reduce == Reduce.ADD) & (reduction.dtype[2:] >= Family.FLOAT)


class Reducer(wiring.Component):
    """Join the elements of two 64-bit words: at once, or after `LATENCY` cycles if `is_pipelined`.

    The result is in ``o``, except for the bytes of ``a`` that a minimum or a maximum ``keeps``.
    A word may span two banks. They work in step whenever its elements do too.
    """

    LATENCY = FloatAdder.LATENCY

    reduction: Any
    a: Signal
    b: Signal
    o: Signal
    keeps: Signal

    def __init__(self) -> None:
        words = {"a": In(64), "b": In(64), "o": Out(64)}
        super().__init__({"reduction": In(layouts.REDUCTION), **words, "keeps": Out(8)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        reduce, dtype = self.reduction.reduce, self.reduction.dtype
        m.submodules.integer_adder = integer_adder = IntegerAdder()
        m.submodules.float_adder = float_adder = FloatAdder()
        m.submodules.min_max = min_max = MinMax()
        for unit in (integer_adder, float_adder, min_max):
            m.d.comb += [unit.a.eq(self.a), unit.b.eq(self.b)]
        at_once = Mux(reduce == Reduce.ADD, integer_adder.o, min_max.other)
        m.d.comb += [
            integer_adder.size.eq(dtype[:2]),
            float_adder.dtype.eq(dtype),
            float_adder.enable.eq(is_pipelined(self.reduction)),
            min_max.dtype.eq(dtype),
            min_max.maximum.eq(reduce == Reduce.MAX),
            self.o.eq(Mux(float_adder.enable, float_adder.o, at_once)),
            self.keeps.eq(Mux(is_one_of(reduce, Reduce.MIN, Reduce.MAX), min_max.keeps, 0)),
        ]
        return m
