"""The Verilog module that counts the hits of every bin."""

import re

from veclane.hdl.symbols import TOP
from veclane.isa.config import Config
from veclane.sim.design import Watcher, verilog_file

from .points import POINTS
from .signals import Signals

NEEDS_PROBES = False
LOG = "functional"


def watcher(config: Config) -> Watcher:
    """Samples the cover points at each clock edge, and writes their hits at the end."""
    signals = Signals(verilog_file(config).read_text())
    lines = ["module veclane_cover;", "// verilator coverage_off", "integer file;"]
    for n, condition in enumerate(POINTS.values()):
        hit = re.sub(r"\w+(\.\w+)+", lambda name: signals.find(name[0]).expression, condition)
        lines += [f"integer hits{n} = 0;", f"always @(posedge {TOP}.clk) if ({hit}) hits{n}++;"]
    lines += ["final begin", f'file = $fopen("{LOG}.log", "w");']
    lines += [f'$fdisplay(file, "%0d", hits{n});' for n in range(len(POINTS))]
    return Watcher("veclane_cover", "\n".join([*lines, "$fclose(file);", "end", "endmodule", ""]))
