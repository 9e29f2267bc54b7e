"""Tracing a flat netlist back to the Amaranth design.

The design is flattened before it is optimized, as it would be for a real build. A cell then belongs
to the block that computes the signal which it drives. Where mapping left no such signal, it belongs
to the nearest block that it feeds.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .report import Area

Json = dict[str, Any]
Scope = tuple[str, ...]

#: The row of the cells that the top module has beside its blocks.
TOP_LEVEL = "(top level)"
_LEVELS = 2
_CELL_AREA = {
    "LUT4": Area(luts=1),
    "CCU2C": Area(luts=2),
    # Four LUTs hold the bits, and the write port takes the place of two more.
    "TRELLIS_DPR16X4": Area(luts=6),
    "TRELLIS_FF": Area(flip_flops=1),
    "DP16KD": Area(rams=1),
    "PDPW16KD": Area(rams=1),
    "MULT18X18D": Area(multipliers=1),
}


@dataclass(frozen=True)
class _Source:
    """Where the design computes one bit."""

    scope: Scope
    name: str | None
    """With its scope. None for a value in the middle of an expression."""


class Netlist:
    """A mapped netlist, beside the hierarchical design that it came from. Both are Yosys JSON."""

    def __init__(self, design: Json, mapped: Json, top: str) -> None:
        self._top = top
        self._modules: Json = mapped["modules"]
        self._module: Json = self._modules[top]
        self.cells: Json = self._module["cells"]
        self._scopes: set[Scope] = set()
        self._signals: dict[int, _Source] = {}
        self._registers: dict[int, _Source] = {}
        for scope, module in _instances(design["modules"], top, ()):
            self._scopes.add(scope)
            self._trace(scope, module, design["modules"])
        # Logic that was optimized away, such as a choice between two copies of one register,
        # leaves its name on that register's net too.
        self._sources = self._signals | self._registers
        self._owners = self._find_owners()

    def blocks(self) -> dict[str, Area]:
        """The area of each block, in two levels."""
        areas: dict[str, Area] = defaultdict(Area)
        for block, cell in self.cells_by_block():
            if cell["type"] in _CELL_AREA:
                areas[block] += _CELL_AREA[cell["type"]]
        return dict(areas)

    def cells_by_block(self) -> Iterator[tuple[str, Json]]:
        """Each cell with its outermost block, and again with its block inside that."""
        for name in sorted(self.cells, key=lambda name: self._owners.get(name, ())[:_LEVELS]):
            if (cell := self.cells[name])["type"] != "$scopeinfo":
                scope = self._owners.get(name, ())[:_LEVELS]
                for block in [".".join(scope[: n + 1]) for n in range(len(scope))] or [TOP_LEVEL]:
                    yield block, cell

    def attributes(self, cell_type: str) -> Json:
        """What its library says of a type of cell."""
        return self._modules.get(cell_type, {}).get("attributes", {})

    def named(self) -> Json:
        """The netlist with one name on each net: the design's own, where it has one."""
        names = {
            source.name: {"hide_name": 0, "bits": [bit]}
            for bit, source in self._signals.items()
            if source.name
        }
        return {"modules": {self._top: self._module | {"netnames": names}}}

    def describe(self, packed: str) -> str:
        """One of nextpnr's cells: a flip-flop by its signal, any other by its block and type."""
        # Where nextpnr splits a cell, it adds a suffix to the name.
        name = packed if packed in self.cells else packed.rpartition("$")[0]
        if (cell := self.cells.get(name)) is None:
            return packed
        for bit in cell["connections"].get("Q", ()):
            if (source := self._sources.get(bit)) and source.name:
                return source.name
        return f"{'.'.join(self._owners.get(name, ())) or TOP_LEVEL} ({cell['type']})"

    def _trace(self, scope: Scope, module: Json, modules: Json) -> None:
        """Note each bit that this instance computes itself, under its best name there."""
        computed = {
            bit
            for cell in module["cells"].values()
            if cell["type"] not in modules
            for bit in _bits(cell, "output")
        }
        stored = {
            bit for cell in module["cells"].values() for bit in cell["connections"].get("Q", ())
        }
        # Later names win: a signal over an intermediate, and a field over its whole struct.
        wires = {wire: net["bits"] for wire, net in module["netnames"].items()}
        for wire in sorted(wires, key=lambda wire: (_is_named(wire), -len(wires[wire]))):
            flat_name = ".".join((*scope, wire.removeprefix("\\"))) if scope else wire
            if (flat := self._module["netnames"].get(flat_name)) is None:
                continue
            for n, (before, bit) in enumerate(zip(wires[wire], flat["bits"], strict=False)):
                if before in computed and isinstance(bit, int):
                    name = flat_name if len(wires[wire]) == 1 else f"{flat_name}[{n}]"
                    self._signals[bit] = _Source(scope, name if _is_named(wire) else None)
                    if before in stored:
                        self._registers[bit] = self._signals[bit]

    def _find_owners(self) -> dict[str, Scope]:
        owners: dict[str, Scope] = {}
        drivers: dict[int, str] = {}
        for name, cell in self.cells.items():
            for bit in _bits(cell, "output"):
                drivers[bit] = name
                if bit in self._sources:
                    owners[name] = self._sources[bit].scope
            # A RAM keeps the name of its memory, which says where it is even if its data has none.
            parts = tuple(name.split("."))
            for length in range(1, len(parts)):
                if parts[:length] in self._scopes:
                    owners[name] = parts[:length]
        queue = deque(owners)
        while queue:
            consumer = queue.popleft()
            for bit in _bits(self.cells[consumer], "input"):
                if (driver := drivers.get(bit)) is not None and driver not in owners:
                    owners[driver] = owners[consumer]
                    queue.append(driver)
        return owners


def _instances(modules: Json, name: str, scope: Scope) -> Iterator[tuple[Scope, Json]]:
    yield scope, modules[name]
    for instance, cell in modules[name]["cells"].items():
        if cell["type"] in modules:
            yield from _instances(modules, cell["type"], (*scope, instance))


def _bits(cell: Json, direction: str) -> Iterator[int]:
    """The nets on a cell's inputs or outputs. Constants are strings, and are left out."""
    for port, bits in cell["connections"].items():
        if cell.get("port_directions", {}).get(port) == direction:
            yield from (bit for bit in bits if isinstance(bit, int))


def _is_named(wire: str) -> bool:
    return not re.fullmatch(r"\\?\$.*|_\d+_", wire)
