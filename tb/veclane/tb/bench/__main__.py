"""Run the lane's scenarios, and your own cocotb tests, under Icarus and the bus monitor."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from veclane.io.atomic import require_apart
from veclane.io.options import read_config
from veclane.isa.config import PRESETS, Config
from veclane.sim.design import Design
from veclane.sim.user_verilog import UserVerilog
from veclane.toolchain.reporting import reported, run_main

from ..junit import Case, write_junit
from .runner import find_scenarios, require_buffer, run_case
from .settings import Settings

_SUITE = "veclane bench"
_WORDS = {"passed": "passed", "failure": "FAILED", "skipped": "skipped"}


@reported()
def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if every test passed and 1 if not. A run that cannot start exits with 2."""
    options = _parser().parse_intermixed_args(arguments)
    if options.list:
        print(*(each.test.name for each in find_scenarios((), options.module)), sep="\n")
        return 0
    report = options.output / "junit.xml"
    _remove_old(report)
    chosen = find_scenarios(options.scenarios, options.module)
    if options.waves and len(chosen) != 1:
        raise ValueError("--waves needs exactly one scenario")
    config = (
        read_config(options.preset, None, options.set) if options.preset or options.set else None
    )
    user = UserVerilog.read(options.verilog) if options.verilog else None
    config = user.config(config) if user else config or Config()
    require_buffer(chosen, config)
    require_apart(filter(None, [options.waves]), user.files if user else ())
    design, settings = Design.of(config, user), Settings(config, options.backdoor, options.full)
    options.output.mkdir(parents=True, exist_ok=True)

    cases: list[Case] = []
    for scenario in chosen:
        if scenario.test.skip and not options.scenarios:
            cases.append(Case(scenario.module, scenario.test.name, status="skipped"))
        else:
            cases.append(run_case(scenario, design, settings, options.waves))
        if cases[-1].text:
            print(cases[-1].text, file=sys.stderr)
        print(f"{scenario.test.name}: {_WORDS[cases[-1].status]}", flush=True)
    write_junit(report, _SUITE, cases)
    return int(any(case.status == "failure" for case in cases))


def _remove_old(report: Path) -> None:
    """No verdict of an earlier run may outlast one that fails to finish."""
    if report.is_file():
        with report.open("rb") as file:
            if f'name="{_SUITE}"'.encode() not in file.read(1024):
                raise ValueError(f"{report} is another program's report: choose another --output")
        report.unlink()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    add, many = parser.add_argument, {"action": "append", "default": []}
    add("scenarios", nargs="*", metavar="SCENARIO", help="by default, all")
    add("--list", action="store_true", help="print the scenarios' names")
    add("--module", metavar="NAME", help="a Python module or file with more cocotb tests", **many)
    add("--preset", choices=PRESETS, help="the configuration to start from")
    add("--set", metavar="FIELD=VALUE", help="change one of its fields", **many)
    add("--verilog", type=Path, metavar="FILE", help="your own Verilog; may be repeated", **many)
    add("--no-backdoor", action="store_false", dest="backdoor", help="reach UB only by commands")
    add("--waves", type=Path, metavar="FILE", help="write one scenario's waves, as .fst or .vcd")
    add("--full", action="store_true", help="take the long form of each scenario")
    folder = {"type": Path, "default": Path("out/bench"), "metavar": "DIR"}
    add("--output", "-o", help="the folder for junit.xml (%(default)s)", **folder)
    return parser


if __name__ == "__main__":
    run_main(main)
