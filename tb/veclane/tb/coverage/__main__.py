"""Say whether the coverage in a file is closed, and if not, what it lacks."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from veclane.toolchain.reporting import reported, run_main

from .database import Coverage
from .scores import Scores


@reported()
def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("file", type=Path, metavar="coverage.json")
    coverage = Coverage.open(parser.parse_args(arguments).file)
    shortfalls = Scores(coverage).shortfalls()
    print(*shortfalls or ["Coverage is closed."], sep="\n")
    return int(bool(shortfalls))


if __name__ == "__main__":
    run_main(main)
