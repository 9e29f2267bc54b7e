"""The rows of a sweep as a flat table, and ``results.csv``."""

import csv
import io
import re

from veclane.isa.registers import COUNTERS

from .results import Results, Row

Cell = str | int | float | None

#: A spreadsheet takes a cell that starts so for a formula.
_FORMULA = re.compile(r"\s*[=+\-@]")


def flatten(results: Results) -> tuple[list[str], list[list[Cell]]]:
    """The columns' names, and each row's cells. A figure that was not measured is None."""
    rates = ["elements", "cycles", "elements_per_cycle", "limit"]
    counters = next((row.counters for row in results.rows if row.counters), COUNTERS)
    columns = [*results.designs[0].config, *results.memories[0], "workload", "op", "status"]
    columns += [*rates, *(name for name in counters if name not in rates)]
    columns += [*results.resources, "fits", "fmax_mhz", "reason", "generate"]
    rows = (_cells(results, row) for row in results.rows)
    return columns, [[cells.get(name) for name in columns] for cells in rows]


def as_csv(results: Results) -> bytes:
    columns, rows = flatten(results)
    text = io.StringIO()
    csv.writer(text).writerows([columns, *([_inert(cell) for cell in row] for row in rows)])
    return text.getvalue().encode(errors="backslashreplace")


def _cells(results: Results, row: Row) -> dict[str, Cell]:
    design = results.designs[row.design]
    cells: dict[str, Cell] = {**design.config, **results.memories[row.memory]}
    cells |= {"workload": row.workload, "op": row.op, "status": row.status}
    cells |= {"reason": " ".join(row.reason.split()), "generate": design.generate}
    if row.counters:
        cells |= {"elements": row.elements, **row.counters, **design.area}
        cells |= {"elements_per_cycle": round(row.rate, 6), "limit": round(row.limit, 6)}
        cells |= {"fits": design.fits, "fmax_mhz": design.fmax_mhz}
    return cells


def _inert(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
