"""A `Config` from a preset, a TOML file and ``FIELD=VALUE`` settings, each over the one before."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path

from veclane.isa.config import FLAGS, PRESETS, Config

from .names import choose
from .text import errors_in, read_text

_FIELDS = [field.name for field in fields(Config)]
_MOST_CHARACTERS = 1 << 20
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_AMOUNT = re.compile(r"(?:(0x[0-9a-f]+)|([+-]?\d+(?:_\d+)*)) *(?:([km])(?:i?b)?)?")


def read_config(
    preset: str | None = None, file: Path | None = None, settings: Iterable[str] | None = None
) -> Config:
    """Only the final combination has to be one that can be built."""
    base, changes = _read_file(file) if file else (None, {})
    if preset is not None:
        base = choose("preset", preset, PRESETS)
    for setting in settings or ():
        with errors_in(f"--set {setting}"):
            name, equals, value = setting.partition("=")
            if not equals:
                raise ValueError("write it as FIELD=VALUE, such as lanes=4")
            field = choose("field", name, _FIELDS)
            changes[field] = read_field(field, value)
    return replace(PRESETS[base or "default"], **changes)


def _read_file(path: Path) -> tuple[str | None, dict[str, int]]:
    preset, changes = None, {}
    with errors_in(path):
        table = tomllib.loads(read_text(path, _MOST_CHARACTERS))
        if not table:
            raise ValueError("the file sets nothing: write a line such as lanes = 4")
        seen = set()
        for key, value in table.items():
            if isinstance(value, dict):
                raise ValueError(f"[{key}] is a table: put the fields at the top of the file")
            field = choose("key", key, ["preset", *_FIELDS])
            if field in seen:
                raise ValueError(f"{field} is given twice")
            seen.add(field)
            if field == "preset":
                preset = choose("preset", str(value), PRESETS)
            else:
                changes[field] = read_field(field, value)
    return preset, changes


def read_field(field: str, value: object) -> int:
    """An integer, or for one of `FLAGS` a bool."""
    if field not in FLAGS:
        return read_integer(field, value)
    if (word := str(value).strip().lower()) not in _TRUTHS:
        raise ValueError(f"{field} must be true or false, not {value!r}")
    return _TRUTHS[word]


def read_integer(field: str, value: object) -> int:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if amount := _AMOUNT.fullmatch(str(value).strip().lower()):
        return (int(amount[1], 16) if amount[1] else int(amount[2])) * _UNITS[amount[3] or ""]
    raise ValueError(f"{field} must be an integer, such as 64 or 64KiB, not {value!r}")
