"""Generated Verilog, as a proof sees it: its ports, and each wire by its path."""

import re
from dataclasses import replace
from typing import NamedTuple

from veclane.hdl.hierarchy import Module, Verilog
from veclane.hdl.symbols import RAM

from .proof import Bug

#: The name of the design's instance, with which every path starts.
INSTANCE = "dut"
#: ``properties/ram.sv`` takes the RAM's place, and holds the real one under this name.
_REAL_RAM = "shipped_ram"


class Port(NamedTuple):
    direction: str
    width: int
    name: str


def module_at(verilog: Verilog, path: str) -> Module:
    return verilog.modules[path.removeprefix(INSTANCE).removeprefix(".")]


def with_ram_renamed(verilog: Verilog) -> str:
    return verilog.text.replace(f"module {RAM}", f"module {_REAL_RAM}")


def with_bug(verilog: Verilog, bug: Bug) -> Verilog:
    """A changed copy. Any white space in the old text matches any other."""
    path, old, new = bug.change
    module = module_at(verilog, path).text
    pattern = r"\s+".join(map(re.escape, old.split()))
    changed, count = re.subn(pattern, lambda _: new, module)
    if count != 1:
        raise ValueError(f"{old!r} must occur once in {path}, not {count} times")
    return replace(verilog, text=verilog.text.replace(module, changed))


def ports(verilog: Verilog) -> list[Port]:
    signals = module_at(verilog, INSTANCE).signals
    return [Port(s.direction, s.width, name) for name, s in signals.items() if s.direction]


def widths(verilog: Verilog) -> dict[str, int]:
    """The width of each wire, and of each row of a RAM, by its path."""
    found = {
        ".".join(filter(None, (INSTANCE, path, name))): signal.width
        for path, module in verilog.modules.items()
        for name, signal in module.signals.items()
    }
    for ram in verilog.rams:
        rows = (f"rows.mem[{row}]" for row in range(1 << ram.address_bits))
        found |= {f"{INSTANCE}.{ram.instance}.{name}": ram.width for name in ("rd_data", *rows)}
    return found
