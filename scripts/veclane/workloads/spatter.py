"""The JSON of the Spatter benchmark: each entry is ``pattern[j] + delta * i`` for ``i < count``.

A pattern is a list, or a string in one of `_FORMS`. ``pattern-size`` and ``boundary`` are
understood, and entries of other kernels than gather and scatter are left out with a note.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from veclane.io.names import choose
from veclane.io.text import errors_in

from .method import Method
from .sampling import Sample, Stream, Window, choose_windows
from .workload import OPS, Op, Workload, require_index

_OTHER_KERNELS = ("gs", "multigather", "multiscatter")
_DEFAULT_DELTA = 8
_DEFAULT_COUNT = 1024
_MOST_DIMENSIONS = 32
#: A pattern that a formula gives is regular, so this much of its start stands for the rest.
_MOST_GENERATED = 1 << 21
#: Each repeat of a pattern is the one before it, shifted. So this many stand for the rest, or this
#: many windows if those are longer.
_SCANNED_REPEATS = 16
_FORMS = {
    "UNIFORM": "UNIFORM:length:stride[:delta or NR]",
    "MS1": "MS1:length:positions:gaps",
    "LAPLACIAN": "LAPLACIAN:dimensions:order:size",
}


@dataclass(frozen=True)
class _Entry:
    pattern: Stream
    delta: int
    total: int
    """The indices in its stream."""
    used: int
    """How many of them, from the start, are looked at."""

    def windows(self, size: int, weight: float = 1) -> Iterator[Window]:
        for start in range(0, self.used, size):
            i, j = np.divmod(np.arange(start, min(start + size, self.used)), len(self.pattern))
            yield Window(self.pattern[j] + self.delta * i, weight)


def read_spatter(items: list[object], method: Method, notes: list[str]) -> Workload:
    entries: dict[Op, list[_Entry]] = {}
    for number, item in enumerate(items, 1):
        with errors_in(f"entry {number}"):
            if not isinstance(item, dict):
                raise ValueError(f"expected an object with a pattern, not {item!r:.40}")
            keys = {key.strip().lower().replace("_", "-"): value for key, value in item.items()}
            kernel = choose("kernel", str(keys.get("kernel", "gather")), OPS + _OTHER_KERNELS)
            if kernel in OPS:
                entries.setdefault(kernel, []).append(_entry(keys, method))
            else:
                notes.append(f"entry {number} is left out: {kernel} is not one gather or scatter")
    if not entries:
        raise ValueError("it has no gather or scatter entry")
    samples: dict[Op, Sample] = {op: _sample(entries[op], method) for op in OPS if op in entries}
    return Workload(samples, notes=tuple(notes))


def _sample(entries: list[_Entry], method: Method) -> Sample:
    if method.length:
        starts = [window for entry in entries for window in entry.windows(method.length)]
        return Sample(starts, "first" if any(e.used < e.total for e in entries) else "all")
    windows = (entry.windows(method.window, entry.total / entry.used) for entry in entries)
    return choose_windows(chain.from_iterable(windows), method)


def _entry(keys: dict[str, object], method: Method) -> _Entry:
    if "pattern" not in keys:
        raise ValueError("it has no 'pattern'")
    pattern, size, delta = _pattern(keys["pattern"])
    if delta is None:
        delta = _number("delta", keys.get("delta", _DEFAULT_DELTA))
    count = _number("count", keys.get("count", _DEFAULT_COUNT), least=1)
    size = min(size, _number("pattern-size", keys.get("pattern-size", 0)) or size)
    if not (pattern := pattern[:size]):
        raise ValueError("the pattern is empty")
    if boundary := _number("boundary", keys.get("boundary", 0)):
        pattern = [index % boundary for index in pattern]
    if size * count >= 1 << 63:
        raise ValueError("it has 2^63 indices or more")

    scanned = _SCANNED_REPEATS * max(len(pattern), method.window)
    used = min(size * count, method.length or scanned)
    pattern, repeats = pattern[:used], (used - 1) // len(pattern)
    require_index(max(pattern) + delta * repeats)
    return _Entry(np.array(pattern, np.int64), delta if repeats else 0, size * count, used)


def _pattern(pattern: object) -> tuple[list[int], int, int | None]:
    """The pattern or its start, its full size, and the delta if the pattern sets it."""
    if isinstance(pattern, list) or ":" not in str(pattern):
        indices = _numbers("an index of the pattern", pattern)
        return indices, len(indices), None

    name, *arguments = (part.strip() for part in str(pattern).split(":"))
    match choose("kind of pattern", name, _FORMS), arguments:
        case "UNIFORM", [size, stride, *rest] if len(rest) <= 1:
            size, stride = _number("the length", size), _number("the stride", stride)
            delta = None
            if rest:
                delta = size * stride if rest[0].upper() == "NR" else _number("delta", rest[0])
            return [n * stride for n in range(min(size, _MOST_GENERATED))], size, delta
        case "MS1", [size, positions, gaps]:
            size = _number("the length", size)
            jumps = _numbers("a position", positions), _numbers("a gap", gaps)
            return _mostly_stride_1(min(size, _MOST_GENERATED), *jumps), size, None
        case "LAPLACIAN", [_, _, _]:
            dimensions, order, size = (_number("each argument", a, least=1) for a in arguments)
            return _laplacian(dimensions, order, size), 2 * dimensions * order + 1, 1
        case form, _:
            raise ValueError(f"pattern {pattern!r:.60} is not of the form {_FORMS[form]}")


def _mostly_stride_1(size: int, positions: list[int], gaps: list[int]) -> list[int]:
    """Spatter waits for each position in turn, so one that is out of order ends the jumps."""
    if len(gaps) not in (1, len(positions)):
        raise ValueError(f"MS1 has {len(positions)} positions but {len(gaps)} gaps")
    pattern, index, jumps = [], -1, 0
    for position in range(size):
        if jumps < len(positions) and positions[jumps] == position:
            index, jumps = index + gaps[jumps % len(gaps)], jumps + 1
        else:
            index += 1
        pattern.append(index)
    return pattern


def _laplacian(dimensions: int, order: int, size: int) -> list[int]:
    """A star of ``order`` points each way along each axis, moved to start at 0."""
    if dimensions > _MOST_DIMENSIONS:
        raise ValueError(f"LAPLACIAN has at most {_MOST_DIMENSIONS} dimensions, not {dimensions}")
    arm = dimensions * order

    def reach(point: int) -> int:
        axis, step = divmod(point - 1, order)
        return (step + 1) * size**axis if point else 0

    points = range(-arm, arm + 1)[:_MOST_GENERATED]
    return [reach(arm) + (reach(point) if point > 0 else -reach(-point)) for point in points]


def _numbers(name: str, given: object) -> list[int]:
    parts = given if isinstance(given, list) else re.findall(r"[^\s,;\[\]]+", str(given))
    return [_number(name, part) for part in parts]


def _number(name: str, value: object, *, least: int = 0) -> int:
    number = value
    if isinstance(value, str) and re.fullmatch(r"\s*[+-]?\d+(\.\d*)?([eE]\+?\d+)?\s*", value):
        number = float(value)
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    if isinstance(number, bool) or not isinstance(number, int) or number < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r:.40}")
    return number
