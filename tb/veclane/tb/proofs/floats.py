"""The float adder and the multiplier follow IEEE 754 for every pair of 16-bit floats.

z3 follows one word through a block's registers, from any state, and holds each element of the
result to its own theory of floating point. The other elements, and the words before and after, are
arbitrary. Stalls are left to simulation.

A SAT solver is slow to show that two multipliers agree. So the integer product of the significands
is one unknown, which the block gets if it multiplies exactly those significands. z3 scales that
product and rounds it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import z3

from veclane.hdl.arith.datapath import Pipelined
from veclane.hdl.arith.float_adder import FloatAdder
from veclane.hdl.arith.multiplier import Multiplier
from veclane.hdl.generate import convert
from veclane.hdl.hierarchy import Verilog
from veclane.isa.arithmetic import CANONICAL_NAN
from veclane.isa.record import WORD_BITS
from veclane.isa.types import DType

from .design import with_bug
from .machine import Machine
from .proof import TIMEOUT, Bug, PropertyProof, Verdict

_LAST = Pipelined.LATENCY
_TACTICS = (
    *("simplify", "propagate-values", "solve-eqs", "simplify"),
    *("fpa2bv", "simplify", "ackermannize_bv", "bit-blast", "aig", "sat"),
)


class Product:
    """``a * b``, for the bits of two floats, in terms of the product of their ``significands``."""

    def __init__(self, a: Any, b: Any, sort: z3.FPSortRef) -> None:
        self._bits, self._sort = (a, b), sort
        self.significands, self._exponents = zip(self._unpack(a), self._unpack(b), strict=True)
        self.integer: Any = z3.BitVec("product", 2 * sort.sbits())

    def bounds(self) -> Any:
        """All that is assumed of the ``integer`` product."""
        a, b = (_resized(each, self.integer.size()) for each in self.significands)
        at_least_either = z3.And(z3.UGE(self.integer, a), z3.UGE(self.integer, b))
        return z3.If(z3.Or(a == 0, b == 0), self.integer == 0, at_least_either)

    def rounded(self) -> Any:
        sort, (a, b) = self._sort, (z3.fpBVToFP(bits, self._sort) for bits in self._bits)
        # It holds any product exactly, as a normal number.
        exact = z3.FPSort(sort.ebits() + 3, self.integer.size())
        bits: Any = z3.fpToIEEEBV(z3.fpUnsignedToFP(z3.RNE(), self.integer, exact))
        bias = (1 << sort.ebits() - 1) - 1
        scale = sum(_resized(e, bits.size()) - bias - (sort.sbits() - 1) for e in self._exponents)
        scaled = z3.fpBVToFP(bits + (scale << exact.sbits() - 1), exact)

        is_zero, is_infinite = (z3.Or(test(a), test(b)) for test in (z3.fpIsZero, z3.fpIsInf))
        finite = z3.If(is_zero, z3.fpPlusZero(sort), z3.fpFPToFP(z3.RNE(), scaled, sort))
        size = z3.If(is_infinite, z3.fpPlusInfinity(sort), finite)
        signed = z3.If(z3.fpIsNegative(a) == z3.fpIsNegative(b), size, z3.fpNeg(size))
        is_nan = z3.Or(z3.fpIsNaN(a), z3.fpIsNaN(b), z3.And(is_zero, is_infinite))
        return z3.If(is_nan, z3.fpNaN(sort), signed)

    def inside(self, design: Any) -> Any:
        """``design``, in which a multiplier of any other factors gives an arbitrary result."""
        replacements = []
        for term in _multiplications(design):
            width = max(term.size(), self.integer.size())
            factors = zip(term.children(), self.significands, strict=True)
            is_ours = z3.And(*(_resized(x, width) == _resized(y, width) for x, y in factors))
            known, other = _resized(self.integer, term.size()), z3.FreshConst(term.sort())
            replacements.append((term, z3.If(is_ours, known, other)))
        return z3.substitute(design, *replacements)

    def _unpack(self, bits: Any) -> tuple[Any, Any]:
        point = self._sort.sbits() - 1
        field, fraction = z3.Extract(bits.size() - 2, point, bits), z3.Extract(point - 1, 0, bits)
        hidden = z3.If(field == 0, z3.BitVecVal(0, 1), z3.BitVecVal(1, 1))
        return z3.Concat(hidden, fraction), z3.If(field == 0, 1, field)


def _resized(value: Any, width: int) -> Any:
    return z3.Extract(width - 1, 0, z3.ZeroExt(width, value))


def _multiplications(root: Any) -> Iterator[Any]:
    pending, seen = [root], set()
    while pending:
        if (term := pending.pop()).get_id() not in seen:
            seen.add(term.get_id())
            pending += term.children()
            if z3.is_app_of(term, z3.Z3_OP_BMUL):
                yield term


@dataclass(frozen=True, kw_only=True)
class FloatProof(PropertyProof):
    """There is a query for each type and each place in the word."""

    multiplies: bool
    dtypes: tuple[DType, ...] = (DType.BFLOAT16, DType.FLOAT16)

    @property
    def method(self) -> str:
        return "any state"

    def prove(self, folder: Path, *, timeout: int) -> Verdict:
        return self._search(self.design(), folder, timeout)

    def refute(self, bug: Bug, folder: Path, *, timeout: int) -> Verdict:
        return self._search(with_bug(self.design(), bug), folder, timeout)

    def cover(self, folder: Path, *, timeout: int) -> Verdict:
        machine = Machine(self, self.design(), folder, lemmas=False, cycles=_LAST + 1)
        points, behaviours = machine.covers(_LAST), dict(self._behaviours(machine))
        for place, behaviour in behaviours.items():
            if (answer := _solver(timeout, behaviour, *points.values()).check()) == z3.unknown:
                return TIMEOUT
            if answer == z3.unsat:
                return Verdict(False, f"unreached: {place}")
        return Verdict(bool(points), f"{len(points) * len(behaviours)} in {_LAST + 1} cycles")

    def _search(self, verilog: Verilog, folder: Path, timeout: int) -> Verdict:
        machine = Machine(self, verilog, folder, lemmas=False, cycles=_LAST + 1)
        [(name, claim)] = machine.assertions(_LAST).items()
        for place, behaviour in self._behaviours(machine):
            solver = _solver(timeout, behaviour, z3.Not(claim))
            if (answer := solver.check()) == z3.unknown:
                return TIMEOUT
            if answer == z3.sat:
                (folder / "trace.txt").write_text(_table(machine, solver.model()), encoding="utf-8")
                return Verdict(False, f"counterexample: {name} for {place}", (name,))
        return Verdict(True)

    def _behaviours(self, machine: Machine) -> Iterator[tuple[str, Any]]:
        """For each element: the machine runs, and ``truth`` is true of that element."""
        runs = z3.And(machine.runs(), *machine.wire("enable")[:_LAST])
        code, *words = (machine.wire(name)[0] for name in ("dtype", "a", "b"))
        checked, truth = (machine.wire(name)[_LAST] for name in ("checked", "truth"))
        for dtype in self.dtypes:
            facts, size = ml_dtypes.finfo(dtype.numpy), 8 * dtype.itemsize
            sort = z3.FPSort(facts.nexp, facts.nmant + 1)
            for low in range(0, WORD_BITS, size):
                a, b, bits = (z3.Extract(low + size - 1, low, word) for word in (*words, truth))
                if self.multiplies:
                    product = Product(a, b, sort)
                    design, right = (
                        z3.And(product.inside(runs), product.bounds()),
                        product.rounded(),
                    )
                else:
                    x, y = z3.fpBVToFP(a, sort), z3.fpBVToFP(b, sort)
                    addend = z3.If(machine.wire("subtract")[0], z3.fpNeg(y), y)
                    design, right = runs, z3.fpAdd(z3.RNE(), x, addend)
                is_true = z3.If(
                    z3.fpIsNaN(right),
                    bits == CANONICAL_NAN[dtype],
                    z3.fpBVToFP(bits, sort) == right,
                )
                given = code == dtype.value, checked == (1 << size) - 1 << low
                yield f"{dtype.name} at bit {low}", z3.And(design, is_true, *given)


def _solver(timeout: int, *facts: Any) -> z3.Solver:
    solver = z3.Then(*_TACTICS).solver()
    solver.set(timeout=1000 * timeout)
    solver.add(*facts)
    return solver


def _table(machine: Machine, run: Any) -> str:
    """The operands, and the result with what it should be."""
    cycles = {"dtype": 0, "a": 0, "b": 0, "o": _LAST, "truth": _LAST, "checked": _LAST}
    values = {name: run.eval(machine.wire(name)[cycle], True) for name, cycle in cycles.items()}
    return "".join(f"{name:9}{value.as_long():#018x}\n" for name, value in values.items())


PROOFS = [
    FloatProof(
        name=name,
        design=lambda block=block: convert(block()),
        properties="floats.sv",
        multiplies=block is Multiplier,
    )
    for name, block in (("float-add", FloatAdder), ("float-multiply", Multiplier))
]
