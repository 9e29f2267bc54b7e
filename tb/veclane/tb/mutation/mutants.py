"""Having Yosys draw the mutants, and build one design in which plusargs switch any of them on."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from veclane.hdl.hierarchy import Verilog
from veclane.hdl.symbols import NO_PROBES, RAM, TOP
from veclane.toolchain import cache, disk, tools

#: Followed by its number, it names a mutant's switch.
SWITCH = "mutant_"
#: In a draw's folder: the design to simulate, and the same in RTLIL, whose switches are inputs.
VERILOG, RTLIL = f"{TOP}.v", f"{TOP}.il"
_COMMANDS = "mutants.ys"

# Flattening drops the logic that drives nothing. The RAM is the user's to replace, and stays whole.
_DRAW = f"""
read_verilog -D{NO_PROBES} {VERILOG}; blackbox {RAM}; hierarchy -top {TOP}
proc; flatten; opt -purge; wreduce; opt -purge
mutate -list {{count}} -seed {{seed}} -o drawn.ys; write_rtlil flat.il
"""
# A register whose output is mutated loses its initial value, and Icarus would start it as X.
# The buffer's RAMs go back to where the benches' back door looks for them.
_BUILD = f"""
read_rtlil flat.il; script {_COMMANDS}; write_rtlil {RTLIL}
delete -input w:{SWITCH}*; setundef -init -zero; submod -name buffer c:buffer.ram_*
write_verilog -noattr -simple-lhs {VERILOG}
"""
_REWRITES = {
    r"\) \\buffer\.(ram_\d+) ": r") \1",
    rf"wire ({SWITCH}\d+);": r'reg \1; initial \1 = $test$plusargs("\1=on") != 0;',
}


@dataclass(frozen=True)
class Mutant:
    """One bit of one cell's port is inverted, stuck, or inverted when another bit is 0 or 1."""

    number: int
    block: str
    change: str
    source: str
    """The line of Verilog that the cell came from."""


def plusargs(numbers: Iterable[int]) -> tuple[str, ...]:
    """Those that switch these mutants on."""
    return tuple(f"+{SWITCH}{number}=on" for number in numbers)


def draw_mutants(verilog: Verilog, count: int, seed: int) -> tuple[Path, list[Mutant]]:
    """The folder with the design, and its mutants. They are numbered from 1."""
    yosys, text = tools.find("yosys"), verilog.text

    def build(entry: Path) -> None:
        with disk.scratch() as folder:
            (folder / VERILOG).write_text(text, encoding="utf-8")
            draw = _DRAW.format(count=count + count // 4 + 5, seed=seed)
            tools.run_yosys(draw, folder, failure="Yosys could not draw the mutants")
            drawn = (folder / "drawn.ys").read_text(encoding="utf-8").splitlines()
            kept = [line for line in drawn if _options(line)["port"].lower() != "clk"][:count]
            commands = (f"{line} -ctrl {SWITCH}{n} 1 1\n" for n, line in enumerate(kept, 1))
            (folder / _COMMANDS).write_text("".join(commands), encoding="utf-8")
            tools.run_yosys(_BUILD, folder, failure="Yosys could not build the mutants")
            for name in _COMMANDS, RTLIL:
                (entry / name).write_bytes((folder / name).read_bytes())
            mutated = (folder / VERILOG).read_text(encoding="utf-8")
        for pattern, replacement in _REWRITES.items():
            mutated = re.sub(pattern, replacement, mutated)
        ram = files("veclane.hdl").joinpath(f"lib/{RAM}.v").read_text(encoding="utf-8")
        (entry / VERILOG).write_text(ram + mutated, encoding="utf-8")

    key = cache.digest(yosys, text, count, seed, _DRAW, _BUILD, _REWRITES)
    entry = cache.cached("mutants", key, build)
    return entry, _parse((entry / _COMMANDS).read_text(encoding="utf-8"), verilog)


def _options(command: str) -> dict[str, str]:
    return dict(re.findall(r" -(\w+) (\S+)", command))


def _parse(script: str, verilog: Verilog) -> list[Mutant]:
    lines = verilog.text.splitlines()
    paths = {module.name: path for path, module in verilog.modules.items()}
    starts = [number for number, line in enumerate(lines, 1) if line.startswith("module ")]
    mutants = []
    for number, command in enumerate(script.splitlines(), 1):
        options = _options(command)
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
        mutants.append(Mutant(number, block, change, f"{line}: {lines[line - 1].strip()}"))
    return mutants
