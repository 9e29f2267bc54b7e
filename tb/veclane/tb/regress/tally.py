"""Add up the random commands in reports of ``veclane regress --json``, and hold them to the goal.

The goal is so many commands with no failure, among which each preset has every kind that it can.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from veclane.io.text import errors_in
from veclane.isa.config import PRESETS
from veclane.toolchain.reporting import reported, run_main

from .kinds import ALL, DRAM, FETCHED, possible_kinds

_GOAL = 1_000_000


def shortfalls(lanes: Mapping[str, Counter[str]], goal: int) -> list[str]:
    total = sum(kinds[ALL] for kinds in lanes.values())
    found = [f"{total:,} commands are fewer than {goal:,}"] if total < goal else []
    for name, config in PRESETS.items():
        if missing := [
            kind for kind in possible_kinds(config) if not lanes.get(name, {}).get(kind)
        ]:
            found.append(f"{name} has run no command of these kinds: {', '.join(missing)}")
    return found


def _print(lanes: Mapping[str, Counter[str]]) -> None:
    columns, total = (ALL, DRAM, FETCHED), sum(lanes.values(), Counter[str]())
    print(*(f"{column:>16}" for column in columns), " on")
    largest_first = sorted(lanes.items(), key=lambda lane: -lane[1][ALL])
    for name, kinds in *largest_first, ("all lanes", total):
        print(*(f"{kinds[column]:>16,}" for column in columns), f" {name}")
    print(
        *(f"{n:>16,}  {kind}" for kind, n in total.most_common() if kind not in columns), sep="\n"
    )


@reported()
def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.tally", description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--goal", type=int, default=_GOAL, help=f"commands ({_GOAL:,})")
    options = parser.parse_args(arguments)
    lanes, problems = defaultdict[str, Counter[str]](Counter), []
    for path in dict.fromkeys(options.reports):
        with errors_in(path):
            match json.loads(path.read_bytes()):
                case {"kinds": dict(kinds), "failures": failures, "not_run": not_run}:
                    problems += [f"{path} did not pass"] * bool(failures or not_run)
                case _:
                    raise ValueError("this is not a report of veclane regress --json")
        for name, counts in kinds.items():
            lanes[name].update(counts)
    _print(lanes)
    problems += shortfalls(lanes, options.goal)
    print(*problems or ["The goal is met, with no mismatch."], sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    run_main(main)
