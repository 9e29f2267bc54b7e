"""Tracing a flat netlist back to the Amaranth design.

The design is flattened before it is optimized, as it would be for a real build. A cell then belongs
to the block that computes the signal which it drives. Where mapping left no such signal, it belongs
to the nearest block that it feeds.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from veclane.hdl.symbols import RAM

from .report import Area

Json = dict[str, Any]
Scope = tuple[str, ...]

#: The row of the cells that the top module has beside its blocks.
TOP_LEVEL = "(top level)"
_LEVELS = 2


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
        self.cell_types: Json = mapped["modules"]
        self._module: Json = mapped["modules"][top]
        cells = self._module["cells"].items()
        self.cells: Json = {name: cell for name, cell in cells if cell["type"] != "$scopeinfo"}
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

    def port(self, name: str) -> int:
        """The net of a one-bit port."""
        return self._module["ports"][name]["bits"][0]

    def areas(
        self, resources: Iterable[str], area_of: Callable[[Json], Area]
    ) -> tuple[Area, dict[str, Area]]:
        """The sum over all cells, and over those of each block, in two levels of blocks."""
        areas: dict[str, Area] = defaultdict(lambda: dict.fromkeys(resources, 0))
        for name, cell in self.cells.items():
            scope = self._owners.get(name, ())[:_LEVELS]
            blocks = [".".join(scope[: n + 1]) for n in range(len(scope))] or [TOP_LEVEL]
            for (resource, amount), block in product(area_of(cell).items(), ["", *blocks]):
                areas[block][resource] = round(areas[block][resource] + amount, 6)
        return areas[""], {block: areas[block] for block in sorted(areas) if block}

    def named(self) -> Json:
        """The netlist with one name on each net: the design's own, where it has one."""
        names = {
            source.name: {"hide_name": 0, "bits": [bit]}
            for bit, source in self._signals.items()
            if source.name
        }
        return {"modules": {self._top: self._module | {"netnames": names}}}

    def describe(self, packed: str) -> str:
        """A flip-flop by its signal, a RAM by its instance, and others by block and type."""
        # Where nextpnr splits a cell, it adds a suffix to the name.
        name = packed if packed in self.cells else packed.rpartition("$")[0]
        if (cell := self.cells.get(name)) is None:
            return packed
        if cell["type"] == RAM:
            return f"{name} (RAM)"
        outputs = list(nets(cell, "output"))
        for bit in outputs if "Q" in cell["connections"] or len(outputs) == 1 else ():
            if (source := self._sources.get(bit)) and source.name:
                return source.name
        return f"{'.'.join(self._owners.get(name, ())) or TOP_LEVEL} ({cell['type']})"

    def _trace(self, scope: Scope, module: Json, modules: Json) -> None:
        """Note each bit that this instance computes itself, under its best name there."""
        computed = {
            bit
            for cell in module["cells"].values()
            if cell["type"] not in modules
            for bit in nets(cell, "output")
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
            for bit in nets(cell, "output"):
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
            for bit in nets(self.cells[consumer], "input"):
                if (driver := drivers.get(bit)) is not None and driver not in owners:
                    owners[driver] = owners[consumer]
                    queue.append(driver)
        return owners


def _instances(modules: Json, name: str, scope: Scope) -> Iterator[tuple[Scope, Json]]:
    yield scope, modules[name]
    for instance, cell in modules[name]["cells"].items():
        if cell["type"] in modules:
            yield from _instances(modules, cell["type"], (*scope, instance))


def nets(cell: Json, direction: str) -> Iterator[int]:
    """The nets on a cell's inputs or outputs. Constants are strings, and are left out."""
    for port, bits in cell["connections"].items():
        if cell.get("port_directions", {}).get(port) == direction:
            yield from (bit for bit in bits if isinstance(bit, int))


def ram_shape(ram: Json) -> tuple[int, int, int]:
    """The rows of a ``veclane_ram``, the bits of a row, and the bits for each write enable."""
    stated = {name: int(bits, 2) for name, bits in ram["parameters"].items()}
    return 1 << stated["ADDR_BITS"], stated["WIDTH"], stated["GRAIN"]


def _is_named(wire: str) -> bool:
    return not re.fullmatch(r"\\?\$.*|_\d+_", wire)
