"""Having Yosys draw the mutants, and build one design in which a plusarg switches one on."""

import json
import re
import tomllib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

from veclane.hdl.hierarchy import Verilog
from veclane.hdl.symbols import NO_PROBES, TOP
from veclane.toolchain import cache, disk, tools

SWITCH, SWITCH_BITS = "mutant", 16
# Flattening drops the logic that drives nothing. The RAM is the user's to replace, and stays whole.
_READ = f"""
read_verilog -D{NO_PROBES} {TOP}.v
blackbox veclane_ram
hierarchy -top {TOP}
proc; flatten; opt -purge; wreduce; opt -purge
"""
_LIST = f"mutate -list {{count}} -seed {{seed}} -ctrl {SWITCH} {SWITCH_BITS} 1 -o drawn.ys"
_LIST += "; write_json design.json"
_WRITE = f"script kept.ys; delete -input w:{SWITCH}; write_verilog -noattr -simple-lhs mutants.v"
_FREE = f"wire [{SWITCH_BITS - 1}:0] {SWITCH};"
_SWITCHED = (
    f"reg [{SWITCH_BITS - 1}:0] {SWITCH};\n"
    f'  initial if (!$value$plusargs("{SWITCH}=%d", {SWITCH})) {SWITCH} = 0;'
)


@dataclass(frozen=True)
class Mutant:
    """One bit of one cell's port is inverted, stuck, or inverted when another bit is 0 or 1."""

    number: int
    block: str
    change: str
    source: str
    """The line of Verilog that the cell came from."""


def explanation(mutant: Mutant) -> str | None:
    """Why the lane behaves the same at its ports, if that is known."""
    known = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text(encoding="utf-8"))
    for survivor in known["survivor"]:
        is_same = (survivor["block"], survivor["change"]) == (mutant.block, mutant.change)
        if is_same and survivor["line"] in mutant.source:
            return " ".join(survivor["why"].split())
    return None


def with_free_switch(mutated: str) -> str:
    """The design of `draw_mutants`, with nothing driving the switch."""
    return mutated.replace(_SWITCHED, _FREE)


def draw_mutants(verilog: Verilog, count: int, seed: int) -> tuple[Path, list[Mutant]]:
    """The design, which is flat and has no back door, and its mutants."""
    yosys, text = tools.find("yosys"), verilog.text

    def build(entry: Path) -> None:
        with disk.scratch() as folder:
            (folder / f"{TOP}.v").write_text(text, encoding="utf-8")
            draw = _LIST.format(count=count + count // 4 + 5, seed=seed)
            tools.run_yosys(_READ + draw, folder, failure="Yosys could not draw the mutants")
            drawn = (folder / "drawn.ys").read_text().splitlines(keepends=True)
            top = json.loads((folder / "design.json").read_bytes())["modules"][TOP]
            kept = "".join(islice(_in_live_logic(drawn, top), count))
            (folder / "kept.ys").write_text(kept)
            tools.run_yosys(_READ + _WRITE, folder, failure="Yosys could not build the mutants")
            mutated = (folder / "mutants.v").read_text(encoding="utf-8")
        mutated = mutated.replace(_FREE, _SWITCHED)
        ram = files("veclane.hdl").joinpath("lib/veclane_ram.v").read_text(encoding="utf-8")
        (entry / f"{TOP}.v").write_text(ram + mutated, encoding="utf-8")
        (entry / "kept.ys").write_text(kept)

    key = cache.digest(yosys, text, count, seed, _READ, _LIST, _WRITE, _SWITCHED)
    entry = cache.cached("mutants", key, build)
    return entry / f"{TOP}.v", _parse((entry / "kept.ys").read_text(), verilog)


def _options(command: str) -> dict[str, str]:
    return dict(re.findall(r"-(\w+) (\S+)", command))


def _in_live_logic(commands: list[str], top: Any) -> Iterator[str]:
    """Leave out the clock, and each output bit that nothing reads, which no chip would have."""
    read = {bit for port in top["ports"].values() for bit in port["bits"]}
    for cell in top["cells"].values():
        inputs = [port for port, way in cell["port_directions"].items() if way == "input"]
        read.update(bit for port in inputs for bit in cell["connections"][port])
    for command in commands:
        options = _options(command)
        bit = top["cells"][options["cell"]]["connections"][options["port"]][int(options["portbit"])]
        if bit in read and [bit] != top["ports"]["clk"]["bits"]:
            yield command


def _parse(script: str, verilog: Verilog) -> list[Mutant]:
    lines = verilog.text.splitlines()
    paths = {module.name: path for path, module in verilog.modules.items()}
    starts = [number for number, line in enumerate(lines, 1) if line.startswith("module ")]
    mutants = []
    for command in script.splitlines():
        options = _options(command)
        [number] = re.findall(rf"-ctrl {SWITCH} \d+ (\d+)", command)
        # The cell's own place comes first in its name, and the places of its wire follow.
        line = int(next(iter(re.findall(rf"{TOP}\.v:(\d+)", command)), starts[1]))
        module = lines[starts[bisect_right(starts, line) - 1] - 1].split()[1]
        kind = ["ram", *re.findall(r"\$(?:proc)?(ff|[a-z_]+(?=\$))", options["cell"])][-1]
        kind = kind.replace("auto", "logic")
        change = f"{options['mode']} on {kind}.{options['port']}[{options['portbit']}]"
        if "ctrlbit" in options:
            change += f" by bit {options['ctrlbit']}"
        if "wire" in options:
            change += f", {options['wire']}[{options['wirebit']}]"
        block = paths.get(module) or module
        mutants.append(Mutant(int(number), block, change, f"{line}: {lines[line - 1].strip()}"))
    return mutants
