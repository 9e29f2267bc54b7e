"""Surfer's command file, and the mapping translators that it names, for Surfer 0.6 or later."""

import os
import shlex
from math import log2
from pathlib import Path
from zlib import crc32

from .dump import Signal
from .wave_config import Trace, WaveConfig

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


def files(config: WaveConfig, dump: Path) -> dict[Path, str]:
    rows, formats, mappings = [], [], {}
    for group, traces in config.groups.items():
        rows.append(f"divider_add {group}")
        for signal, trace in _nameable(traces, config).items():
            if signal is trace.signal and trace.is_decimal:
                name = _mapping_name(trace, dump) if trace.names else "Unsigned"
                if trace.names:
                    entries = (f"{code} {text}" for code, text in trace.names.items())
                    lines = [f"Bits = {signal.width}", *entries]
                    mappings[dump.parent / MAPPINGS / name] = _text(lines)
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


def _nameable(traces: list[Trace], config: WaveConfig) -> dict[Signal, Trace]:
    """A command takes every dot as a scope's, so a struct stands in for its fields."""
    found = {}
    for trace in traces:
        _, dot, fields = trace.signal.name.partition(".")
        whole = config.lane.find(trace.path.removesuffix(dot + fields))
        if whole and not (dot and trace.names):
            found[whole] = trace
    return found


def _mapping_name(trace: Trace, dump: Path) -> str:
    """The dumps in a folder share their mappings, but for the names of their commands."""
    if not trace.table.endswith("commands"):
        return f"veclane_{trace.table}_{trace.signal.width}"
    return f"veclane_{trace.table}_{crc32(ascii(dump.stem).encode()):08x}"


def _text(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
