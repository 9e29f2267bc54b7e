"""Open each preset's waves in GTKWave, and check that it finds every signal of the saved view.

It needs Debian's packages gtkwave, xvfb and xauth.
"""

import argparse
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from veclane.isa.config import PRESETS
from veclane.kernel import Kernel
from veclane.sim import run
from veclane.sim.simulator import SIMULATORS
from veclane.toolchain import process
from veclane.toolchain.disk import scratch
from veclane.toolchain.errors import ToolError
from veclane.toolchain.reporting import reported, run_main
from veclane.waves import gtkwave

#: GTKWave drops a signal that it cannot find. So it is asked to save the view that it has loaded.
_SCRIPT = """
gtkwave::/File/Write_Save_File_As shown.gtkw
gtkwave::/File/Quit
"""
#: A row of a save file that names a signal, after its label.
_SIGNAL = re.compile(r"^\+\{.*\} (\S+)$", re.MULTILINE)


@reported()
def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.viewers", description=__doc__)
    parser.add_argument("--preset", choices=PRESETS, action="append", help="by default, all")
    parser.add_argument("--backend", choices=SIMULATORS, action="append", help="by default, both")
    options, lost = parser.parse_args(arguments), 0
    for preset in options.preset or PRESETS:
        for backend in options.backend or SIMULATORS:
            with scratch() as folder:
                dump = folder / "run.fst"
                run(_kernel(), backend=backend, config=PRESETS[preset], waves=dump)
                saved, missing = signals_in_gtkwave(dump.with_suffix(gtkwave.SUFFIX))
            found = f"GTKWave finds {len(saved) - len(missing)} of {len(saved)} signals"
            print(f"{preset}, from {backend}: {found}", *missing, sep="\n  missing: ", flush=True)
            lost += len(missing) if saved else 1
    return int(lost > 0)


def signals_in_gtkwave(view: Path) -> tuple[list[str], list[str]]:
    """The signals of a save file, and those of them that GTKWave does not show."""
    for program in ("gtkwave", "xvfb-run"):
        if not shutil.which(program):
            raise ToolError(f"{program} is not on PATH: apt-get install gtkwave xvfb xauth")
    with scratch() as folder:
        (folder / "save.tcl").write_text(_SCRIPT, encoding="utf-8")
        command = ["xvfb-run", "--auto-servernum", "gtkwave", "--script=save.tcl", view.absolute()]
        process.call(command, failure=f"GTKWave could not open {view}", cwd=folder)
        shown = _SIGNAL.findall((folder / "shown.gtkw").read_text(encoding="utf-8"))
    saved = _SIGNAL.findall(view.read_text(encoding="utf-8"))
    return saved, [signal for signal in saved if signal not in shown]


def _kernel() -> Kernel:
    """A command for each unit."""
    k = Kernel(strict=False)
    table = k.gm(np.arange(16, dtype=np.int32))
    tile = k.load(table)
    k.store(table, k.select(tile, 0, tile))
    return k


if __name__ == "__main__":
    run_main(main)
