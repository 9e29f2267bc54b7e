"""``veclane sweep``."""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from veclane.toolchain.reporting import CHECK_FAILED, fail

from .options import AsJson, Jobs, Scheduler, make_folder
from .output import bar, print_json, print_table

if TYPE_CHECKING:
    from veclane.sweep.runner import Sweep
    from veclane.sweep.summary import Summary


def sweep(
    file: Annotated[
        Path,
        Argument(metavar="FILE.toml", help="The sweep, or the results.json of an earlier one."),
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ] = Path("out/sweep"),
    max_luts: Annotated[
        int | None, Option(metavar="N", min=0, help="Name the fastest design within N LUTs.")
    ] = None,
    max_rams: Annotated[
        int | None, Option(metavar="N", min=0, help="Name the fastest design within N block RAMs.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only count the jobs. Install no tool.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Simulate and synthesize many configurations, and find the fastest for their area."""
    from veclane.io.atomic import require_apart
    from veclane.sweep.folder import NAMES, PREVIOUS, ResultsFolder
    from veclane.sweep.results import CELLS, Results
    from veclane.sweep.runner import Sweep
    from veclane.sweep.study import read_study
    from veclane.sweep.summary import Summary

    limits = {"luts": max_luts, "rams": max_rams}
    budget = {name: most for name, most in limits.items() if most is not None}
    source = Results.open(file) if file.suffix.lower() == ".json" else read_study(file)
    if budget and source.synth == "none":
        raise ValueError(f'a budget needs areas, but {file} has synth = "none": make it "area"')
    if budget and source.synth == CELLS:
        raise ValueError(f"a budget is for the FPGA, but {file} maps to standard cells")

    folder, interrupt = ResultsFolder(output), None
    if isinstance(source, Results):
        if dry_run:
            raise ValueError(f"{file} holds results, so it has no jobs for --dry-run to count")
        make_folder(output)
        results, counts = source.renamed(), {"jobs": 0, "cached": 0}
        written = folder.write(results, budget, source=file)
    else:
        require_apart([output / name for name in NAMES], source.inputs)
        if dry_run:
            return _print_plan(Sweep(source, scheduler, install=False), as_json)
        make_folder(output)
        folder.set_aside()
        plan = Sweep(source, scheduler)
        due = len(plan.pending)
        try:
            _run(plan, jobs)
        except KeyboardInterrupt as caught:
            interrupt = caught
        results = plan.results()
        counts = {"jobs": due - len(plan.pending), "cached": len(plan.jobs) - due}
        written = folder.write(results, budget)
        if (output / PREVIOUS).exists():
            print(f"The results of the sweep before are in {output / PREVIOUS}.", file=sys.stderr)

    summary = Summary(results, budget)
    if as_json:
        print_json(counts | summary.document())
    else:
        _print_summary(summary)
        print(f"Ran {_count(counts['jobs'], 'job')}, and took {counts['cached']:,} from the cache.")
        print(f"Wrote {', '.join(map(str, written))}")
    if interrupt:
        print("Finished jobs are kept. Run the same command again to go on.", file=sys.stderr)
        raise interrupt
    if summary.failure:
        fail(summary.failure, CHECK_FAILED)


def _run(plan: "Sweep", processes: int | None) -> None:
    from veclane.io.command_line import describe

    if not plan.pending:
        return
    print(_describe_jobs(plan), file=sys.stderr, flush=True)
    has_failed = False
    with closing(plan.run(processes)) as ends, bar("jobs", len(plan.pending)) as advance:
        for job, failure in ends:
            what = f"{job.label} on {describe(job.config)}"
            if failure:
                # Only the first is shown whole, with the line that opens its waves.
                shown = failure.splitlines()[0] if has_failed else failure
                print(f"Failed: {what}: {shown}", file=sys.stderr)
                has_failed = True
            advance(what)


def _describe_jobs(plan: "Sweep") -> str:
    from veclane.sweep.jobs import SYNTHESIZERS

    pending = plan.pending
    simulated = [job.config for job in pending if job.tool not in SYNTHESIZERS]
    return (
        f"{_count(len(pending), 'job')} to run: {len(simulated):,} to simulate, on "
        f"{_count(len(set(simulated)), 'configuration')}, and {len(pending) - len(simulated):,} to "
        f"synthesize. The cache has {len(plan.jobs) - len(pending):,} more."
    )


def _print_plan(plan: "Sweep", as_json: bool) -> None:
    if as_json:
        due = len(plan.pending)
        return print_json(plan.size | {"jobs": due, "cached": len(plan.jobs) - due})
    print(", ".join(f"{name}: {count:,}" for name, count in plan.size.items()))
    print(_describe_jobs(plan))
    for reason, count in Counter(plan.refusals).items():
        print(f"{_count(count, 'configuration')} cannot be built: {reason}")
    for note in plan.study.notes:
        print(f"Note: {note}.")


def _print_summary(summary: "Summary") -> None:
    for memory, standings in enumerate(summary.standings):
        if rows := summary.table(standings):
            print(f"{summary.heading}, at {summary.results.describe_memory(memory)}:\n")
            header = list(rows[0])
            print_table(header, [list(row.values()) for row in rows], ">" * len(header[1:]) + "<")
            print("", *summary.recommendation(standings), "", sep="\n")
    for note in summary.notes():
        print(f"Note: {note}.")


def _count(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
