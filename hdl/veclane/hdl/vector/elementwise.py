"""``elementwise``."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value

from veclane.isa.arithmetic import ROUNDED_FLOATS, Operation
from veclane.isa.record import WORD_BITS
from veclane.isa.types import DType

from ..arith.datapath import Pipelined
from ..arith.float_adder import FloatAdder
from ..arith.integer_adder import IntegerAdder
from ..arith.min_max import MinMax
from ..arith.multiplier import Multiplier
from ..lib.logic import cut, named, one_hot_choose
from ..lib.pipeline import Pipeline
from ..traits import is_one_of
from .plan import Datapath


class Elementwise(Datapath):
    """Computes a word each cycle, with a set of arithmetic blocks for each 64 bits of it.

    Latency is five cycles for every operation. The registers of the float adders and of the
    multipliers move only while they hold a step.
    """

    def elaborate(self, platform: object) -> Module:
        m = Module()
        job = self.issue.plan.job
        sums = is_one_of(job.operation, Operation.ADD, Operation.SUB)
        with Pipeline(m, self.i, self.o, in_step=True) as pipe:
            taken = pipe.stage(
                "taken",
                dtype=job.dtype,
                operation=job.operation,
                adds_floats=sums & is_one_of(job.dtype, *ROUNDED_FLOATS),
                multiplies=job.operation == Operation.MUL,
            )
            stages = [taken, pipe.stage("computing1", simple=self._simple(m, taken))]
            stages += [pipe.stage(f"computing{n}") for n in range(2, Pipelined.LATENCY + 1)]
            *moving, final = stages

            def enable(flag: str) -> Value:
                holds = Cat(stage.valid & getattr(stage, flag) for stage in moving)
                return named(m, f"{flag}_enable", pipe.advance & holds.any())

            floats = self._side_by_side(
                m,
                FloatAdder,
                taken,
                dtype=taken.dtype,
                subtract=taken.operation == Operation.SUB,
                enable=enable("adds_floats"),
            )
            products = self._side_by_side(
                m, Multiplier, taken, dtype=taken.dtype, enable=enable("multiplies")
            )
            result = Mux(final.adds_floats, floats, Mux(final.multiplies, products, final.simple))
            chosen = pipe.stage("chosen", data=result)
            m.d.comb += [self.o.p.data.eq(chosen.data), self.o.p.last.eq(chosen.last)]
        return m

    def _simple(self, m: Module, taken: Any) -> Value:
        """The result of an operation that takes one cycle."""
        operation, dtype = taken.operation, taken.dtype
        subtract, maximum = operation == Operation.SUB, operation == Operation.MAX
        sums = self._side_by_side(m, IntegerAdder, taken, size=dtype[:2], subtract=subtract)
        extremes = self._side_by_side(m, MinMax, taken, dtype=dtype, maximum=maximum)

        def logic(a: Value, b: Value) -> Value:
            either = Mux(operation == Operation.OR, a | b, a ^ b)
            return Mux(operation == Operation.AND, a & b, either)

        truths = (Cat(byte.any() for byte in cut(word, 8)) for word in (taken.src0, taken.src1))
        bools = Cat(Cat(bit, Const(0, 7)) for bit in named(m, "truths", logic(*truths)))
        results = {
            (Operation.ADD, Operation.SUB): sums,
            (Operation.MIN, Operation.MAX): extremes,
            (Operation.AND, Operation.OR, Operation.XOR): Mux(
                dtype == DType.BOOL, bools, logic(taken.src0, taken.src1)
            ),
        }
        return one_hot_choose((is_one_of(operation, *each) for each in results), results.values())

    def _side_by_side(self, m: Module, kind: Any, taken: Any, **controls: Value) -> Value:
        """The result of a block of this ``kind`` for each 64 bits of the sources."""
        results = []
        pairs = zip(cut(taken.src0, WORD_BITS), cut(taken.src1, WORD_BITS), strict=True)
        for n, (a, b) in enumerate(pairs):
            m.submodules[f"{kind.__module__.rpartition('.')[2]}{n}"] = block = kind()
            inputs = {"a": a, "b": b, **controls}
            m.d.comb += [getattr(block, name).eq(value) for name, value in inputs.items()]
            results.append(block.o)
        return Cat(results)
