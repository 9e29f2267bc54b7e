"""``veclane bench``."""

import sys
from typing import Annotated, cast

from typer import Argument, Option

from veclane.toolchain.reporting import CHECK_FAILED, fail

from .options import (
    AsJson,
    ClockMhz,
    ConfigFile,
    Dram,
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


def bench(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="[WORKLOAD]...",
            help="Index files or folders of them, 'patterns' (the default), 'rates', "
            "or the name of one pattern or rate.",
        ),
    ] = None,
    op: Annotated[
        str | None, Option("--op", metavar="OP", help="Run only as gather, scatter or scatter-add.")
    ] = None,
    column: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The column, key or array to read: its name, its number from 1, or 'all'.",
        ),
    ] = None,
    length: Annotated[
        int | None,
        Option(metavar="N", help="Take the first N indices of each stream, not the whole file."),
    ] = None,
    dtype: Annotated[str, Option(metavar="TYPE", help="The table's type.")] = "float32",
    row: Annotated[int, Option(metavar="N", help="The elements in each row of the table.")] = 1,
    whole: Annotated[
        bool, Option("--whole", help="Run whole jobs, which start and end in GM, not in UB.")
    ] = False,
    backend: Simulator = "icarus",
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    latency: Latency = None,
    stall: Stall = None,
    seed: Seed = None,
    dram: Dram = None,
    clock_mhz: ClockMhz = None,
    as_json: AsJson = False,
) -> None:
    """Measure cycles and bus use on built-in patterns or your own index files."""
    from veclane.io.names import choose
    from veclane.io.options import read_config
    from veclane.io.text import errors_in
    from veclane.perf.measure import measure
    from veclane.perf.plan import plan_bench
    from veclane.perf.report import Report
    from veclane.workloads.method import Method
    from veclane.workloads.workload import ALL_OPS, Op

    backend = choose_simulator(backend)
    config = read_config(preset, config_file, settings)
    memory = make_memory(latency, stall, seed, dram, clock_mhz)
    only = cast(Op, choose("op", op, ALL_OPS)) if op is not None else None
    method = Method(length, dtype, row, whole)
    plan, rows = plan_bench(sources or ["patterns"], config, method, only, column), {}
    for number, case in enumerate(plan.cases, 1):
        size = f", {case.sample.summary}" if case.sample else ""
        print(f"[{number}/{len(plan.cases)}] {case.suite}: {case.name}{size}", file=sys.stderr)
        with errors_in(case.name):
            rows[case] = measure(case, backend, config, memory)

    report = Report(plan, backend, config, memory, rows)
    if as_json:
        print_json(report.document())
    else:
        print(report.heading())
        for table in report.tables():
            print()
            print_table(*table)
        print("\nEvery result equals the golden model's and NumPy's.")
        for note in report.notes():
            print(f"Note: {note}.")
    if missed := report.missed():
        fail(f"these rates are below their targets: {', '.join(missed)}", CHECK_FAILED)
