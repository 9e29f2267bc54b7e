"""Reading a DRAMsim3 ``.ini`` file."""

import configparser
import re
from contextlib import suppress
from dataclasses import MISSING, Field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from veclane.io.names import choose
from veclane.io.text import errors_in, read_text

from .device import Device

_MOST_CHARACTERS, _LONGEST_LINE = 1 << 16, 1000
_FIELDS = {field.name.lower(): field for field in fields(Device)}
#: Keys of DRAMsim3's own files that it ignores, and that would be taken for misspellings.
_IGNORED = {"refi", "trtp_l", "trtp_s", "trfc2", "trfc4", "trfcpb", "trrefd", "refresh_period"}
_COMMENT = re.compile(r"[;#].*|\s\(.*\)\s*$")
_SECTIONS = re.compile(r"^(\[.*?\]\s*)+")


def read_device(path: Path) -> Device:
    with errors_in(path):
        texts = _assignments(read_text(path, _MOST_CHARACTERS))
        _require_keys(texts)
        known = {_FIELDS[key]: text for key, text in texts.items() if key in _FIELDS}
        return Device(**{field.name: _value(field, text) for field, text in known.items()})


def _assignments(text: str) -> dict[str, str]:
    """By lower-case key. No two sections share a key, so their names do not matter."""
    lines = [_bare(number, line) for number, line in enumerate(text.splitlines(), 1)]
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(["[all]", *lines])
    except configparser.DuplicateOptionError as error:
        key = _FIELDS[error.option].name if error.option in _FIELDS else error.option
        raise ValueError(f"{key} is given twice") from None
    except configparser.ParsingError as error:
        number = error.errors[0][0] - 1
        raise ValueError(f"line {number} is not KEY = VALUE: {lines[number - 1]!r:.60}") from None
    return {key: value.strip("\"'") for key, value in parser["all"].items()}


def _bare(number: int, line: str) -> str:
    """Without its comment and its section's name.

    configparser would join an indented line to the last value, keep the comment in ``0;``, drop
    what follows a section's name, and take minutes over a long line.
    """
    if len(line) > _LONGEST_LINE:
        raise ValueError(f"line {number} has more than {_LONGEST_LINE:,} characters")
    return _SECTIONS.sub("", _COMMENT.sub("", line).strip())


def _require_keys(texts: dict[str, str]) -> None:
    """A misspelled key must not leave its field at the default."""
    unknown = texts.keys() - _FIELDS.keys() - _IGNORED
    for key, field in _FIELDS.items():
        if key not in texts:
            if close := get_close_matches(key, unknown, n=1, cutoff=0.75):
                raise ValueError(f"{field.name} is missing: is {close[0]!r} meant for it?")
            if field.default is MISSING:
                raise ValueError(f"{field.name} is missing")


def _value(field: Field[Any], text: str) -> Any:
    name, kind = field.name, field.type
    if get_origin(kind) is Literal:
        return choose(name, text, get_args(kind))
    if kind is str:
        return text.lower()
    if kind is bool:
        states = configparser.ConfigParser.BOOLEAN_STATES
        return states[choose(name, text, states)]
    with suppress(ValueError):
        return float(text) if kind is float else int(text)
    wanted = "a number, such as 0.63" if kind is float else "an integer"
    raise ValueError(f"{name} must be {wanted}, not {text!r:.40}")
