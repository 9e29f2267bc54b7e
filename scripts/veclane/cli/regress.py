"""``veclane regress``."""

import shlex
import sys
from contextlib import closing, suppress
from dataclasses import replace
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
        Option(metavar="FILE", help="Add an earlier coverage.json. May be repeated."),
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
    case, and --lines makes a seed take about ten times as long.
    """
    from veclane.jobs import run_jobs
    from veclane.sim.user_verilog import UserVerilog
    from veclane.tb.coverage import Coverage
    from veclane.tb.regress.job import DIRECTED, Setup, run_seed
    from veclane.tb.regress.summary import Summary

    backend, config = choose_simulator(backend), chosen_config(preset, config_file, settings)
    if waves and not replay:
        raise ValueError("--waves goes with --replay; each failure prints the line to use")
    if (merge or lines) and not coverage:
        raise ValueError("--merge and --lines cannot go with --no-coverage")
    if lines and backend != "verilator":
        raise ValueError("--lines needs --backend verilator")
    own = UserVerilog.read(verilog) if verilog else None
    setup = Setup(backend, own.config(config) if own else config, own, coverage, lines)
    inputs = [*filter(None, [config_file]), *(own.files if own else ())]
    if replay:
        return _replay(setup, seed, replay, waves, inputs, as_json)

    folder = ResultFolder(output)
    numbers = [DIRECTED] * directed + [*range(seed, seed + seeds)]
    summary = Summary(len(numbers), partial(_save_kernel, setup, folder))
    for path in merge or ():
        summary.coverage.merge(Coverage.open(path))
    with folder.cleared(inputs=inputs, merged=merge or ()):
        setup = _prepared(setup, scheduler)
        results = run_jobs(run_seed, setup, numbers, processes=jobs, scheduler=scheduler)
        try:
            _collect(results, summary, as_json)
        except BaseException:
            if summary.finished:
                with suppress(BrokenPipeError):  # The signal may have ended the reader too.
                    _report(summary, folder, backend, coverage, as_json)
            raise
        _report(summary, folder, backend, coverage, as_json)
    if summary.failures:
        fail(f"{len(summary.failures):,} of {summary.finished:,} seeds failed", CHECK_FAILED)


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
    summary: "Summary", folder: ResultFolder, backend: str, coverage: bool, as_json: bool
) -> None:
    from veclane.tb.coverage import Scores

    if coverage:
        summary.coverage.save(folder.coverage)
        Scores(summary.coverage).write_html(folder.coverage_page)
    summary.write_junit(folder.junit)  # Last, so that it is not green unless all was written.

    faults, configs = dict(sorted(summary.faults.items())), len(summary.configs)
    if as_json:
        return print_json(
            {"seeds": summary.finished, "not_run": summary.not_run, "configurations": configs}
            | {"commands": summary.commands, "cycles": summary.cycles, "faults": faults}
            | {"failures": dict(sorted(summary.failures.items()))}
        )
    print(
        f"{summary.finished - len(summary.failures):,} of {summary.planned:,} seeds passed in "
        f"{backend}: {summary.commands:,} commands and {summary.cycles:,} cycles, "
        f"on {configs} configuration{'s' * (configs != 1)}."
    )
    if summary.not_run:
        print(f"The run stopped early, with {summary.not_run:,} not run.")
    if faults:
        print(f"Expected faults: {', '.join(f'{n:,} {name}' for name, n in faults.items())}.")
    for line in Scores(summary.coverage).summary() if coverage else ():
        print(f"  {line}")
    print(f"Wrote {folder.junit}" + f", {folder.coverage}, {folder.coverage_page}" * coverage)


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
