"""Proofs that SymbiYosys decides."""

import os
import re
import subprocess
import sysconfig
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from veclane.hdl.hierarchy import Verilog
from veclane.toolchain import process, tools
from veclane.toolchain.errors import ToolError
from veclane.toolchain.reporting import extra_advice

from . import design, wrapper
from .proof import TIMEOUT, Bug, PropertyProof, Verdict

_SMT = "smtbmc yices"
_PDR = "abc scleanup; pdr"
_BMC = "abc bmc3"
#: ``scorr -o`` is 1-induction on all assertions together. It has a query for each, which is many
#: times quicker than one for all. ``pdr`` then gives the verdict: it passes at once if none is
#: left, and otherwise gives up, which in some versions of ABC is an error.
_STEP = "abc scorr -o -C 10000000; addflop; pdr -F 2"
#: The variable through which sby is told of each of Yosys's programs.
_PROGRAMS = {
    "YOSYS": "yosys",
    "ABC": "yosys-abc",
    "SMTBMC": "yosys-smtbmc",
    "WITNESS": "yosys-witness",
}


@dataclass(frozen=True, kw_only=True)
class SbyProof(PropertyProof):
    """Proved by induction over ``induction`` cycles, or else by PDR, which finds its own lemmas.

    Covers and bugs are searched for without the lemmas, so only a stated property can catch a bug.
    """

    induction: int | None = None
    search: int
    """Cycles within which each cover point, and the effect of each bug, must be found."""

    @property
    def method(self) -> str:
        return f"{self.induction}-induction" if self.induction else "PDR"

    def prove(self, folder: Path, *, timeout: int) -> Verdict:
        run = partial(self._run, self.design(), timeout=timeout)
        engine = {None: _PDR, 1: _STEP}.get(self.induction, _SMT)
        verdict = run(folder, "prove", engine)
        if verdict.passed or verdict.broken or verdict == TIMEOUT:
            return verdict
        # Either the design is wrong, or a lemma no longer describes it.
        real = run(folder / "search", "bmc", _BMC)
        if real.broken:
            return real
        return verdict if engine == _SMT else run(folder / "step", "prove", _SMT)

    def cover(self, folder: Path, *, timeout: int) -> Verdict:
        return self._run(self.design(), folder, "cover", _SMT, timeout=timeout)

    def refute(self, bug: Bug, folder: Path, *, timeout: int) -> Verdict:
        wrong = design.with_bug(self.design(), bug)
        return self._run(wrong, folder, "bmc", _SMT, timeout=timeout, only=bug.breaks)

    def _run(
        self,
        verilog: Verilog,
        folder: Path,
        mode: str,
        engine: str,
        *,
        timeout: int,
        only: str = "",
    ) -> Verdict:
        """With ``only``, no other property is checked."""
        folder.mkdir(exist_ok=True)
        proving = mode == "prove"
        depth = (self.induction or 1) if proving else self.search
        script = wrapper.script(self, verilog, lemmas=proving)
        if only:
            script.append(f"chformal -assert -remove * c:{only} %d")
        sections = {
            "options": [f"mode {mode}", f"depth {depth}", f"timeout {timeout}"],
            "engines": [engine],
            "script": [*script, "opt -fast -purge"],
            "files": wrapper.write_sources(self, verilog, folder),
        }
        text = "\n".join(
            f"[{name}]\n" + "\n".join(lines) + "\n" for name, lines in sections.items()
        )
        (folder / "task.sby").write_text(text, encoding="utf-8")
        return _read_log(_call_sby(folder), needs_covers=mode == "cover")


def _call_sby(folder: Path) -> str:
    yosys, scripts = tools.find("yosys"), Path(sysconfig.get_path("scripts"))
    for program in ("yowasp-sby", "yices-smt2"):
        if not (scripts / program).exists():
            raise ToolError(f"{program} is not in {scripts}: {extra_advice('prove')}")
    settings = yosys.environment()
    settings["PATH"] = os.pathsep.join([str(scripts), settings["PATH"]])
    settings |= {name: str(yosys.path.with_name(program)) for name, program in _PROGRAMS.items()}

    command = [scripts / "yowasp-sby", "task.sby"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with process.spawn(command, cwd=folder, env=settings, text=True, **streams) as child:
        try:
            return child.communicate()[0]
        finally:
            # Its solvers are in process groups of their own, which only it can end.
            child.terminate()
            child.wait()


def _read_log(log: str, *, needs_covers: bool) -> Verdict:
    done = re.search(r"DONE \((\w+),", log)
    status = done[1] if done else "ERROR"
    if status == "PASS":
        steps = [int(step) for step in re.findall(r"Reached cover statement in step (\d+)", log)]
        if needs_covers and not steps:
            return Verdict(False, "there is no cover point")
        return Verdict(True, f"{len(steps)} in {max(steps) + 1} cycles" if steps else "")
    if status == "TIMEOUT":
        return TIMEOUT
    if missed := re.findall(r"Unreached cover statement at \w+: (\S+)", log):
        return Verdict(False, f"unreached: {', '.join(missed)}")
    if broken := tuple(dict.fromkeys(re.findall(r"Assert failed in \w+: (\S+)", log))):
        if status == "FAIL":
            return Verdict(False, f"counterexample: {', '.join(broken)}", broken)
        return Verdict(False, f"not inductive: {', '.join(broken)}")
    return Verdict(False, f"sby failed:\n{process.tail(log)}")
