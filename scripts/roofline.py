"""Draw a roofline plot from the JSON of two runs of ``veclane bench``.

    scripts/run bench traces/ random --backend verilator --json > lane.json
    scripts/run bench traces/ random --backend verilator --json \\
        --set lanes=1 --set cache_lines=0 > baseline.json
    scripts/run scripts/roofline.py lane.json baseline.json -o roofline.svg
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from veclane.io.atomic import atomic_write, require_apart
from veclane.io.command_line import describe
from veclane.io.text import errors_in
from veclane.isa.config import Config
from veclane.toolchain.reporting import reported, run_main
from veclane.workloads.workload import ALL_OPS

Report = dict[str, Any]

#: Text stays text, and the same figures give the same file.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "veclane", "text.parse_math": False}
_BLUE, _GREY = "#1f5fa8", "#8a8a8a"


def draw(lane: Report, baseline: Report) -> Figure:
    ops = [op for op in ALL_OPS if _points(lane, op)]
    figure = Figure(figsize=(5.5 * len(ops), 4.6), layout="constrained")
    figure.subplots(1, len(ops), sharey=True)
    for op, axes in zip(ops, figure.axes, strict=True):
        _panel(axes, op, lane, baseline)
    figure.axes[0].set_ylabel("elements a cycle")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _panel(axes: Axes, op: str, lane: Report, baseline: Report) -> None:
    points, lanes = _points(lane, op), lane["config"]["lanes"]
    right = 3 * max(lanes, *(x for x, _ in points.values()))
    axes.plot([0.5, lanes, right], [0.5, lanes, lanes], "k", lw=1, label="roof: bus, then lanes")
    for report, marker, colour in ((lane, "o", _BLUE), (baseline, "x", _GREY)):
        spots = np.reshape(list(_points(report, op).values()), (-1, 2))
        label = describe(Config.stored(report["config"]))
        axes.plot(*spots.T, marker, color=colour, label=label)

    # Names crowd under the roof, so they stand in a row above it, each with a line to its point.
    for place, (name, point) in enumerate(sorted(points.items(), key=lambda item: item[1])):
        axes.annotate(
            name,
            point,
            ((place + 0.7) / (len(points) + 1), 0.76),
            textcoords="axes fraction",
            rotation=50,
            fontsize=8,
            arrowprops={"arrowstyle": "-", "color": _BLUE, "alpha": 0.35, "relpos": (0, 0)},
        )

    axes.set(xscale="log", yscale="log", xlim=(0.7, right), ylim=(0.7, 3 * lanes))
    axes.set(title=op.capitalize(), xlabel="elements for each distinct bus word")
    axes.set_yticks([1 << n for n in range(lanes.bit_length())])
    axes.yaxis.set_minor_locator(NullLocator())
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.spines[["top", "right"]].set_visible(False)


def _points(report: Report, op: str) -> dict[str, tuple[float, float]]:
    return {
        row["workload"]: (row["elements"] / row["bus_words"], row["elements_per_cycle"])
        for row in report["results"]
        if row["suite"] == op and row["bus_words"]
    }


def _read(path: Path) -> Report:
    with errors_in(path):
        report = json.loads(path.read_bytes())
        if not (isinstance(report, dict) and report.get("geometric_mean")):
            raise ValueError("this is not the JSON of veclane bench on a gather or a scatter")
    return report


@reported()
def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lane", type=Path, help="bench --json")
    parser.add_argument("baseline", type=Path, help="the same, --set lanes=1 --set cache_lines=0")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.svg")
    arguments = parser.parse_args()
    require_apart([arguments.output], inputs := [arguments.lane, arguments.baseline])
    reports = list(map(_read, inputs))
    with rc_context(_STYLE), atomic_write(arguments.output) as file:
        draw(*reports).savefig(file, format="svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    run_main(main)
