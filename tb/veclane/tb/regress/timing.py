"""Hold a small lane to the counters that it is known to show on the regression's kernels.

Most mistakes in a hazard check, a queue or a cache leave every result right, and only cost time.
"""

import argparse
import csv
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from veclane.io.atomic import atomic_write
from veclane.isa.config import PRESETS
from veclane.isa.registers import COUNTERS
from veclane.sim.design import Design, verilog_file
from veclane.sim.errors import SimulationError

from .random_test import draw_test
from .runner import run_test

#: Small, but with every block: two lanes, both caches, both address generators and arithmetic.
SMALL = replace(
    PRESETS["tiny"],
    lanes=2,
    ub_bytes=8192,
    outstanding=8,
    cache_lines=8,
    address_generators=2,
    arithmetic=True,
)
_RECORD = Path(__file__).with_name("timing.csv")
_SEEDS = 200


def recorded() -> dict[int, dict[str, int]]:
    """The counters of each seed on `SMALL`, with no back door."""
    rows = csv.DictReader(_RECORD.read_text(encoding="utf-8").splitlines())
    return {int(row["seed"]): {name: int(row[name]) for name in COUNTERS} for row in rows}


def measure(seed: int, backend: str, design: Design | None = None) -> dict[str, int]:
    """On the generated lane, or on another ``design`` of `SMALL`."""
    design = replace(design or Design(verilog_file(SMALL)), backdoor=False)
    verdict = run_test(draw_test(seed, SMALL), design, backend)
    if verdict.failure:
        raise SimulationError(f"seed {seed}: {verdict.failure}")
    return {name: verdict.counters[name] for name in COUNTERS}


def difference(now: dict[str, int], before: dict[str, int]) -> str | None:
    """The first counter that has changed."""
    changed = (name for name in COUNTERS if now[name] != before[name])
    return next((f"{name} is {now[name]:,}, not {before[name]:,}" for name in changed), None)


def _is_paced_by_the_lane(seed: int) -> bool:
    """Stalls, pushes and a ring would make the cycles depend on the bench as well."""
    test = draw_test(seed, SMALL)
    return not (test.memory.stall or test.host.pushed or test.host.fetched)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.timing", description=__doc__)
    parser.add_argument("--record", action="store_true", help="accept the counters of today's lane")
    if parser.parse_args(arguments).record:
        seeds = filter(_is_paced_by_the_lane, range(_SEEDS))
        rows = [("seed", *COUNTERS), *((n, *measure(n, "verilator").values()) for n in seeds)]
        with atomic_write(_RECORD) as file:
            file.write("".join(",".join(map(str, row)) + "\n" for row in rows).encode())
        return 0
    known, changed = recorded(), 0
    for seed, before in known.items():
        if change := difference(measure(seed, "verilator"), before):
            print(f"seed {seed}: {change}")
            changed += 1
    print(f"{len(known) - changed} of {len(known)} seeds show their recorded counters.")
    return int(changed > 0)


if __name__ == "__main__":
    sys.exit(main())
