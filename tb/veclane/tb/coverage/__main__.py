"""Say whether the coverage in a file is closed, and if not, what it lacks."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .database import Coverage
from .scores import Scores


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("file", type=Path, metavar="coverage.json")
    try:
        coverage = Coverage.open(parser.parse_args(arguments).file)
    except (OSError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    shortfalls = Scores(coverage).shortfalls()
    print(*shortfalls or ["Coverage is closed."], sep="\n")
    return int(bool(shortfalls))


if __name__ == "__main__":
    sys.exit(main())
