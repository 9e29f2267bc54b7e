"""``report.html``. The page carries its data, and report.js draws it."""

from dataclasses import asdict, replace
from pathlib import Path

from jinja2.utils import htmlsafe_json_dumps

from veclane.io.templates import render
from veclane.isa.registers import CYCLE_CLASSES
from veclane.synth.report import DEVICE

from .pareto import name_case, rank, rows_by_case
from .results import Results
from .summary import Summary
from .table import flatten

#: What a RAM counts for, where a plot has one axis for area: about the device's LUTs for each.
LUTS_A_RAM = 400
_PAGE = Path(__file__).parent / "page/report.html.j2"


def html(results: Results, budget: dict[str, int]) -> str:
    summary = Summary(results, budget)
    views = [
        (name_case(case), rank(replace(results, rows=rows), [case]))
        for case, rows in rows_by_case(results).items()
    ]
    if len(views) != 1:
        views.insert(0, (f"Geometric mean of all {len(views)}", summary.standings))
    columns, rows = flatten(results)
    data = {
        "synth": results.synth,
        "swept": results.swept,
        "budget": budget,
        "lutsARam": LUTS_A_RAM,
        "classes": list(CYCLE_CLASSES.items()),
        "designs": [asdict(design) for design in results.designs],
        "memories": results.memories,
        "views": [
            {"name": name, "standings": [list(map(vars, each)) for each in standings]}
            for name, standings in views
        ],
        "columns": columns,
        "rows": rows,
    }
    script = htmlsafe_json_dumps(data, separators=(",", ":"))
    return render(_PAGE, summary=summary, data=script, device=DEVICE, luts_a_ram=LUTS_A_RAM)
