"""``veclane regress``."""

import shlex
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .errors import CHECK_FAILED, fail
from .options import (
    AsJson,
    ConfigFile,
    Jobs,
    Preset,
    Scheduler,
    Settings,
    Simulator,
    choose_simulator,
    make_folder,
)
from .output import bar, print_json

if TYPE_CHECKING:
    from veclane.tb.regress.job import Finding, Setup
    from veclane.tb.regress.tally import Tally

_MOST_SEEDS = 1_000_000
_LAST_SEED = (1 << 63) - 1


def regress(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ] = Path("out/regress"),
    seeds: Annotated[
        int, Option(metavar="N", min=1, max=_MOST_SEEDS, help="How many seeds to run.")
    ] = 32,
    seed: Annotated[int, Option(metavar="S", min=0, max=_LAST_SEED, help="The first seed.")] = 0,
    backend: Simulator = "icarus",
    verilog: Annotated[
        Path | None, Option(metavar="FILE", help="Test this Verilog, not the generated one.")
    ] = None,
    directed: Annotated[
        bool, Option("--directed", help="Also run the directed programs, as one more job.")
    ] = False,
    coverage: Annotated[bool, Option(help="Sample the cover points.")] = True,
    lines: Annotated[
        bool, Option("--lines", help="On Verilator, count lines and toggles too. This is slow.")
    ] = False,
    merge: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Add an earlier run's coverage.json. May be repeated."),
    ] = None,
    replay: Annotated[
        Path | None, Option(metavar="FILE", help="Only run this kernel, as --seed would run it.")
    ] = None,
    waves: Annotated[
        Path | None, Option(metavar="FILE", help="With --replay, write waves: FST or VCD.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Run random kernels against the golden model, on the chosen hardware or else on many."""
    from veclane.io.options import read_config
    from veclane.jobs import run_jobs
    from veclane.tb.coverage import Coverage
    from veclane.tb.regress.job import DIRECTED, Setup, run_seed
    from veclane.tb.regress.tally import Tally

    if waves and not replay:
        raise ValueError("--waves goes with --replay; each failure prints the line to use")
    if (merge or lines) and not coverage:
        raise ValueError("--merge and --lines cannot go with --no-coverage")
    is_chosen = preset is not None or config_file or settings
    config = read_config(preset, config_file, settings) if is_chosen else None
    setup = Setup(choose_simulator(backend), config, coverage=coverage and not replay, lines=lines)
    if lines and setup.backend != "verilator":
        raise ValueError("--lines needs --backend verilator")
    earlier = [Coverage.open(path) for path in merge or ()]
    if verilog:
        setup = _with_verilog(setup, verilog, scheduler)
    elif scheduler is None:
        _require_simulator(setup)
    if replay:
        return _replay(setup, seed, replay, waves, as_json)

    make_folder(output)
    numbers = [DIRECTED] * directed + [*range(seed, seed + seeds)]
    tally = Tally(output, numbers, lambda *of: _replay_line(setup, verilog, *of))
    for database in earlier:
        tally.coverage.merge(database)
    findings = run_jobs(run_seed, setup, numbers, processes=jobs, scheduler=scheduler)
    try:
        with closing(findings), bar("seeds", len(numbers)) as advance:
            for number, finding in findings:
                tally.add(number, finding)
                if number in tally.failures and not as_json:
                    print(tally.failures[number], end="\n\n", flush=True)
                advance(f"{tally.commands:,} commands, {len(tally.failures):,} failed")
    finally:
        written = tally.write(coverage=coverage) if tally.finished else []
    _report(tally, setup, written, as_json)


def _require_simulator(setup: "Setup") -> None:
    """Install it, or say that it is missing, once and not for each seed."""
    from veclane.toolchain import tools

    tools.find(setup.backend)


def _with_verilog(setup: "Setup", path: Path, scheduler: str | None) -> "Setup":
    from veclane.jobs import JobError, run_jobs
    from veclane.sim.user_verilog import config_of_verilog, read_verilog
    from veclane.tb.regress.job import adapt

    text, stated = read_verilog(path)
    setup = replace(setup, config=config_of_verilog(path, stated, setup.config), verilog=text)
    if scheduler is None:
        _require_simulator(setup)
    [(_, adapted)] = run_jobs(adapt, setup, [None], scheduler=scheduler)
    if isinstance(adapted, JobError):
        raise ValueError(f"{path} does not build: {adapted.message}")
    if setup.coverage and not adapted.coverage:
        print(f"Note: {path} lacks signals that the cover points sample.", file=sys.stderr)
    return adapted


def _replay_line(setup: "Setup", verilog: Path | None, finding: "Finding", kernel: Path) -> str:
    from veclane.io.command_line import options_for, own_command

    words = [*own_command(), "regress", f"--replay={kernel.absolute()}", f"--seed={finding.seed}"]
    words += [f"--backend={setup.backend}", *options_for(finding.config)]
    words += [f"--verilog={verilog.absolute()}"] if verilog else []
    return shlex.join([*words, f"--waves={kernel.absolute().with_suffix('.fst')}"])


def _replay(setup: "Setup", seed: int, path: Path, waves: Path | None, as_json: bool) -> None:
    from veclane.kernel import Kernel
    from veclane.tb.regress.job import replay

    kernel = Kernel.open(path)
    if waves and waves.exists() and waves.samefile(path):
        raise ValueError(f"--waves {waves} would overwrite the kernel")
    verdict = replay(setup, seed, kernel, waves)
    if as_json:
        print_json({"failure": verdict.failure, "commands": verdict.commands})
    elif waves:
        print(f"Wrote {waves}")
    if verdict.failure:
        fail(verdict.failure, CHECK_FAILED)
    if not as_json:
        print(f"{path} passes.")


def _report(tally: "Tally", setup: "Setup", written: list[Path], as_json: bool) -> None:
    failed, faults = len(tally.failures), dict(sorted(tally.faults.items()))
    if as_json:
        counts = {"seeds": tally.finished, "configurations": len(tally.configs)}
        counts |= {"commands": tally.commands, "cycles": tally.cycles}
        print_json({**counts, "faults": faults, "failures": dict(sorted(tally.failures.items()))})
    else:
        print(
            f"{tally.finished - failed:,} of {tally.finished:,} seeds passed in {setup.backend}: "
            f"{tally.commands:,} commands and {tally.cycles:,} cycles, "
            f"on {len(tally.configs)} configuration{'s' * (len(tally.configs) != 1)}."
        )
        if faults:
            print(f"Faults rightly raised: {', '.join(f'{n:,} {f}' for f, n in faults.items())}.")
        for line in tally.coverage.summary() if len(written) > 1 else ():
            print(f"  {line}")
        print(f"Wrote {', '.join(map(str, written))}")
    if failed:
        fail(f"{failed:,} of {tally.finished:,} seeds failed", CHECK_FAILED)
