"""The JSON of the Spatter benchmark: each entry is ``pattern[j] + delta * i`` for ``i < count``."""

import re
from itertools import accumulate, islice

from veclane.io.names import choose
from veclane.io.text import errors_in

from .workload import OPS, Op, Stream, Workload, as_stream

_OTHER_KERNELS = ("gs", "multigather", "multiscatter")
_DEFAULT_DELTA = 8
_DEFAULT_COUNT = 1024
_MOST_DIMENSIONS = 32
_FORMS = {
    "UNIFORM": "UNIFORM:length:stride[:delta or NR]",
    "MS1": "MS1:length:positions:gaps",
    "LAPLACIAN": "LAPLACIAN:dimensions:order:size",
}


def read_spatter(entries: list[object], length: int) -> Workload:
    """No more than ``length`` indices of an entry are ever computed."""
    streams: dict[Op, list[Stream]] = {op: [] for op in OPS}
    notes = []
    for number, entry in enumerate(entries, 1):
        with errors_in(f"entry {number}"):
            if not isinstance(entry, dict):
                raise ValueError(f"expected an object with a pattern, not {entry!r:.40}")
            keys = {key.strip().lower().replace("_", "-"): value for key, value in entry.items()}
            kernel = choose("kernel", str(keys.get("kernel", "gather")), OPS + _OTHER_KERNELS)
            if kernel in OPS:
                streams[kernel].append(_stream(keys, length))
            else:
                notes.append(f"entry {number} is left out: {kernel} is not one gather or scatter")
    if not any(streams.values()):
        raise ValueError("it has no gather or scatter entry")
    return Workload(streams, notes=tuple(notes))


def _stream(keys: dict[str, object], length: int) -> Stream:
    if "pattern" not in keys:
        raise ValueError("it has no 'pattern'")
    pattern, delta = _pattern(keys["pattern"], length)
    if delta is None:
        delta = _number("delta", keys.get("delta", _DEFAULT_DELTA))
    count = _number("count", keys.get("count", _DEFAULT_COUNT), least=1)
    if size := _number("pattern-size", keys.get("pattern-size", 0)):
        pattern = pattern[:size]
    if boundary := _number("boundary", keys.get("boundary", 0)):
        pattern = [index % boundary for index in pattern]
    if not pattern:
        raise ValueError("the pattern is empty")
    indices = (index + delta * i for i in range(count) for index in pattern)
    return as_stream(list(islice(indices, length)))


def _pattern(pattern: object, length: int) -> tuple[list[int], int | None]:
    """The start of the pattern, and the delta if the pattern sets it."""
    if isinstance(pattern, list):
        return [_number("an index of the pattern", index) for index in pattern[:length]], None
    if ":" not in (text := str(pattern)):
        return _numbers("an index of the pattern", text)[:length], None

    name, *arguments = (part.strip() for part in text.split(":"))
    match choose("kind of pattern", name, _FORMS), arguments:
        case "UNIFORM", [size, stride, *rest] if len(rest) <= 1:
            size, stride = _number("the length", size), _number("the stride", stride)
            delta = None
            if rest:
                delta = size * stride if rest[0].upper() == "NR" else _number("delta", rest[0])
            return [n * stride for n in range(min(size, length))], delta
        case "MS1", [size, positions, gaps]:
            size = min(_number("the length", size), length)
            return _mostly_stride_1(
                size, _numbers("a position", positions), _numbers("a gap", gaps)
            ), None
        case "LAPLACIAN", [_, _, _]:
            dimensions, order, size = (_number("each argument", a, least=1) for a in arguments)
            return _laplacian(dimensions, order, size, length), 1
        case form, _:
            raise ValueError(f"pattern {text!r:.60} is not of the form {_FORMS[form]}")


def _mostly_stride_1(size: int, positions: list[int], gaps: list[int]) -> list[int]:
    if len(gaps) not in (1, len(positions)):
        raise ValueError(f"MS1 has {len(positions)} positions but {len(gaps)} gaps")
    steps = dict(zip(positions, gaps * len(positions), strict=False))
    return [total - 1 for total in accumulate(steps.get(n, 1) for n in range(size))]


def _laplacian(dimensions: int, order: int, size: int, length: int) -> list[int]:
    """A star of ``order`` points each way along each axis, moved to start at 0."""
    if dimensions > _MOST_DIMENSIONS:
        raise ValueError(f"LAPLACIAN has at most {_MOST_DIMENSIONS} dimensions, not {dimensions}")
    arm = dimensions * order

    def reach(point: int) -> int:
        axis, step = divmod(point - 1, order)
        return (step + 1) * size**axis if point else 0

    points = range(-arm, arm + 1)[:length]
    return [reach(arm) + (reach(point) if point > 0 else -reach(-point)) for point in points]


def _numbers(name: str, text: str) -> list[int]:
    return [_number(name, part) for part in re.findall(r"[^\s,;\[\]]+", text)]


def _number(name: str, value: object, *, least: int = 0) -> int:
    number = value
    if isinstance(value, str) and re.fullmatch(r"\s*[+-]?\d+(\.0*)?([eE]\+?\d+)?\s*", value):
        number = float(value)
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    if isinstance(number, bool) or not isinstance(number, int) or number < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r:.40}")
    return number
