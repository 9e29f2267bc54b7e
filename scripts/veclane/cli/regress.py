"""``veclane regress``."""

import shlex
import sys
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
    Verilog,
    choose_simulator,
    chosen_config,
)
from .output import bar, print_json
from .regress_folder import ResultFolder
from .regress_report import report_on

if TYPE_CHECKING:
    from collections.abc import Generator

    from veclane.isa.config import Config
    from veclane.jobs import JobError
    from veclane.tb.bench.runner import Scenario
    from veclane.tb.coverage import Coverage
    from veclane.tb.regress.job import Setup, StepResult
    from veclane.tb.regress.steps import Seed, Step
    from veclane.tb.regress.summary import Summary

_DEFAULT_FOLDER = Path("out/regress")
_SEEDS = 32
_MOST_SEEDS = 1_000_000
_LAST_SEED = (1 << 63) - 1
#: Each failed seed is shrunk, so the default run would take hours on a lane that fails them all.
_MOST_FAILURES = 3


class _DoesNotBuild(ValueError):
    """A simulator cannot compile the user's Verilog."""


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
        int | None,
        Option(metavar="N", min=1, max=_MOST_SEEDS, help=f"Run only this many seeds ({_SEEDS})."),
    ] = None,
    seed: Annotated[
        int | None,
        Option(metavar="S", min=0, max=_LAST_SEED, help="Run only seeds, from this one (0)."),
    ] = None,
    backend: Annotated[
        str | None,
        Option(metavar="NAME", help="For those seeds: icarus (default), or verilator for many."),
    ] = None,
    verilog: Verilog = None,
    directed: Annotated[
        bool, Option("--directed", help="Add the directed programs to those seeds.")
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
    """Check the lane against the golden model, and measure coverage.

    The default run takes a few minutes. It has random kernels and directed programs under
    Verilator, and bus scenarios under Icarus, on the chosen hardware or else on tiny, fpga and
    default. It stops at the third failure.

    With --seeds, --seed, --lines or --backend icarus, only seeds run. Unless you choose the
    hardware, even ones are on the presets and odd ones on random configurations, four for every
    512 seeds. Each configuration is built once.

    The folder gets junit.xml, coverage.html and coverage.json, and seed-N.vlk for each failure.
    Those of an earlier run are removed first. --lines adds coverage.info, for lcov.
    """
    from veclane.isa.config import Config
    from veclane.jobs import run_jobs
    from veclane.sim.user_verilog import UserVerilog
    from veclane.tb.regress.job import Setup, run_step
    from veclane.tb.regress.own_tests import find_own_tests
    from veclane.tb.regress.plan import FAST_BACKEND, chosen_plan, default_plan, seed_step
    from veclane.tb.regress.summary import Summary

    backend = None if backend is None else choose_simulator(backend)
    is_default = seeds is None and seed is None and not lines and backend in (None, FAST_BACKEND)
    backend = backend or "icarus"
    config = chosen_config(preset, config_file, settings)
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
    setup, config = Setup(own, coverage, lines), own.config(config) if own else config
    numbers = range(seed or 0, (seed or 0) + (seeds or _SEEDS))
    first = seed_step(numbers[0], config, backend)
    inputs = [*filter(None, [config_file]), *(own.files if own else ()), *(tests or ())]
    if replay:
        return _replay(setup, first, replay, waves, inputs, as_json)

    folder, own_tests = ResultFolder(output), find_own_tests(tests or ())
    earlier = _earlier_coverage(setup, config, merge or (), is_gated=goal is not None)
    with folder.cleared(inputs=inputs, merged=merge or ()):
        if is_default and (fast := _for_default_run(setup, first, scheduler)):
            setup, steps, most_failures = fast, default_plan(config), _MOST_FAILURES
            planned = len(steps)
        else:
            setup, most_failures = _prepared(setup, first, scheduler), None
            steps = chosen_plan(numbers, config, backend, directed=directed)
            planned = directed + len(numbers)
        if goal is not None and not setup.coverage:
            raise ValueError(f"--min-coverage needs signals that {setup.verilog} lacks")
        summary = Summary(planned, partial(_save_kernel, setup, folder), earlier)
        report = partial(report_on, summary, folder, setup.verilog, coverage, as_json)
        _run_own_tests(own_tests, config or Config(), setup, summary, as_json)
        results = run_jobs(run_step, setup, steps, processes=jobs, scheduler=scheduler)
        try:
            _collect(results, summary, most_failures, as_json)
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


def _earlier_coverage(
    setup: "Setup", config: "Config | None", paths: Sequence[Path], *, is_gated: bool
) -> "Coverage":
    """The sum of those files, which must be of this run's design."""
    from veclane.io.text import errors_in
    from veclane.sim.design import design_name
    from veclane.tb.coverage import Coverage

    if not setup.coverage:
        return Coverage()
    total = Coverage(measured_on=design_name(setup.verilog, config))
    for path in paths:
        earlier = Coverage.open(path)
        with errors_in(path):
            if is_gated and earlier.unattributed_runs:
                raise ValueError("--min-coverage cannot count its runs on an unrecorded design")
            total.merge(earlier)
    return total


def _run_own_tests(
    tests: "Sequence[Scenario]", config: "Config", setup: "Setup", summary: "Summary", as_json: bool
) -> None:
    from veclane.tb.regress.own_tests import run_own_tests

    for case in run_own_tests(tests, config, setup.verilog):
        summary.own_tests.append(case)
        if case.status == "failure" and not as_json:
            print(f"{case.group}.{case.name} failed: {case.text}", end="\n\n")


def _for_default_run(setup: "Setup", first: "Seed", scheduler: str | None) -> "Setup | None":
    """None if Verilator is not to be had, or cannot compile the user's Verilog."""
    from veclane.sim.errors import ToolError
    from veclane.tb.regress.plan import FAST_BACKEND

    try:
        return _prepared(setup, replace(first, backend=FAST_BACKEND), scheduler)
    except (ToolError, _DoesNotBuild) as error:
        if first.backend == FAST_BACKEND:
            raise
        cause = str(error).partition("\n")[0].rstrip(":.")
    print(f"Note: {cause}.\nOnly {_SEEDS} seeds will run, which find fewer bugs.", file=sys.stderr)
    return None


def _prepared(setup: "Setup", first: "Seed", scheduler: str | None) -> "Setup":
    """Find the simulator and build the user's Verilog, so that a failure is told only once."""
    from veclane.jobs import JobError, run_jobs
    from veclane.tb.regress.job import adapt
    from veclane.toolchain import tools

    if scheduler is None:
        tools.find(first.backend)
    if not setup.verilog:
        return setup
    [(_, adapted)] = run_jobs(adapt, setup, [first], scheduler=scheduler)
    if isinstance(adapted, JobError):
        error = _DoesNotBuild if adapted.message.startswith("BuildError") else ValueError
        raise error(f"{setup.verilog} does not build: {adapted.message}")
    if setup.coverage and not adapted.coverage:
        print(f"Note: {setup.verilog} lacks signals that the cover points sample.", file=sys.stderr)
    return adapted


def _collect(
    results: "Generator[tuple[Step, StepResult | JobError]]",
    summary: "Summary",
    most_failures: int | None,
    as_json: bool,
) -> None:
    from veclane.jobs import JobError

    with closing(results), bar("test cases", summary.planned) as advance:
        for step, result in results:
            summary.add(step, result)
            if not isinstance(result, JobError) and (printed := result.verdict.output.rstrip()):
                print(printed, file=sys.stderr)
            if step in summary.failures and not as_json:
                print(summary.failures[step], end="\n\n")
            advance(f"{summary.commands:,} commands, {len(summary.failures):,} failed")
            if len(summary.failures) == most_failures:
                return


def _save_kernel(setup: "Setup", folder: ResultFolder, seed: "Seed", contents: bytes) -> str:
    """Returns the command line that replays it."""
    from veclane.io.command_line import options_for, own_command

    with atomic_write(kernel := folder.kernel(seed.number).absolute()) as file:
        file.write(contents)
    words = [*own_command(), "regress", f"--replay={kernel}", f"--seed={seed.number}"]
    words += [f"--backend={seed.backend}", *options_for(seed.config)]
    words += [f"--verilog={path}" for path in (setup.verilog.paths if setup.verilog else ())]
    return shlex.join([*words, f"--waves={kernel.with_suffix('.fst')}"])


def _replay(
    setup: "Setup", seed: "Seed", path: Path, waves: Path | None, inputs: list[Path], as_json: bool
) -> None:
    from veclane.kernel import Kernel
    from veclane.tb.regress.job import replay
    from veclane.waves.views import view_files

    kernel = Kernel.open(path)
    if waves and waves.name:
        require_apart([waves, *view_files(waves)], [path, *inputs])
    verdict = replay(
        _prepared(replace(setup, coverage=False, lines=False), seed, None), seed, kernel, waves
    )
    if as_json:
        print_json({"failure": verdict.failure, "commands": verdict.commands})
    elif waves:
        print(f"Wrote {waves}")
    if verdict.failure:
        fail(verdict.failure, CHECK_FAILED)
    if not as_json:
        print(f"{path} passes.")
