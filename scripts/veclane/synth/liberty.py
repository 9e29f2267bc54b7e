"""Area in the standard cells of a Liberty file, with the RAMs counted apart."""

import re
from collections import Counter
from pathlib import Path

from veclane.hdl.symbols import RAM, TOP
from veclane.io.atomic import atomic_write
from veclane.io.text import as_text, errors_in, open_bytes

from .flow import Progress, SynthesisError, map_with_yosys
from .netlist import Json
from .report import Area, Report

#: The logic's area is in the library's own unit, and includes the flip-flops.
LABELS = {"logic_area": "logic area", "cells": "cells", "ram_bits": "RAM bits"}
_MAX_CHARACTERS = 1 << 30
_CHUNK = 1 << 20
#: Needs a flip-flop and gates, so it shows in a second whether a library will do.
_PROBE = f"module {TOP}(input clk, a, b, output reg y); always @(posedge clk) y <= a ^ b; endmodule"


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


def map_to_cells(verilog: str, work: Path, progress: Progress = lambda *_: None) -> Report:
    """`install_library` must have prepared ``work``, which gets the netlists and the log."""
    netlist = map_with_yosys(verilog, ("cells.ys",), work, progress)

    def area(cell: Json) -> Area:
        if cell["type"] == RAM:
            rows, width, _ = _shape(cell)
            return {"ram_bits": rows * width}
        stated = netlist.cell_types.get(cell["type"], {}).get("attributes", {})
        if "area" not in stated:
            raise ValueError(f"Yosys finds no area for the cell {cell['type']}")
        return {"logic_area": float(stated["area"]), "cells": 1}

    rams = Counter(_shape(cell) for cell in netlist.cells.values() if cell["type"] == RAM)
    shapes = [
        {"rows": rows, "width": width, "grain": grain, "count": count}
        for (rows, width, grain), count in rams.items()
    ]
    shapes.sort(key=lambda shape: -shape["rows"] * shape["width"])
    return Report(*netlist.areas(LABELS, area), ram_shapes=shapes)


def _shape(ram: Json) -> tuple[int, int, int]:
    """Its rows, the bits of a row, and the bits for each write enable."""
    stated = {name: int(bits, 2) for name, bits in ram["parameters"].items()}
    return 1 << stated["ADDR_BITS"], stated["WIDTH"], stated["GRAIN"]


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
