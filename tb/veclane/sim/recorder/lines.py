"""Reading the recorder's file, which may be far larger than the memory."""

from collections.abc import Iterator
from pathlib import Path

_KNOWN = str.maketrans("xXzZ", "0000")


def lines(record: Path, *kinds: str) -> Iterator[list[str]]:
    """The words of each line of those kinds. A last line that was cut short is left out."""
    starts = tuple(f"{kind} " for kind in kinds)
    with record.open(encoding="ascii") as file:
        for line in file:
            if line.startswith(starts) and line.endswith("\n"):
                yield line.split()


def known(digits: str) -> str:
    """With 0 for each digit that a broken design left unknown."""
    return digits.translate(_KNOWN)


def numbers(words: list[str], base: int = 10) -> list[int]:
    try:
        return [int(word, base) for word in words]
    except ValueError:
        return [int(known(word), base) for word in words]
