"""Line coverage as an lcov tracefile, which ``genhtml`` and CI services read.

A line may hold several points, such as both sides of an ``if``. Each is then a branch, and the
line has the count of the rarest, so it is covered only if all of them are. No line is waived.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .code import CodeCounts

TEST_NAME = "TN:veclane"

#: From a line of the simulated text to a file and a line in it.
Locator = Callable[[int], tuple[Path, int]]


def tracefile(designs: Iterable[tuple[CodeCounts, Locator]]) -> str:
    files: dict[Path, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for counts, locate in designs:
        for line, hits in counts.lines():
            path, number = locate(line.number)
            files[path][number].append(hits)
    rows = [row for path, lines in files.items() for row in _record(path, lines)]
    return "".join(f"{row}\n" for row in (TEST_NAME, *rows))


def _record(path: Path, lines: dict[int, list[int]]) -> Iterator[str]:
    if len(str(path).splitlines()) > 1:
        raise ValueError(f"lcov cannot name a file with a line break in its path: {str(path)!r}")
    ordered = sorted(lines.items())
    branches = [
        (number, n, hits)
        for number, points in ordered
        if len(points) > 1
        for n, hits in enumerate(points)
    ]
    yield f"SF:{path}"
    yield from (f"BRDA:{number},0,{n},{hits}" for number, n, hits in branches)
    yield f"BRF:{len(branches)}"
    yield f"BRH:{sum(hits > 0 for *_, hits in branches)}"
    yield from (f"DA:{number},{min(points)}" for number, points in ordered)
    yield f"LF:{len(lines)}"
    yield f"LH:{sum(map(all, lines.values()))}"
    yield "end_of_record"
