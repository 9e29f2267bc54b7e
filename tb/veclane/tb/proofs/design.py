"""Generated Verilog, as a proof sees it: its ports, and each wire by its path."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

from amaranth.lib.wiring import Component

from veclane.hdl.generate import convert
from veclane.hdl.symbols import TOP

from .proof import Bug

#: The name of the design's instance, with which every path starts.
INSTANCE = "dut"
#: ``properties/ram.sv`` takes the RAM's place, and holds the real one under this name.
_REAL_RAM = "shipped_ram"

_MODULE = re.compile(rf"^module \\?{TOP}(\.\S+)? .*?^endmodule", re.M | re.S)
_WIRE = re.compile(r"\b(?:(input|output) )?(?:wire|reg) (?:\[(\d+):0\] )?\\?([^\s,;]+)")
_RAM = re.compile(r"veclane_ram #\(\.WIDTH\((\d+)\).*?\.ADDR_BITS\((\d+)\)\) (\w+)")


class Port(NamedTuple):
    direction: str
    width: int
    name: str


def part(component: Component) -> str:
    """A part of the lane, written as the whole lane is."""
    ram = files("veclane.hdl").joinpath("lib/veclane_ram.v").read_text(encoding="utf-8")
    return f"{ram}\n{convert(component, TOP)}"


def with_ram_renamed(verilog: str) -> str:
    return verilog.replace("module veclane_ram", f"module {_REAL_RAM}")


def with_bug(verilog: str, bug: Bug) -> str:
    """A changed copy. Any white space in the old text matches any other."""
    path, old, new = bug.change
    module = dict(_modules(verilog))[path]
    pattern = r"\s+".join(map(re.escape, old.split()))
    changed, count = re.subn(pattern, lambda _: new, module)
    if count != 1:
        raise ValueError(f"{old!r} must occur once in {path}, not {count} times")
    return verilog.replace(module, changed)


def ports(verilog: str) -> list[Port]:
    top = dict(_modules(verilog))[INSTANCE]
    found = _WIRE.findall(top)
    return [
        Port(direction, int(high or 0) + 1, name) for direction, high, name in found if direction
    ]


def widths(verilog: str) -> dict[str, int]:
    """The width of each wire, and of each row of a RAM, by its path."""
    found = {}
    for path, module in _modules(verilog):
        for _, high, name in _WIRE.findall(module):
            found[f"{path}.{name}"] = int(high or 0) + 1
        for width, address_bits, name in _RAM.findall(module):
            found[f"{path}.{name}.rd_data"] = int(width)
            for row in range(1 << int(address_bits)):
                found[f"{path}.{name}.rows.mem[{row}]"] = int(width)
    return found


def _modules(verilog: str) -> Iterator[tuple[str, str]]:
    """Each instance has a module of its own, which is named after its path."""
    for match in _MODULE.finditer(verilog):
        yield INSTANCE + (match[1] or ""), match[0]
