"""Reading the recorder's file, which may be far larger than the memory.

Its last line is ``Z LINES``, with the number of lines before it.
"""

import errno
from collections.abc import Iterator
from pathlib import Path

_X_AS_ZERO = str.maketrans("xXzZ", "0000")


def require_complete(record: Path) -> None:
    """Raise `OSError` if a part of the record is missing, at its end or anywhere else."""
    count, last = 0, b""
    if record.is_file():
        with record.open("rb") as file:
            for last in file:  # noqa: B007
                count += 1
    if last != f"Z {count - 1}\n".encode():
        raise incomplete_file(record)


def incomplete_file(path: Path) -> OSError:
    """The error for a file that a simulator wrote only in part."""
    cause = "the simulator wrote only a part of it: the disk was full, or it was killed"
    return OSError(errno.EIO, cause, str(path))


def lines(record: Path, *kinds: str) -> Iterator[list[str]]:
    """The words of each line of those kinds."""
    starts = tuple(f"{kind} " for kind in kinds)
    with record.open(encoding="ascii") as file:
        yield from (line.split() for line in file if line.startswith(starts))


def numbers(words: list[str], base: int = 10) -> list[int]:
    """With 0 for each digit that a broken design left X or Z."""
    return [int(word.translate(_X_AS_ZERO), base) for word in words]
