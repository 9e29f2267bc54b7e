"""Generated Verilog, as a proof sees it: its ports, and each wire by its path."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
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
    return verilog.modules[_below_top(path)]


def left_out(verilog: Verilog, kept: Sequence[str]) -> list[str]:
    """The instances that neither match one of the patterns ``kept``, nor hold one that does."""
    paths = [f"{INSTANCE}.{path}".rstrip(".") for path in verilog.modules]
    matches = []
    for pattern in kept:
        if not (found := [path for path in paths if fnmatchcase(path, pattern)]):
            raise ValueError(f"the design has no instance {pattern}")
        matches += found
    return [path for path in paths if not any(f"{m}.".startswith(f"{path}.") for m in matches)]


def outermost(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if path.rpartition(".")[0] not in paths]


def without(verilog: Verilog, paths: Sequence[str]) -> str:
    """The text, less the modules of those instances, and with the RAM renamed."""
    text = verilog.text.replace(f"module {RAM}", f"module {_REAL_RAM}")
    for path in paths:
        text = text.replace(module_at(verilog, path).text, "")
    return text


def with_bug(verilog: Verilog, bug: Bug) -> Verilog:
    """A changed copy. Any white space in the old text matches any other."""
    path, old, new = bug.change
    module = module_at(verilog, path)
    pattern = r"\s+".join(map(re.escape, old.split()))
    changed, count = re.subn(pattern, lambda _: new, module.text)
    if count != 1:
        raise ValueError(f"{old!r} must occur once in {path}, not {count} times")
    modules = verilog.modules | {_below_top(path): replace(module, text=changed)}
    return Verilog(verilog.text.replace(module.text, changed), modules)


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


def require_unambiguous(verilog: Verilog, path: str) -> None:
    """A module's port may share its name with a port of one of its instances."""
    if not any(path.startswith(f"{INSTANCE}.{ram.instance}.") for ram in verilog.rams):
        verilog.find(_below_top(path))


def _below_top(path: str) -> str:
    return path.removeprefix(INSTANCE).removeprefix(".")
