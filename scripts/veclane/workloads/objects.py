"""JSON objects that hold indices under a key: in one document, or one to a line."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from veclane.io.names import same_name

from .columns import describe_shape, pick_name
from .lines import HEAD_LINES, Text
from .numbers import Cells, is_number, parse_indices
from .sampling import Stream

_MOST_CHARACTERS = 1 << 26
Entry = tuple[int, Any]
"""An object, with the number of its line or of its place in the array."""


def is_json_lines(text: Text) -> bool:
    """Whether the first line is a whole value, and another follows."""
    lines = [line for line in text.head if line.strip()]
    with suppress(ValueError):
        return len(lines) > 1 and json.loads(lines[0]) is not None
    return False


def read_document(text: Text) -> list[Any]:
    """The entries of a JSON array, or one object."""
    pieces, size = [], 0
    for piece in text.pieces():
        pieces.append(piece)
        if (size := size + len(piece)) > _MOST_CHARACTERS:
            raise ValueError(f"a JSON document may have at most {_MOST_CHARACTERS:,} characters")
    document = _parse("".join(pieces), 1)
    return document if isinstance(document, list) else [document]


def read_lines(text: Text) -> Iterator[Entry]:
    return ((n, _parse(line, n)) for n, line in enumerate(text.lines(), 1) if line.strip())


def has_key(entries: Iterable[Any], name: str) -> bool:
    return any(
        same_name(key, name) for entry in entries if isinstance(entry, dict) for key in entry
    )


def read_key(
    entries: Iterator[Entry], place: str, column: str | None, notes: list[str]
) -> Iterator[Stream]:
    """The numbers under one key. ``place`` is what the entries' numbers count."""
    first = list(islice(entries, HEAD_LINES))
    items = [item for _, entry in first if isinstance(entry, dict) for item in entry.items()]
    numeric = {key: None for key, value in items if any(map(is_number, islice(_leaves(value), 1)))}
    names = list(dict(items))
    key = pick_name("key", column, names, list(numeric) if numeric or not column else names, notes)
    if len(items) == len(names) and len(shape := _shape(dict(items)[key])) > 1:
        notes.append(describe_shape(shape, "all"))

    def cells() -> Iterator[Cells]:
        for number, entry in chain(first, entries):
            if not (isinstance(entry, dict) and key in entry):
                raise ValueError(f"{place} {number}: it has no {key!r}")
            yield number, list(_leaves(entry[key]))

    return parse_indices(cells(), is_labelled=True, place=place)


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    else:
        yield str(value)


def _shape(value: object) -> tuple[int, ...]:
    return (len(value), *_shape(value[0])) if isinstance(value, list) and value else ()


def _parse(text: str, first_line: int) -> Any:
    try:
        # A float stays as it is written, which shows whether it lost digits.
        return json.loads(text, parse_float=str)
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg}, at column {error.colno})"
        if text[: error.pos].rstrip().endswith(",") and text[error.pos :][:1] in ("]", "}"):
            cause = "JSON allows no comma after the last item"
        elif text.startswith(("//", "/*", "#"), error.pos):
            cause = "JSON allows no comments"
        raise ValueError(f"line {first_line + error.lineno - 1}: {cause}") from None
