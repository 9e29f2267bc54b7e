"""``veclane regress``."""

import os
import shlex
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option
from typer.core import TyperCommand

from veclane.io.atomic import atomic_write, require_apart
from veclane.toolchain.reporting import CHECK_FAILED, fail

from .options import (
    AsJson,
    ConfigFile,
    Jobs,
    Preset,
    Scheduler,
    Settings,
    Simulator,
    Verilog,
    choose_simulator,
    chosen_config,
)
from .output import bar, print_json
from .regress_folder import ResultFolder

if TYPE_CHECKING:
    from collections.abc import Generator

    from veclane.jobs import JobError
    from veclane.tb.bench.runner import Scenario
    from veclane.tb.coverage import Coverage
    from veclane.tb.regress.job import SeedResult, Setup
    from veclane.tb.regress.summary import Summary

_DEFAULT_FOLDER = Path("out/regress")
_MOST_SEEDS = 1_000_000
_LAST_SEED = (1 << 63) - 1


class RegressCommand(TyperCommand):
    """Removes the last run's verdict first, even if the command line will not parse."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing and not {*args} & {*ctx.help_option_names}:
            leniently = {"resilient_parsing": True, "ignore_unknown_options": True}
            given = self.make_context(ctx.info_name, list(args), None, **leniently).params
            if not given.get("replay"):
                ResultFolder(Path(given.get("output") or _DEFAULT_FOLDER)).remove_verdict()
        return super().parse_args(ctx, args)


def regress(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Folder for the results (out/regress).")
    ] = _DEFAULT_FOLDER,
    seeds: Annotated[
        int, Option(metavar="N", min=1, max=_MOST_SEEDS, help="How many seeds (32).")
    ] = 32,
    seed: Annotated[int, Option(metavar="S", min=0, max=_LAST_SEED, help="First seed (0).")] = 0,
    backend: Simulator = "icarus",
    verilog: Verilog = None,
    directed: Annotated[
        bool, Option("--directed", help="Also run the directed programs. Needs 8 KiB of UB.")
    ] = False,
    coverage: Annotated[bool, Option(help="Sample the cover points (default).")] = True,
    lines: Annotated[
        bool, Option("--lines", help="On Verilator, also count lines and toggles. Slow.")
    ] = False,
    merge: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Add a coverage.json of this design. May be repeated."),
    ] = None,
    min_coverage: Annotated[
        float | None, Option(metavar="PERCENT", help="Fail below this functional coverage.")
    ] = None,
    tests: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Also run your own cocotb tests. May be repeated."),
    ] = None,
    replay: Annotated[
        Path | None, Option(metavar="FILE", help="Run only this kernel, as --seed would.")
    ] = None,
    waves: Annotated[
        Path | None, Option(metavar="FILE", help="With --replay, write waves.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Check random kernels against the golden model, and measure coverage.

    Unless you choose the hardware, even seeds run on the presets and odd ones on random
    configurations, four for every 512 seeds. Each configuration is built once.

    The folder gets junit.xml, coverage.html and coverage.json, and seed-N.vlk for each failure.
    Those of an earlier run are removed first. --directed adds about 2,000 programs as one test
    case. --lines adds coverage.info, for lcov, and makes a seed take about ten times as long.
    """
    from veclane.jobs import run_jobs
    from veclane.sim.user_verilog import UserVerilog
    from veclane.tb.regress.job import DIRECTED, Setup, run_seed
    from veclane.tb.regress.own_tests import find_own_tests
    from veclane.tb.regress.summary import Summary

    backend, config = choose_simulator(backend), chosen_config(preset, config_file, settings)
    if waves and not replay:
        raise ValueError("--waves goes with --replay; each failure prints the line to use")
    goal = None if min_coverage is None else _percent(min_coverage)
    if (merge or lines or goal is not None) and not coverage:
        raise ValueError("--merge, --lines and --min-coverage cannot go with --no-coverage")
    if replay and (tests or goal is not None):
        raise ValueError("--tests and --min-coverage cannot go with --replay")
    if lines and backend != "verilator":
        raise ValueError("--lines needs --backend verilator")
    own = UserVerilog.read(verilog) if verilog else None
    setup = Setup(backend, own.config(config) if own else config, own, coverage, lines)
    inputs = [*filter(None, [config_file]), *(own.files if own else ()), *(tests or ())]
    if replay:
        return _replay(setup, seed, replay, waves, inputs, as_json)

    folder = ResultFolder(output)
    numbers = [DIRECTED] * directed + [*range(seed, seed + seeds)]
    summary = Summary(len(numbers), partial(_save_kernel, setup, folder))
    own_tests = find_own_tests(tests or ())
    if coverage:
        summary.coverage = _earlier_coverage(setup, merge or (), is_gated=goal is not None)
    with folder.cleared(inputs=inputs, merged=merge or ()):
        setup = _prepared(setup, scheduler)
        if goal is not None and not setup.coverage:
            raise ValueError(f"--min-coverage needs signals that {setup.verilog} lacks")
        report = partial(_report, summary, folder, setup, coverage, as_json)
        _run_own_tests(own_tests, setup, summary, as_json)
        results = run_jobs(run_seed, setup, numbers, processes=jobs, scheduler=scheduler)
        try:
            _collect(results, summary, as_json)
        except BaseException:
            if summary.finished:
                with suppress(BrokenPipeError):  # The signal may have ended the reader too.
                    report()
            raise
        if goal is not None:
            summary.require_coverage(goal)
        report()
    if problems := summary.problems():
        fail("; ".join(problems), CHECK_FAILED)


