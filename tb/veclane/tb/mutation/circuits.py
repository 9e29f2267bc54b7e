"""Proving that a change leaves the very same circuit, so that it is no mutant at all.

That happens in logic that reaches no port, at an input that is a constant, and where one input
of a cell masks the change to another.
"""

import re
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.toolchain import cache, disk, process, tools
from veclane.toolchain.errors import ProcessError

from .mutants import SWITCH, SWITCH_BITS, with_free_switch

_GATES = "gates.aig"
# What goes to a RAM becomes an output, and what comes from one an input.
_TO_GATES = f"""
read_verilog {TOP}.v; hierarchy -top {TOP}; blackbox *veclane_ram*; expose -input w:{SWITCH}
proc; expose -evert t:*veclane_ram*; techmap; opt_clean -purge; setundef -zero; aigmap
check -assert; write_aiger -zinit -symbols {_GATES}
"""


def is_same_circuit(mutated: Path, number: int) -> bool:
    """Whether no output and no register's next value changes, for any inputs and any state."""
    yosys = tools.find("yosys")
    script = f"{_switched(0)}; {_switched(number)}; cec 0.aig {number}.aig"
    with disk.scratch() as folder:
        (folder / _GATES).symlink_to(_gates(mutated))
        answer = process.call(
            [yosys.path.with_name("yosys-abc"), "-q", script],
            failure="ABC could not compare the circuits",
            cwd=folder,
            env=yosys.environment(),
        )
    # ABC exits with 0 even after an error.
    if not (verdict := re.search(r"Networks are (equivalent|NOT EQUIVALENT|undecided)", answer)):
        raise ProcessError(f"ABC gave no verdict on mutant {number}:\n{process.tail(answer)}")
    return verdict[1] == "equivalent"


def _switched(number: int) -> str:
    bits = "; ".join(f"cof {SWITCH}[{bit}] {number >> bit & 1}" for bit in range(SWITCH_BITS))
    return f"read {_GATES}; logic; {bits}; strash; write {number}.aig"


def _gates(mutated: Path) -> Path:
    yosys, text = tools.find("yosys"), with_free_switch(mutated.read_text(encoding="utf-8"))

    def build(entry: Path) -> None:
        (entry / f"{TOP}.v").write_text(text, encoding="utf-8")
        tools.run_yosys(_TO_GATES, entry, failure="Yosys could not map the mutants to gates")

    return cache.cached("mutant-gates", cache.digest(yosys, text, _TO_GATES), build) / _GATES
