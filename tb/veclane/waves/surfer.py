"""Surfer's command file, and the mapping translators that it names, for Surfer 0.6 or later."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from math import log2
from pathlib import Path
from zlib import crc32

from .dump import Signal
from .lane import Lane
from .layout import COMMANDS, Row
from .wave_config import WaveConfig

SUFFIX = ".sucl"
#: Surfer looks here, under the folder in which it is started.
MAPPINGS = Path(".surfer/mappings")

_MOST_MARKERS = 250
#: Surfer writes a row's place in hexadecimal, with letters for digits.
_ROW_DIGITS = str.maketrans("0123456789abcdef", "abcdefghijklmnop")


def command_line(dump: Path) -> str:
    """What to type to open a dump with its command file."""
    dump = Path(os.path.abspath(dump))
    there = "" if dump.parent == Path.cwd() else f"cd {shlex.quote(str(dump.parent))} && "
    names = (f"./{path.name}" for path in (dump.with_suffix(SUFFIX), dump))
    return there + shlex.join(["surfer", "--command-file", *names])


def files(config: WaveConfig, lane: Lane, dump: Path) -> dict[Path, str]:
    rows, formats, mappings = [], [], {}
    for group, members in config.groups.items():
        rows.append(f"divider_add {group}")
        for row, signal in _nameable(members, lane):
            name = "Unsigned" if row.decimal or row.table else None
            if row.table and (table := config.tables[row.table]):
                name = _mapping_name(row.table, signal.width, dump)
                lines = [f"Bits = {signal.width}", *(f"{n} {text}" for n, text in table.items())]
                mappings[dump.parent / MAPPINGS / name] = _text(lines)
            if name:
                place = f"{len(rows):x}".translate(_ROW_DIGITS)
                formats += [f"item_focus {place}", f"item_set_format {name}"]
            rows.append(f"variable_add {signal.full_name}")
    markers = [
        f"marker_set {marker.label.replace(' ', '_')} {marker.time}"
        for marker in config.nearest_markers(_MOST_MARKERS)
    ]
    halvings = int(log2(max(config.whole.stop / len(config.viewport), 1)))
    # The view follows the cursor, if that is out of view.
    places = (config.viewport[len(config.viewport) // 2], config.cursor)
    viewport = ["zoom_fit", *["zoom_in"] * halvings, *(f"cursor_set {time}" for time in places)]
    commands = [*rows, *formats, "item_unfocus", *markers, "item_unfocus", *viewport]
    return {**mappings, dump.with_suffix(SUFFIX): _text(commands)}


def _nameable(rows: list[tuple[Row, Signal]], lane: Lane) -> Iterator[tuple[Row, Signal]]:
    """A command takes every dot as a scope's, so a struct stands in for its fields."""
    structs = set()
    for row, signal in rows:
        struct = row.signal.removesuffix(signal.name) + signal.name.partition(".")[0]
        if "." not in signal.name:
            yield row, signal
        elif not row.table and struct not in structs and (whole := lane.find(struct)):
            structs.add(struct)
            yield replace(row, decimal=False), whole


def _mapping_name(table: str, width: int, dump: Path) -> str:
    """The dumps in a folder share their mappings, but for the names of their commands."""
    if table not in COMMANDS.values():
        return f"veclane_{table}_{width}"
    stem = re.sub(r"\W", "_", dump.stem, flags=re.ASCII)[:40]
    return f"veclane_{table}_{stem}_{crc32(ascii(dump.stem).encode()):08x}"


def _text(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
