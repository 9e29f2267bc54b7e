"""Run the whole lane's scenarios under Icarus, on the generated Verilog or on your own."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from veclane.isa.config import PRESETS, Config
from veclane.sim.design import verilog_file
from veclane.sim.errors import SimulationError, ToolError

from .runner import find_scenarios, run_scenarios

_FIELDS = [field.name for field in fields(Config)]


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if every scenario passed and 1 if not. A run that cannot start exits with 2."""
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if options.waves and len(options.scenarios) != 1:
        parser.error("--waves needs exactly one scenario")
    try:
        known = find_scenarios(options.module)
        if options.list:
            print(*known, sep="\n")
            return 0
        if unknown := [name for name in options.scenarios if name not in known]:
            parser.error(f"unknown scenario {unknown[0]!r}: --list shows them")
        config = replace(PRESETS[options.preset], **dict(options.set))
        verilog = options.verilog or verilog_file(config)
        passed = [_passes(name, verilog, config, options) for name in options.scenarios or known]
    except (OSError, ToolError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    return 0 if all(passed) else 1


def _passes(name: str, verilog: Path, config: Config, options: argparse.Namespace) -> bool:
    try:
        run_scenarios(
            verilog,
            config,
            [name],
            backdoor=not options.no_backdoor,
            full=options.full,
            waves=options.waves,
            modules=options.module,
        )
    except SimulationError as error:
        print(error, file=sys.stderr)
        print(f"{name}: FAILED", flush=True)
        return False
    print(f"{name}: passed", flush=True)
    return True


def _setting(text: str) -> tuple[str, int]:
    field, _, value = text.partition("=")
    if field not in _FIELDS or not value.isdecimal():
        choices = ", ".join(_FIELDS)
        raise argparse.ArgumentTypeError(f"{text!r} is not FIELD=INTEGER, with one of {choices}")
    return field, int(value)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    add, many = parser.add_argument, {"action": "append", "default": []}
    add("scenarios", nargs="*", metavar="SCENARIO", help="by default, all")
    add("--list", action="store_true", help="print the scenarios' names")
    add("--preset", choices=PRESETS, default="default", help="the configuration to start from")
    add("--set", type=_setting, metavar="FIELD=VALUE", help="change one of its fields", **many)
    add("--verilog", type=Path, metavar="FILE", help="your own Verilog of that configuration")
    add("--no-backdoor", action="store_true", help="reach UB with commands, as in a netlist")
    add("--module", metavar="NAME", help="a Python module with more scenarios", **many)
    add("--waves", type=Path, metavar="FILE", help="write one scenario's waves, as .fst or .vcd")
    add("--full", action="store_true", help="take the long form of each sweep")
    return parser


if __name__ == "__main__":
    sys.exit(main())
