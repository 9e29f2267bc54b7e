"""JSON objects that hold indices under a key: in one document, or one to a line."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from .columns import describe_shape, note_unused, pick_name
from .lines import HEAD_LINES, Text
from .method import Method
from .numbers import Cells, is_number, parse_indices
from .spatter import read_spatter
from .workload import Workload, from_stream

_MOST_CHARACTERS = 1 << 26
_JSON_LINES = re.compile(r"\s*\{.*\}\s*\n\s*[{\[]")


def read_objects(text: Text, method: Method, column: str | None, notes: list[str]) -> Workload:
    """Objects with a ``pattern`` or a ``kernel`` are Spatter's, unless ``column`` is a key."""
    if _JSON_LINES.match(text.start):
        lines = enumerate(map(str.rstrip, text.lines()), 1)
        entries, place = ((n, _parse(line, n)) for n, line in lines if line), "line"
    else:
        whole = ""
        for _, piece in text.pieces:
            if len(whole := whole + piece) > _MOST_CHARACTERS:
                raise ValueError(f"a JSON document has at most {_MOST_CHARACTERS:,} characters")
        items = document if isinstance(document := _parse(whole, 1), list) else [document]
        keys = {key.strip().lower() for item in items if isinstance(item, dict) for key in item}
        if keys & {"pattern", "kernel"} and (column or "").lower() not in keys:
            note_unused(column, "a Spatter file", notes)
            return read_spatter(items, method, notes)
        entries, place = enumerate(items, 1), "entry"
    cells = _read_key(entries, place, column, notes)
    return from_stream(parse_indices(cells, method, place), method, notes)


def _read_key(
    entries: Iterator[tuple[int, Any]], place: str, column: str | None, notes: list[str]
) -> Iterator[Cells]:
    """The numbers under one key of each numbered entry. ``place`` is what those numbers count."""
    first = list(islice(entries, HEAD_LINES))
    items = [item for _, entry in first if isinstance(entry, dict) for item in entry.items()]
    numeric = {key: None for key, value in items if is_number(next(_leaves(value), ""))}
    key = pick_name("key", column, list(dict(items)), list(numeric))
    notes.append(f"read the key {key!r}")
    if len(first) == 1 and len(shape := _shape(dict(items)[key])) > 1:
        notes.append(describe_shape(shape, "all"))
    for number, entry in chain(first, entries):
        if not (isinstance(entry, dict) and key in entry):
            raise ValueError(f"{place} {number}: it has no {key!r}")
        yield number, list(_leaves(entry[key]))


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, list):
        return chain.from_iterable(map(_leaves, value))
    return iter([str(value)])


def _shape(value: object) -> tuple[int, ...]:
    return (len(value), *_shape(value[0])) if isinstance(value, list) and value else ()


def _parse(text: str, first_line: int) -> Any:
    try:
        # A float stays as it is written, which shows whether it lost digits.
        return json.loads(text, parse_float=str)
    except json.JSONDecodeError as error:
        line, rest = first_line + error.lineno - 1, text[error.pos :][:20]
        cause = "JSON allows no comments" if rest[:1] in ("#", "/") else f"{error.msg}, at {rest!r}"
        if rest[:1] in ("]", "}") and text[: error.pos].rstrip().endswith(","):
            cause = "JSON allows no comma after the last item"
        raise ValueError(f"line {line}: this is not valid JSON ({cause})") from None
