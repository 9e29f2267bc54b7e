"""The JSON of the Spatter benchmark: each entry is ``pattern[j] + delta * i`` for ``i < count``.

A pattern is a list, or a string in one of `_FORMS`. ``pattern-size`` and ``boundary`` are
understood, and entries of other kernels than gather and scatter are left out with a note.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal

import numpy as np

from veclane.io.names import choose
from veclane.io.text import errors_in

from .method import Method
from .sampling import Sample, Stream, Window, choose_windows
from .workload import OPS, Op, Workload, require_index

_KERNELS = (*OPS, "gs", "multigather", "multiscatter")
_DEFAULT_DELTA, _DEFAULT_COUNT = 8, 1024
_MOST_GENERATED = 1 << 24
#: Each repeat of a pattern is the one before it, shifted. So this many stand for the rest, or this
#: many windows if those are longer.
_SCANNED_REPEATS = 4
_FORMS = {
    "UNIFORM": "UNIFORM:length:stride[:delta or NR]",
    "MS1": "MS1:length:positions:gaps",
    "LAPLACIAN": "LAPLACIAN:dimensions:order:size",
}

_Entry = Callable[[], Iterator[Window]]
"""Makes the windows of one entry."""


def read_spatter(items: list[object], method: Method, notes: list[str]) -> Workload:
    entries: dict[Op, list[_Entry]] = {}
    for number, item in enumerate(items, 1):
        with errors_in(f"Spatter entry {number}"):
            keys = item if isinstance(item, dict) else {}
            keys = {key.strip().lower().replace("_", "-"): value for key, value in keys.items()}
            if (kernel := choose("kernel", str(keys.get("kernel", "gather")), _KERNELS)) in OPS:
                entries.setdefault(kernel, []).append(_windows(keys, method))
            else:
                notes.append(f"entry {number} is left out: {kernel} is not one gather or scatter")
    if not entries:
        raise ValueError("it has no gather or scatter entry")

    def sample(op: Op) -> Sample:
        return choose_windows(lambda: (w for entry in entries[op] for w in entry()), method)

    return Workload({op: sample(op) for op in entries}, notes=tuple(notes))


def _windows(keys: dict[str, object], method: Method) -> _Entry:
    """The start of an entry's stream. Without a length, it is weighted to stand for the rest."""
    if "pattern" not in keys:
        raise ValueError("it has no 'pattern'")
    pattern, delta = _pattern(keys["pattern"], _number("delta", keys.get("delta", _DEFAULT_DELTA)))
    pattern = pattern[: _number("pattern-size", keys.get("pattern-size", 0)) or None]
    if boundary := _number("boundary", keys.get("boundary", 0)):
        pattern %= boundary
    if not (total := len(pattern) * _number("count", keys.get("count", _DEFAULT_COUNT), least=1)):
        raise ValueError("the pattern is empty")
    used = min(total, method.length or _SCANNED_REPEATS * max(len(pattern), method.window))
    require_index(int(pattern[:used].max()) + delta * ((used - 1) // len(pattern)))

    size, weight = method.length or method.window, 1 if method.length else total / used

    def windows() -> Iterator[Window]:
        for start in range(0, used, size):
            repeat, place = np.divmod(np.arange(start, min(start + size, used)), len(pattern))
            yield Window(pattern[place] + repeat * delta, weight)

    return windows


def _pattern(pattern: object, delta: int) -> tuple[Stream, int]:
    """The pattern, and the delta, which some forms set."""
    if isinstance(pattern, list) or ":" not in str(pattern):
        return np.array(_numbers("an index of the pattern", pattern), np.int64), delta
    name, *arguments = (part.strip() for part in str(pattern).split(":"))
    match choose("kind of pattern", name, _FORMS), arguments:
        case "UNIFORM", [size, stride, *rest] if len(rest) <= 1:
            size, stride = _length(size), require_index(_number("the stride", stride))
            if rest:
                delta = size * stride if rest[0].upper() == "NR" else _number("delta", rest[0])
            return np.arange(size) * stride, delta
        case "MS1", [size, positions, gaps]:
            jumps = _numbers("a position", positions), _numbers("a gap", gaps)
            return _mostly_stride_1(_length(size), *jumps), delta
        case "LAPLACIAN", [_, _, _]:
            return _laplacian(*(_number("each argument", a, least=1) for a in arguments)), 1
        case form, _:
            raise ValueError(f"pattern {pattern!r:.60} is not of the form {_FORMS[form]}")


def _mostly_stride_1(size: int, positions: list[int], gaps: list[int]) -> Stream:
    """Spatter waits for each position in turn, so one that is out of order ends the jumps."""
    if len(gaps) not in (1, len(positions)):
        raise ValueError(f"MS1 has {len(positions)} positions but {len(gaps)} gaps")
    steps, previous = np.ones(size, np.int64), -1
    for number, position in enumerate(positions):
        if not previous < position < size:
            break
        steps[position], previous = require_index(gaps[number % len(gaps)]), position
    return steps.cumsum() - 1


def _laplacian(dimensions: int, order: int, size: int) -> Stream:
    """A star of ``order`` points each way along each axis, moved to start at 0."""
    _length(2 * dimensions * order + 1)
    strides = [require_index(size**axis) for axis in range(dimensions)]
    arm = np.outer(strides, np.arange(1, order + 1)).ravel()
    return np.r_[-arm[::-1], 0, arm] + arm[-1]


def _length(value: object) -> int:
    if (length := _number("the length", value)) > _MOST_GENERATED:
        raise ValueError(f"a pattern has at most {_MOST_GENERATED:,} indices, not {length:,}")
    return length


def _numbers(name: str, given: object) -> list[int]:
    parts = given if isinstance(given, list) else re.findall(r"[^\s,;\[\]]+", str(given))
    return [_number(name, part) for part in parts]


def _number(name: str, value: object, *, least: int = 0) -> int:
    with suppress(ArithmeticError):
        if least <= (number := Decimal(str(value))) < 1 << 63 and number == int(number):
            return int(number)
    raise ValueError(f"{name} must be a whole number from {least} to 2^63, not {value!r:.40}")
