"""The mapped netlist as one Verilog file that simulates, with the behaviour of its cells."""

import json
import re
from collections import defaultdict
from importlib.resources import files
from itertools import takewhile
from pathlib import Path

from veclane.hdl import generate
from veclane.hdl.symbols import TOP
from veclane.toolchain import tools

from .flow import RTL
from .library import LIBRARY
from .netlist import Json

NETLIST = "netlist.v"
#: Standard cells' own `NETLIST` has no models, so that a chip's flow can take it. This one has.
SIMULATION = "simulation.v"
_MODELS = "hard_blocks.v"
#: The pins and the parameters that each model has. Yosys ties the others to their idle values.
_HARD_BLOCKS = {
    "DP16KD": [
        "WEA",
        *(name + port for name in ("CLK", "CE", "AD", "DI", "DO", "DATA_WIDTH_") for port in "AB"),
    ],
    "MULT18X18D": ["A", "B", "SIGNEDA", "SIGNEDB", "P"],
}
# Each cell becomes the logic of Yosys's own model of it. Nothing is optimized across cells.
_SCRIPT = f"""
read_verilog -noblackbox -nowb -defer -overwrite +/ecp5/cells_sim.v
read_verilog -lib -sv {_MODELS}
read_json cells.json
hierarchy -check -top {TOP}
proc; flatten; opt_expr -mux_bool; splitnets; opt_dff; opt_clean -purge
rename -hide w:* i:* o:* %u %d
write_verilog -noattr -simple-lhs gates.v
"""
# Each cell becomes the function that the library gives it. No flip-flop has an initial value.
_CELLS_SCRIPT = f"""
read_json mapped.json
read_liberty -overwrite -ignore_miss_func -ignore_miss_dir -ignore_miss_data_latch {LIBRARY}
hierarchy -top {TOP}
flatten; opt_expr -keepdc; splitnets; opt_clean -purge
rename -hide w:* i:* o:* %u %d
write_verilog -noattr -simple-lhs gates.v
"""


def write_netlist(work: Path) -> None:
    """Add `NETLIST` to a folder that `veclane.synth.flow.synthesize` has filled."""
    module = json.loads((work / "mapped.json").read_bytes())["modules"][TOP]
    cells = {
        f"cell_{number}": _with_buses(cell) if cell["type"] in _HARD_BLOCKS else cell
        for number, cell in enumerate(module["cells"].values())
        if cell["type"] != "$scopeinfo"
    }
    models = files("veclane.synth").joinpath(_MODELS).read_text(encoding="utf-8")
    design = {"modules": {TOP: {"ports": module["ports"], "cells": cells}}}
    (work / "cells.json").write_text(json.dumps(design), "utf-8")
    (work / _MODELS).write_text(models, "utf-8")
    _write(_SCRIPT, models, work / NETLIST)


def write_simulation(work: Path) -> None:
    """Add `SIMULATION` to a folder that `veclane.synth.liberty.map_to_cells` has filled."""
    _write(_CELLS_SCRIPT, generate.ram(), work / SIMULATION)


def _write(script: str, models: str, target: Path) -> None:
    tools.run_yosys(script, target.parent, failure="could not write the netlist")
    rtl, gates = (target.with_name(name).read_text("utf-8") for name in (RTL, "gates.v"))
    # The opening comment states the configuration.
    header = "".join(takewhile(lambda line: line.startswith("//"), rtl.splitlines(keepends=True)))
    target.write_text(f"{header}\n{models}\n{gates}", "utf-8")


def _with_buses(cell: Json) -> Json:
    kept, buses = _HARD_BLOCKS[cell["type"]], defaultdict(dict)
    for pin, [net] in ((pin, nets) for pin, nets in cell["connections"].items() if nets):
        name = re.sub(r"\d+$", "", pin)
        buses[name][int(pin[len(name) :] or 0)] = net
    return {
        "type": f"veclane_{cell['type'].lower()}",
        "parameters": {name: value for name, value in cell["parameters"].items() if name in kept},
        "connections": {
            name: [nets[n] for n in range(len(nets))]
            for name, nets in buses.items()
            if name in kept
        },
    }
