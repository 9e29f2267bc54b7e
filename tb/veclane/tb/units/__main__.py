"""Run the benches of the lane's units, or your own copy of one, under Icarus."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from veclane.isa.config import PRESETS
from veclane.sim.errors import SimulationError
from veclane.toolchain.reporting import reported, run_main

from .runner import NAMES, SMALL, load, run, verilog_file

_CONFIGS = {"small": SMALL, **PRESETS}
_PRESET_HELP = "default: small, with two lanes, four cache lines and four transactions in flight"


@reported()
def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if every bench passed and 1 if not. A run that cannot start exits with 2."""
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.runs < 1:
        parser.error(f"--runs must be at least 1, not {options.runs}")
    if options.waves and len(options.benches) != 1:
        parser.error("--waves needs exactly one bench")
    try:
        re.compile(options.test)
    except re.error as error:
        parser.error(f"--test is not a regular expression: {error}")
    benches = {name: load(name) for name in options.benches or NAMES}
    passed = [_passes(name, bench, options) for name, bench in benches.items()]
    return 0 if all(passed) else 1


def _passes(name: str, bench: ModuleType, options: argparse.Namespace) -> bool:
    config = _CONFIGS[options.preset]
    verilog = verilog_file(bench, config)
    for seed in range(options.seed, options.seed + options.runs):
        try:
            run(bench, config, seed=seed, tests=options.test, waves=options.waves, verilog=verilog)
        except SimulationError as error:
            print(error, file=sys.stderr)
            print(f"{name}: FAILED with --preset {options.preset} --seed {seed}", flush=True)
            return False
    print(f"{name}: passed", flush=True)
    return True


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    add = parser.add_argument
    add("benches", nargs="*", metavar="NAME|FILE.py", help=f"by default, all: {', '.join(NAMES)}")
    add("--preset", choices=_CONFIGS, default="small", help=_PRESET_HELP)
    add("--waves", type=Path, metavar="FILE", help="write one bench's .fst or .vcd, pass or fail")
    add("--test", default="", metavar="REGEX", help="run only the tests that match; one must")
    add("--seed", type=int, default=0, metavar="N", help="the first seed (default: 0)")
    add("--runs", type=int, default=1, metavar="N", help="run each bench with this many seeds")
    return parser


if __name__ == "__main__":
    run_main(main)
