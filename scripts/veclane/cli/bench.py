"""``veclane bench``."""

import sys
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from veclane.perf import LONGEST_STREAM

from .options import (
    AsJson,
    ConfigFile,
    Latency,
    Preset,
    Seed,
    Settings,
    Simulator,
    Stall,
    choose_simulator,
    make_memory,
)
from .output import print_json, print_table

if TYPE_CHECKING:
    from veclane.perf.measure import Measurement


def bench(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="[WORKLOAD]...",
            help="Index files (.npy, text, CSV, Matrix Market, Spatter JSON; gzipped too), "
            "folders of them, 'patterns' (the default), 'rates', or the name of one of their rows.",
        ),
    ] = None,
    op: Annotated[
        str | None, Option("--op", metavar="OP", help="Run only as gather, or only as scatter.")
    ] = None,
    column: Annotated[
        str | None,
        Option(
            metavar="NAME", help="The column of a table: its name, its number from 1, or 'all'."
        ),
    ] = None,
    length: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            max=LONGEST_STREAM,
            help="Cut each stream to N indices, in place of 16,384.",
        ),
    ] = None,
    backend: Simulator = "icarus",
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    latency: Latency = None,
    stall: Stall = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Measure cycles and bus use on built-in patterns or your own index files."""
    from veclane.io.command_line import describe
    from veclane.io.names import choose
    from veclane.io.options import read_config
    from veclane.io.text import errors_in
    from veclane.perf.measure import measure
    from veclane.perf.plan import Plan
    from veclane.sim import Config, Memory
    from veclane.workloads.workload import OPS, STREAM_LENGTH, Op

    backend = choose_simulator(backend)
    config, memory = read_config(preset, config_file, settings), make_memory(latency, stall, seed)
    only = cast(Op, choose("op", op, OPS)) if op is not None else None
    plan = Plan(config, only, column, length or STREAM_LENGTH)
    plan.add(sources or ["patterns"])

    rows = []
    for number, case in enumerate(plan.cases, 1):
        print(f"[{number}/{len(plan.cases)}] {case.suite}: {case.name}", file=sys.stderr)
        with errors_in(case.name):
            rows.append(measure(case, backend, config, memory))
    suites = {name: list(group) for name, group in groupby(rows, lambda row: row.case.suite)}
    has_targets = (config, memory, plan.length) == (Config(), Memory(), STREAM_LENGTH)

    if as_json:
        setup = {"backend": backend, "config": asdict(config), "memory": asdict(memory)}
        results = [_document(row, has_targets) for row in rows]
        means = {name: _mean_document(suites[name]) for name in OPS if name in suites}
        print_json({**setup, "results": results, "geometric_mean": means, "notes": plan.notes})
        return
    print(f"veclane ({describe(config)}) on {backend}, at memory latency {memory.latency}")
    for name, suite in suites.items():
        print()
        if name in OPS:
            _print_suite(name, suite)
        else:
            _print_rates(suite, has_targets)
    print("\nEvery result equals the golden model's and NumPy's.")
    for note in plan.notes:
        print(f"Note: {note}.")


def _document(row: "Measurement", has_targets: bool) -> dict[str, object]:
    return {
        "workload": row.case.name,
        "suite": row.case.suite,
        "built_in": row.case.built_in,
        row.case.unit: row.work,
        "cycles": row.cycles,
        f"{row.case.unit}_per_cycle": row.rate,
        "limit": row.limit,
        "target": row.case.target if has_targets else None,
        "slowest_variant": row.variant or None,
        "bus_words": row.bus_words,
        "bus_use": row.bus_use,
        "main_stall": row.main_stall[0],
        "counters": dict(row.counters),
    }


def _mean_document(suite: list["Measurement"]) -> dict[str, float]:
    from veclane.perf.measure import suite_mean

    return dict(zip(("workloads", "elements_per_cycle", "limit"), suite_mean(suite), strict=True))


def _print_suite(op: str, suite: list["Measurement"]) -> None:
    from veclane.perf.measure import suite_mean

    lines = [[row.case.name, f"{row.work:,}", *_figures(row)] for row in suite]
    count, rate, limit = suite_mean(suite)
    if count > 1:
        lines.insert(count, ["geometric mean", "", "", f"{rate:.3f}", f"{limit:.2f}", "", ""])
    header = [op.capitalize(), "elements", "cycles", "elements/cycle", "limit", "bus use"]
    print_table([*header, "main stall"], lines, "<>>>>><")


def _print_rates(suite: list["Measurement"], has_targets: bool) -> None:
    def target(row: "Measurement") -> str:
        if not has_targets or row.case.target is None:
            return ""
        return f"{row.case.target:g} {'met' if row.rate >= row.case.target else 'MISSED'}"

    lines = [
        [row.case.name, f"{row.work:,} {row.case.unit}", *_figures(row), target(row), row.variant]
        for row in suite
    ]
    header = ["Rates", "work", "cycles", "work/cycle", "limit", "bus use", "main stall"]
    print_table([*header, "target" * has_targets, "slowest variant"], lines, "<<>>>><<<")


def _figures(row: "Measurement") -> list[str]:
    stall, share = row.main_stall
    rates = [f"{row.rate:.3f}", f"{row.limit:.2f}"]
    return [f"{row.cycles:,}", *rates, f"{row.bus_use:.1%}", f"{stall} {share:.0%}"]
