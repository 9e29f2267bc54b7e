"""Area in the standard cells of a Liberty file, with the RAMs counted apart."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from veclane.hdl.symbols import RAM, TOP
from veclane.io.atomic import atomic_write
from veclane.io.text import as_text, errors_in, open_bytes

from .flow import Progress, SynthesisError, map_with_yosys
from .netlist import Json

_MAX_CHARACTERS = 1 << 30
_CHUNK = 1 << 20
#: Needs a flip-flop and gates, so it shows in a second whether a library will do.
_PROBE = f"module {TOP}(input clk, a, b, output reg y); always @(posedge clk) y <= a ^ b; endmodule"


@dataclass(frozen=True)
class CellArea:
    logic_area: float = 0
    """In the library's own unit, flip-flops included."""
    cells: int = 0
    ram_bits: int = 0

    def __add__(self, other: "CellArea") -> "CellArea":
        area = round(self.logic_area + other.logic_area, 6)
        return CellArea(area, self.cells + other.cells, self.ram_bits + other.ram_bits)


@dataclass(frozen=True)
class RamShape:
    """The macro that some of the RAMs need."""

    rows: int
    width: int
    grain: int
    """Bits for each write enable."""


@dataclass(frozen=True)
class CellReport:
    total: CellArea
    blocks: dict[str, CellArea]
    """By dotted name. A block includes those inside it, and the outermost add up to ``total``."""
    rams: dict[RamShape, int]
    """How many there are of each, the largest first."""


def install_library(library: Path, work: Path) -> None:
    """Copy it into ``work``, so that no script holds a user's path, and try it out.

    It may be compressed, and has at most 2^30 characters.
    """
    with errors_in(library):
        _copy_text(library, work / "cells.lib")
        try:
            map_to_cells(_PROBE, work)
        except SynthesisError as error:
            cause = str(error).rpartition("ERROR: ")[2].rstrip(".")
            raise ValueError(
                f"Yosys cannot map to this library ({cause}). "
                "It needs a D flip-flop, a buffer, an inverter and two-input gates"
            ) from None


def map_to_cells(verilog: str, work: Path, progress: Progress = lambda *_: None) -> CellReport:
    """`install_library` must have prepared ``work``, which gets the netlists and the log."""
    netlist = map_with_yosys(verilog, ("cells.ys",), work, progress)

    def area(cell: Json) -> CellArea:
        if cell["type"] == RAM:
            shape = _shape(cell)
            return CellArea(ram_bits=shape.rows * shape.width)
        if (stated := netlist.attributes(cell["type"]).get("area")) is None:
            raise ValueError(f"Yosys finds no area for the cell {cell['type']}")
        return CellArea(float(stated), 1)

    blocks: dict[str, CellArea] = {}
    for block, cell in netlist.cells_by_block():
        blocks[block] = blocks.get(block, CellArea()) + area(cell)
    total = sum((blocks[name] for name in blocks if "." not in name), CellArea())
    rams = Counter(_shape(cell) for cell in netlist.cells.values() if cell["type"] == RAM)
    largest_first = sorted(rams.items(), key=lambda item: -item[0].rows * item[0].width)
    return CellReport(total, blocks, dict(largest_first))


def _shape(ram: Json) -> RamShape:
    stated = {name: int(bits, 2) for name, bits in ram["parameters"].items()}
    return RamShape(1 << stated["ADDR_BITS"], stated["WIDTH"], stated["GRAIN"])


def _copy_text(source: Path, target: Path) -> None:
    """Decompressed, and in the encoding and the line endings that Yosys reads."""
    with open_bytes(source) as file, atomic_write(target) as copy:
        text = as_text(file)
        chunk, size = text.read(_CHUNK), 0
        if not re.search(r"\blibrary\s*\(", chunk):
            raise ValueError("this is not a Liberty file: it does not open a library (NAME)")
        while chunk:
            if (size := size + len(chunk)) > _MAX_CHARACTERS:
                raise ValueError(f"a library may have at most {_MAX_CHARACTERS:,} characters")
            copy.write(chunk.encode())
            chunk = text.read(_CHUNK)
