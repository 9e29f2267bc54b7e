"""JSON: an array of numbers, objects that hold indices under a key, or Spatter's entries."""

import json
from typing import Any

from veclane.io.names import choose, same_name
from veclane.io.text import errors_in

from .nested import elements, is_one_column
from .spatter import read_spatter
from .workload import Workload, index_list, whole_numbers


def read_json(text: str, length: int, column: str | None) -> Workload:
    document = _parse(text)
    items = document if isinstance(document, list) else [document]
    keys = dict.fromkeys(key for item in items if isinstance(item, dict) for key in item)
    if any(same_name(key, "pattern") or same_name(key, "kernel") for key in keys):
        with errors_in("read as Spatter patterns"):
            return read_spatter(items, length)
    if keys:
        if not (column and is_one_column(column)):
            raise ValueError(
                "its objects have no 'pattern', as Spatter's do: "
                f"choose a key with --column: {', '.join(keys):.200}"
            )
        items, column = _values(items[:length], choose("key", column, keys)), None
    notes: list[str] = []
    return index_list(whole_numbers(elements(items, length, column, notes)), notes)


def _values(entries: list[Any], key: str) -> list[object]:
    for number, entry in enumerate(entries, 1):
        if not (isinstance(entry, dict) and key in entry):
            raise ValueError(f"entry {number}: it has no {key!r}")
    return [entry[key] for entry in entries]


def _parse(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg}, at column {error.colno})"
        if text[: error.pos].rstrip().endswith(",") and text[error.pos :][:1] in ("]", "}"):
            cause = "JSON allows no comma after the last item"
        elif text.startswith(("//", "/*", "#"), error.pos):
            cause = "JSON allows no comments"
        raise ValueError(f"line {error.lineno}: {cause}") from None