def _percent(value: float) -> Decimal:
    if not 0 <= value <= 100:
        raise ValueError(f"--min-coverage must be from 0 to 100, not {value:g}")
    return Decimal(str(value).removesuffix(".0"))


def _earlier_coverage(setup: "Setup", paths: Sequence[Path], *, is_gated: bool) -> "Coverage":
    """The sum of those files, which must be of this run's design."""
    from veclane.io.text import errors_in
    from veclane.sim.design import design_name
    from veclane.tb.coverage import Coverage

    total = Coverage(measured_on=design_name(setup.verilog, setup.config))
    for path in paths:
        earlier = Coverage.open(path)
        with errors_in(path):
            if is_gated and earlier.unattributed_runs:
                raise ValueError("--min-coverage cannot count its runs on an unrecorded design")
            total.merge(earlier)
    return total


def _run_own_tests(
    tests: "Sequence[Scenario]", setup: "Setup", summary: "Summary", as_json: bool
) -> None:
    from veclane.tb.regress.own_tests import run_own_tests

    for case in run_own_tests(tests, setup):
        summary.own_tests.append(case)
        if case.status == "failure" and not as_json:
            print(f"{case.group}.{case.name} failed: {case.text}", end="\n\n")


def _prepared(setup: "Setup", scheduler: str | None) -> "Setup":
    """Find the simulator and build the user's Verilog, so that a failure is told only once."""
    from veclane.jobs import JobError, run_jobs
    from veclane.tb.regress.job import adapt
    from veclane.toolchain import tools

    if scheduler is None:
        tools.find(setup.backend)
    if not setup.verilog:
        return setup
    [(_, adapted)] = run_jobs(adapt, setup, [None], scheduler=scheduler)
    if isinstance(adapted, JobError):
        raise ValueError(f"{setup.verilog} does not build: {adapted.message}")
    if setup.coverage and not adapted.coverage:
        print(f"Note: {setup.verilog} lacks signals that the cover points sample.", file=sys.stderr)
    return adapted


def _collect(
    results: "Generator[tuple[int, SeedResult | JobError]]", summary: "Summary", as_json: bool
) -> None:
    from veclane.jobs import JobError

    with closing(results), bar("seeds", summary.planned) as advance:
        for seed, result in results:
            summary.add(seed, result)
            if not isinstance(result, JobError) and (printed := result.verdict.output.rstrip()):
                print(printed, file=sys.stderr)
            if seed in summary.failures and not as_json:
                print(summary.failures[seed], end="\n\n")
            advance(f"{summary.commands:,} commands, {len(summary.failures):,} failed")


