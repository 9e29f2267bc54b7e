"""Area and frequency in the standard cells of a Liberty file, with the RAMs counted apart."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from veclane.hdl.symbols import RAM, TOP
from veclane.io.text import errors_in

from . import sta
from .flow import Progress, SynthesisError, map_with_yosys
from .library import FlipFlop, copy_library, read_flip_flop
from .netlist import Json, Netlist, nets, ram_shape
from .report import Area, Report

#: The logic's area is in the library's own unit, and includes the flip-flops.
LABELS = {"logic_area": "logic area", "cells": "cells", "ram_bits": "RAM bits"}
#: The bits of an SRAM that fit the area of a flip-flop. A register file has one.
SRAM_DENSITY = 10
#: Needs a flip-flop and gates, so it shows in a second whether a library will do.
_PROBE = f"""module {TOP}(input clk, a, b, output reg y, output z);
    always @(posedge clk) y <= a ^ b;
    assign z = ~a;
endmodule"""

#: The script that ``cells.ys`` gives ABC. It balances the logic for depth, and maps it for delay.
ABC_SCRIPT = "cells.abc"
_MAP = "&get -n; &st; &sopb; &st; &dch; &nf; &put"
#: ABC buffers a flip-flop's output only if it is told what drives it. An inverter stands in.
ABC_DRIVER = "cells.constr"
#: These need the cells' delays. No net drives more than ten gates.
_SIZE = f"read_constr {ABC_DRIVER}; buffer -p -N 10; topo; upsize; dnsize"


def install_library(library: Path, work: Path) -> FlipFlop | None:
    """Copy it into ``work``, and try it out. Returns its flip-flop's timing, if it has any.

    It may be compressed, and has at most 2^30 characters.
    """
    with errors_in(library):
        copy_library(library, work)
        try:
            probe = _map(_PROBE, _MAP, work, lambda *_: None)
        except SynthesisError as error:
            cause = str(error).rpartition("ERROR: ")[2].rstrip(".")
            raise ValueError(
                f"Yosys cannot map to this library ({cause}). "
                "It needs a D flip-flop, a buffer, an inverter and two-input gates"
            ) from None
        _measure(probe)  # Each cell must have an area.
        inverter = next(c for c in probe.cells.values() if probe.port("z") in nets(c, "output"))
        (work / ABC_DRIVER).write_text(f"set_driving_cell {inverter['type']}\n", "utf-8")
        [cell] = (c for c in probe.cells.values() if probe.port("clk") in nets(c, "input"))
        return read_flip_flop(work, cell["type"], _area_of(probe, cell))


def map_to_cells(
    verilog: str, flip_flop: FlipFlop | None, work: Path, progress: Progress = lambda *_: None
) -> Report:
    """`install_library` must have prepared ``work``, which gets the netlists and the logs."""
    netlist = _map(verilog, f"{_MAP}; {_SIZE}" if flip_flop else _MAP, work, progress)
    report = _measure(netlist)
    if flip_flop is None:
        return replace(report, obstacle="the library has no timing, so there is no frequency")
    return replace(report, timing=sta.analyse(netlist, flip_flop, work, progress))


def ram_area(report: Report, flip_flop: FlipFlop) -> float:
    """An estimate for the macros, so that a comparison of lanes does not get their RAMs free."""
    return flip_flop.area * sum(
        shape["rows"]
        * shape["width"]
        * shape["count"]
        / (SRAM_DENSITY if shape["rows"] > sta.REGISTER_FILE_ROWS else 1)
        for shape in report.ram_shapes
    )


def _map(verilog: str, abc_script: str, work: Path, progress: Progress) -> Netlist:
    (work / ABC_SCRIPT).write_text(f"{abc_script}\n", "utf-8")
    return map_with_yosys(verilog, ("cells.ys",), work, progress)


def _measure(netlist: Netlist) -> Report:
    def area(cell: Json) -> Area:
        if cell["type"] == RAM:
            rows, width, _ = ram_shape(cell)
            return {"ram_bits": rows * width}
        return {"logic_area": _area_of(netlist, cell), "cells": 1}

    rams = Counter(ram_shape(cell) for cell in netlist.cells.values() if cell["type"] == RAM)
    shapes = [
        {"rows": rows, "width": width, "grain": grain, "count": count}
        for (rows, width, grain), count in rams.items()
    ]
    shapes.sort(key=lambda shape: -shape["rows"] * shape["width"])
    return Report(*netlist.areas(LABELS, area), ram_shapes=shapes)


def _area_of(netlist: Netlist, cell: Json) -> float:
    stated = netlist.cell_types.get(cell["type"], {}).get("attributes", {})
    if "area" not in stated:
        raise ValueError(f"Yosys finds no area for the cell {cell['type']}")
    return float(stated["area"])
