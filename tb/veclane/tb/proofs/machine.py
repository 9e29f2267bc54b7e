"""A wrapped design as a state machine in z3, by way of Yosys's SMT-LIB writer."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import z3

from veclane.hdl.hierarchy import Verilog
from veclane.toolchain import tools

from . import wrapper
from .proof import PropertyProof

_TO_SMT = ["async2sync", "formalff -clk2ff", "opt -fast -keepdc", "dffunmap"]


class Machine:
    """Terms about ``cycles`` successive cycles. Cycle 0 is any state, unless `starts` holds."""

    def __init__(
        self, proof: PropertyProof, verilog: Verilog, folder: Path, *, lemmas: bool, cycles: int
    ) -> None:
        wrapper.write_sources(proof, verilog, folder)
        script = wrapper.script(proof, verilog, lemmas=lemmas)
        script += [*_TO_SMT, "write_smt2 -stbv -wires model.smt2"]
        tools.run_yosys("; ".join(script), folder, failure=f"Yosys could not read {proof.name}")
        self.cycles = range(cycles)
        self._model = (folder / "model.smt2").read_text(encoding="utf-8")
        self._model += "".join(
            f"(declare-const cycle{n} |{wrapper.WRAPPER}_s|)\n" for n in self.cycles
        )

    def starts(self) -> Any:
        return self._terms([("i", "cycle0")])[0]

    def runs(self) -> Any:
        """Each cycle leads to the next, and the assumptions hold in all."""
        steps = [("t", f"cycle{n - 1} cycle{n}") for n in self.cycles[1:]]
        return z3.And(*self._terms([*steps, *(("u", f"cycle{n}") for n in self.cycles)]))

    def wire(self, name: str) -> list[Any]:
        """Its value in each cycle."""
        return self._terms([(f"n {name}", f"cycle{n}") for n in self.cycles])

    def assertions(self, cycle: int) -> dict[str, Any]:
        return self._properties("assert", "a", cycle)

    def covers(self, cycle: int) -> dict[str, Any]:
        return self._properties("cover", "c", cycle)

    def _properties(self, kind: str, letter: str, cycle: int) -> dict[str, Any]:
        found = re.findall(rf"^; yosys-smt2-{kind} (\d+) (\S+)", self._model, re.M)
        terms = self._terms([(f"{letter} {number}", f"cycle{cycle}") for number, _ in found])
        return {name: term for (_, name), term in zip(found, terms, strict=True)}

    def _terms(self, calls: Sequence[tuple[str, str]]) -> list[Any]:
        """z3 parses only assertions, so each term is taken from one."""
        terms = (f"(|{wrapper.WRAPPER}_{function}| {states})" for function, states in calls)
        text = self._model + "".join(f"(assert (= {term} {term}))" for term in terms)
        parsed: Any = z3.parse_smt2_string(text)
        return [equation.arg(0) for equation in parsed]
