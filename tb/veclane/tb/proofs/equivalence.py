"""The Verilog that `veclane.hdl.backend` writes is the circuit that Amaranth's own back end gives.

Yosys maps both to gates, and ABC proves that, from their initial values, the same inputs give the
same outputs in every cycle. The reset is an input like any other. What goes to a RAM counts as an
output, and what comes from one as an input, so it holds for any contents of the RAMs.

A bit that Yosys reads as undefined is 0 in one circuit and 1 in the other, so none can matter.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from amaranth.back import rtlil  # pyright: ignore[reportAttributeAccessIssue] (no stub)

from veclane.hdl.generate import ram
from veclane.hdl.hierarchy import Verilog
from veclane.hdl.lane import Lane
from veclane.hdl.symbols import NO_PROBES, RAM, TOP
from veclane.isa.config import Config
from veclane.sim.design import hierarchy
from veclane.toolchain import process, tools

from .design import with_bug
from .proof import TIMEOUT, Bug, Proof, Verdict

#: The one property.
SAME = "same_outputs"
_DIFFERENT = Verdict(False, f"counterexample: {SAME}", (SAME,))
_BOTH = "reference.aig written.aig"

# `wreduce` narrows Amaranth's operators as the back end does, so both get the same adder trees.
_TO_GATES = f"""
hierarchy -top {TOP}; blackbox *{RAM}*; proc -norom; flatten; expose -evert t:*{RAM}*
opt_expr -keepdc; opt_clean -purge; wreduce -keepdc; techmap; opt_clean; setundef -{{undefined}}
aigmap; write_aiger -zinit -symbols {{name}}.aig
"""


@dataclass(frozen=True, kw_only=True)
class EquivalenceProof(Proof):
    reference: Callable[[], str]
    """Amaranth's RTLIL of the design."""

    @property
    def method(self) -> str:
        return "equivalence"

    def prove(self, folder: Path, *, timeout: int) -> Verdict:
        return self._compare(self.design(), folder, timeout)

    def cover(self, folder: Path, *, timeout: int) -> Verdict:
        return Verdict(True, "assumes nothing")

    def refute(self, bug: Bug, folder: Path, *, timeout: int) -> Verdict:
        return self._compare(with_bug(self.design(), bug), folder, timeout)

    def _compare(self, written: Verilog, folder: Path, timeout: int) -> Verdict:
        sources = {"written.v": written.text, "ram.v": ram(), "reference.il": self.reference()}
        for name, text in sources.items():
            (folder / name).write_text(text, encoding="utf-8")
        for name, undefined, reading in (
            ("written", "one", f"read_verilog -D{NO_PROBES} written.v"),
            ("reference", "zero", "read_verilog ram.v; read_rtlil reference.il"),
        ):
            script = reading + _TO_GATES.format(name=name, undefined=undefined)
            tools.run_yosys(script, folder, failure=f"Yosys could not map the {name} circuit")
        _unnumber_ports(folder / "reference.aig")

        # `dsec` may search for minutes for a difference that random inputs show at once.
        if "was asserted" in _abc(f"miter {_BOTH}; sim3 -F 64 -W 4 -R 1", folder):
            return _DIFFERENT
        return _read_log(_abc(f"dsec -r -m -T {timeout} {_BOTH}", folder))


def _abc(script: str, folder: Path) -> str:
    yosys = tools.find("yosys")
    log = process.call(
        [yosys.path.with_name("yosys-abc"), "-q", script],
        failure="ABC could not compare the circuits",
        cwd=folder,
        env=yosys.environment(),
    )
    (folder / "logfile.txt").write_text(log, encoding="utf-8")
    return log


def _unnumber_ports(gates: Path) -> None:
    """ABC pairs ports by name. Amaranth numbers an instance that has a signal's name, as `a$7`."""
    ports = re.compile(rb"^[io]\d+ \S+$", re.MULTILINE)
    gates.write_bytes(ports.sub(lambda port: re.sub(rb"\$\d+", b"", port[0]), gates.read_bytes()))


def _read_log(log: str) -> Verdict:
    """ABC exits with 0 whatever it finds."""
    found = re.search(r"Networks are (equivalent|not equivalent|undecided)", log, re.IGNORECASE)
    match found and found[1].lower():
        case "equivalent":
            return Verdict(True)
        case "not equivalent":
            return _DIFFERENT
        case "undecided":
            return TIMEOUT
    return Verdict(False, f"ABC failed:\n{process.tail(log)}")


_TINY = Config.preset("tiny")

PROOFS = [
    EquivalenceProof(
        name="verilog-tiny",
        design=partial(hierarchy, _TINY),
        reference=cache(lambda: rtlil.convert(Lane(_TINY), name=TOP, emit_src=False)),
    )
]