def _save_kernel(setup: "Setup", folder: ResultFolder, result: "SeedResult") -> str:
    """Returns the command line that replays it."""
    from veclane.io.command_line import options_for, own_command

    assert result.kernel_file is not None
    with atomic_write(kernel := folder.kernel(result.seed).absolute()) as file:
        file.write(result.kernel_file)
    words = [*own_command(), "regress", f"--replay={kernel}", f"--seed={result.seed}"]
    words += [f"--backend={setup.backend}", *options_for(result.config)]
    words += [f"--verilog={path}" for path in (setup.verilog.paths if setup.verilog else ())]
    return shlex.join([*words, f"--waves={kernel.with_suffix('.fst')}"])


def _report(
    summary: "Summary", folder: ResultFolder, setup: "Setup", coverage: bool, as_json: bool
) -> None:
    from veclane.tb.coverage import Scores

    written, scores = [folder.junit], Scores(summary.coverage)
    if coverage:
        summary.coverage.save(folder.coverage)
        scores.write_html(folder.coverage_page)
        written += [folder.coverage, folder.coverage_page]
    if coverage and _write_lcov(summary.coverage, setup, folder):
        written.append(folder.lcov)
    summary.write_junit(folder.junit)  # Last, so that it is not green unless all was written.

    faults, configs = dict(sorted(summary.faults.items())), len(summary.configs)
    if as_json:
        return print_json(
            {"seeds": summary.finished, "not_run": summary.not_run, "configurations": configs}
            | {"commands": summary.commands, "cycles": summary.cycles, "faults": faults}
            | {"failures": dict(sorted(summary.failures.items()))}
            | {"tests": {f"{case.group}.{case.name}": case.status for case in summary.own_tests}}
            | {"bins": scores.functional.total, "bins_hit": scores.functional.hit}
        )
    print(
        f"{summary.finished - len(summary.failures):,} of {summary.planned:,} seeds passed in "
        f"{setup.backend}: {summary.commands:,} commands and {summary.cycles:,} cycles, "
        f"on {configs} configuration{'s' * (configs != 1)}."
    )
    if summary.not_run:
        print(f"The run stopped early, with {summary.not_run:,} not run.")
    if statuses := Counter(case.status for case in summary.own_tests):
        passed, failed, skipped = (statuses[each] for each in ("passed", "failure", "skipped"))
        print(f"Your own tests: {passed} passed, {failed} failed and {skipped} skipped.")
    if faults:
        print(f"Expected faults: {', '.join(f'{n:,} {name}' for name, n in faults.items())}.")
    for line in scores.summary() if coverage else ():
        print(f"  {line}")
    print(f"Wrote {', '.join(map(str, written))}")


def _write_lcov(coverage: "Coverage", setup: "Setup", folder: ResultFolder) -> bool:
    """Of the user's own files, or a copy of each generated lane. Returns whether it has any."""
    from veclane.sim.design import verilog_file
    from veclane.tb.coverage.lcov import tracefile

    own, located = setup.verilog, []
    for counts in coverage.designs.values():
        if own and counts.is_of(own.text.encode()):
            located.append((counts, own.place_of))
        elif counts.is_of(text := verilog_file(counts.config).read_bytes()):
            with atomic_write(copy := folder.verilog(text).absolute()) as file:
                file.write(text)
            located.append((counts, lambda line, path=copy: (path, line)))
    if located:
        with atomic_write(folder.lcov) as file:
            file.write(os.fsencode(tracefile(located)))
    return bool(located)


def _replay(
    setup: "Setup", seed: int, path: Path, waves: Path | None, inputs: list[Path], as_json: bool
) -> None:
    from veclane.kernel import Kernel
    from veclane.tb.regress.job import replay
    from veclane.waves.views import view_files

    kernel = Kernel.open(path)
    if waves and waves.name:
        require_apart([waves, *view_files(waves)], [path, *inputs])
    verdict = replay(
        _prepared(replace(setup, coverage=False, lines=False), None), seed, kernel, waves
    )
    if as_json:
        print_json({"failure": verdict.failure, "commands": verdict.commands})
    elif waves:
        print(f"Wrote {waves}")
    if verdict.failure:
        fail(verdict.failure, CHECK_FAILED)
    if not as_json:
        print(f"{path} passes.")
