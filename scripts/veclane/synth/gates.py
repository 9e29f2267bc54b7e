"""The mapped netlist as one Verilog file that simulates, with the behaviour of its cells."""

import json
import re
from collections import defaultdict
from importlib.resources import files
from itertools import takewhile
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.toolchain import disk, process, tools

from .flow import RTL
from .netlist import Json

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


def simulation_netlist(work: Path) -> str:
    """``work`` is a folder that `veclane.synth.flow.synthesize` has filled."""
    module = json.loads((work / "mapped.json").read_bytes())["modules"][TOP]
    cells = {
        f"cell_{number}": _with_buses(cell) if cell["type"] in _HARD_BLOCKS else cell
        for number, cell in enumerate(module["cells"].values())
        if cell["type"] != "$scopeinfo"
    }
    models = files("veclane.synth").joinpath(_MODELS).read_text(encoding="utf-8")
    yosys = tools.find("yosys")
    with disk.scratch() as folder:
        design = {"modules": {TOP: {"ports": module["ports"], "cells": cells}}}
        for name, text in {"cells.json": json.dumps(design), _MODELS: models}.items():
            (folder / name).write_text(text, encoding="utf-8")
        command = [yosys.path, "-q", "-p", _SCRIPT.strip().replace("\n", "; ")]
        process.call(
            command, failure="could not write the netlist", cwd=folder, env=yosys.environment()
        )
        gates = (folder / "gates.v").read_text(encoding="utf-8")
    # The opening comment states the configuration.
    with (work / RTL).open(encoding="utf-8") as source:
        header = "".join(takewhile(lambda line: line.startswith("//"), source))
    return f"{header}\n{models}\n{gates}"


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
