"""The compare unit agrees with z3's theories of floating point and of bit vectors.

z3 proves it by 1-induction, for units of 8 and 32 bytes. For every type and mode, all operands and
every element of a word, the bit that the unit gathers equals z3's answer. That is ``fp.lt``,
``fp.eq`` and so on for the float types, with their NaNs, zeros, infinities and subnormals, and
signed or unsigned order for the integers. An element outside the tensor gives 0. Stalls are
arbitrary. The cover task reaches a true result for each type.

The steps before and after may have any other type and mode. It ends at a step's packed bits:
placing them in the result word, and the mask register, are left to simulation.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ml_dtypes
import z3

from veclane.hdl import jobs
from veclane.hdl.generate import convert
from veclane.hdl.hierarchy import Verilog
from veclane.hdl.vector import plan
from veclane.hdl.vector.compare import Compare
from veclane.isa.command import CmpMode
from veclane.isa.config import Config
from veclane.isa.types import DType, Family

from .design import with_bug
from .machine import Machine
from .proof import TIMEOUT, Bug, PropertyProof, Verdict

#: A reset, a step's arrival, and the four stages up to its packed bits.
_CYCLES = 6
_TACTICS = ("simplify", "fpa2bv", "simplify", "bit-blast", "propagate-values", "solve-eqs", "sat")

#: Each mode, for unsigned integers, signed integers and floats.
_RELATIONS = {
    CmpMode.LT: (z3.ULT, operator.lt, z3.fpLT),
    CmpMode.GT: (z3.UGT, operator.gt, z3.fpGT),
    CmpMode.EQ: (operator.eq, operator.eq, z3.fpEQ),
    CmpMode.LE: (z3.ULE, operator.le, z3.fpLEQ),
    CmpMode.GE: (z3.UGE, operator.ge, z3.fpGEQ),
    CmpMode.NE: (operator.ne, operator.ne, z3.fpNEQ),
}


def relation(dtype: DType, mode: CmpMode, a: Any, b: Any) -> Any:
    """``a MODE b``, for the bits of two elements."""
    unsigned, signed, floating = _RELATIONS[mode]
    if dtype is DType.BOOL:
        return unsigned(
            *(z3.If(side == 0, z3.BitVecVal(0, 1), z3.BitVecVal(1, 1)) for side in (a, b))
        )
    if dtype.is_integer:
        return (signed if dtype.family is Family.SIGNED else unsigned)(a, b)
    facts = ml_dtypes.finfo(dtype.numpy)
    sort = z3.FPSort(facts.nexp, facts.nmant + 1)
    return floating(z3.fpBVToFP(a, sort), z3.fpBVToFP(b, sort))


@dataclass(frozen=True, kw_only=True)
class ComparatorProof(PropertyProof):
    """Induction over one cycle, with a query for each type. The mode is any of the six."""

    dtypes: tuple[DType, ...] = tuple(DType)

    @property
    def method(self) -> str:
        return "1-induction"

    def prove(self, folder: Path, *, timeout: int) -> Verdict:
        machine = Machine(self, self.design(), folder, lemmas=True, cycles=2)
        before, after = machine.assertions(0), machine.assertions(1)
        # The first cycle asserts nothing, so this step includes the one that follows the start.
        verdict = self._search(machine, z3.And(*before.values()), after, folder, timeout)
        if not verdict.broken:
            return verdict
        real = self._from_reset(self.design(), folder, timeout)
        return real if real.broken else Verdict(False, f"not inductive: {verdict.broken[0]}")

    def cover(self, folder: Path, *, timeout: int) -> Verdict:
        machine = Machine(self, self.design(), folder, lemmas=False, cycles=_CYCLES)
        points = machine.covers(_CYCLES - 1)
        goal = z3.And(machine.starts(), *points.values())
        for dtype, behaviour in self._behaviours(machine):
            if (answer := _solver(timeout, behaviour, goal).check()) == z3.unknown:
                return TIMEOUT
            if answer == z3.unsat:
                return Verdict(False, f"unreached: {dtype.name}")
        return Verdict(bool(points), f"{len(points) * len(self.dtypes)} in {_CYCLES} cycles")

    def refute(self, bug: Bug, folder: Path, *, timeout: int) -> Verdict:
        return self._from_reset(with_bug(self.design(), bug), folder, timeout)

    def _from_reset(self, verilog: Verilog, folder: Path, timeout: int) -> Verdict:
        machine = Machine(self, verilog, folder, lemmas=False, cycles=_CYCLES)
        claims = machine.assertions(_CYCLES - 1)
        return self._search(machine, machine.starts(), claims, folder, timeout)

    def _search(
        self, machine: Machine, given: Any, claims: dict[str, Any], folder: Path, timeout: int
    ) -> Verdict:
        """Look for a run that breaks one of ``claims``, and write it down."""
        for dtype, behaviour in self._behaviours(machine):
            solver = _solver(timeout, behaviour, given, z3.Not(z3.And(*claims.values())))
            if (answer := solver.check()) == z3.unknown:
                return TIMEOUT
            if answer == z3.sat:
                run: Any = solver.model()
                (folder / "trace.txt").write_text(_table(machine, run), encoding="utf-8")
                broken = tuple(n for n, claim in claims.items() if not run.eval(claim, True))
                return Verdict(
                    False, f"counterexample: {', '.join(broken)} for {dtype.name}", broken
                )
        return Verdict(True)

    def _behaviours(self, machine: Machine) -> Iterator[tuple[DType, Any]]:
        """For each type: the machine runs, and ``truth`` is true in every cycle."""
        runs = machine.runs()
        code, mode = machine.wire("dtype")[0], machine.wire("mode")[0]
        words = list(zip(*map(machine.wire, ("a", "b", "truth")), strict=True))
        for dtype in self.dtypes:
            facts = [runs, code == dtype.value, z3.Or(*(mode == m.value for m in CmpMode))]
            bits = 8 * dtype.itemsize
            for a, b, truth in words:
                for n in range(a.size() // bits):
                    pair = [z3.Extract((n + 1) * bits - 1, n * bits, word) for word in (a, b)]
                    cases = (z3.And(mode == m.value, relation(dtype, m, *pair)) for m in CmpMode)
                    facts.append((z3.Extract(n, n, truth) == 1) == z3.Or(*cases))
                if (used := a.size() // bits) < truth.size():
                    facts.append(z3.LShR(truth, used) == 0)
            yield dtype, z3.And(*facts)


def _solver(timeout: int, *facts: Any) -> z3.Solver:
    solver = z3.Then(*_TACTICS).solver()
    solver.set(timeout=1000 * timeout)
    solver.add(*facts)
    return solver


def _table(machine: Machine, run: z3.ModelRef) -> str:
    """A row for each wire, and a column for each cycle."""
    rows = []
    for name in ("dtype", "mode", "valid", "a", "b", "truth", "gathered", "bits"):
        values: list[Any] = [run.eval(term, True) for term in machine.wire(name)]
        rows.append(f"{name:9}" + " ".join(f"{value.as_long():#x}" for value in values) + "\n")
    return "".join(rows)


def _proof(preset: str) -> ComparatorProof:
    config = Config.preset(preset)
    layouts = SimpleNamespace(
        job=jobs.vector_job(config), plan=plan.plan_layout(config), step=plan.step_layout(config)
    )
    return ComparatorProof(
        name=f"compare-{preset}",
        design=lambda: convert(Compare(config)),
        properties="compare.sv",
        settings={"width": config.width, "layouts": layouts},
    )


PROOFS = [_proof("tiny"), _proof("default")]
