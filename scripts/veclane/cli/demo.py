"""``veclane demo``."""

import sys
from dataclasses import asdict

from .options import AsJson, ConfigFile, Preset, Settings, Simulator, choose_simulator
from .output import print_json, print_table


def demo(
    backend: Simulator = "icarus",
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Run the four ops on the RTL, check them and print their cycles."""
    from veclane.io.command_line import describe
    from veclane.io.options import read_config
    from veclane.perf.measure import measure
    from veclane.perf.rates import demo_cases
    from veclane.sim import Memory

    backend = choose_simulator(backend)
    config, memory = read_config(preset, config_file, settings), Memory()
    rows = []
    for case, work in demo_cases(config):
        first = " (the first run builds the design)" * (not rows)
        print(f"Simulating {case.name}{first} ...", file=sys.stderr)
        rows.append((case, work, measure(case, backend, config, memory)))

    if as_json:
        results = [
            {"op": case.name, "work": work, case.unit: row.work, "cycles": row.cycles}
            for case, work, row in rows
        ]
        print_json({"backend": backend, "config": asdict(config), "results": results})
        return
    print(f"veclane ({describe(config)}) on {backend}, {memory.describe()}\n")
    lines = [
        [case.name, work, f"{row.cycles:,}", f"{row.rate:.1f}", case.unit]
        for case, work, row in rows
    ]
    print_table(["Op", "work", "cycles", "a cycle", ""], lines, "<<>><")
    print("\nEvery result equals the golden model's and NumPy's.")
