"""A user's Liberty file: a checked copy, and the timing of its flip-flop."""

import re
from dataclasses import dataclass
from pathlib import Path

from veclane.io.atomic import atomic_write
from veclane.io.text import as_text, open_bytes

#: The copy's name, so that no script holds a user's path.
LIBRARY = "cells.lib"
_MAX_CHARACTERS = 1 << 30
_CHUNK = 1 << 20
_NANOSECONDS = {"ps": 1e-3, "ns": 1.0, "us": 1e3}


@dataclass(frozen=True)
class FlipFlop:
    """The times are the slower edge's, at each table's first point: a light load, a sharp clock."""

    area: float
    clock_to_q_ns: float
    setup_ns: float


def copy_library(source: Path, work: Path) -> None:
    """Decompressed, and in the encoding and the line endings that Yosys reads."""
    with open_bytes(source) as file, atomic_write(work / LIBRARY) as copy:
        text = as_text(file)
        chunk, size = text.read(_CHUNK), 0
        if not re.search(r"\blibrary\s*\(", chunk):
            raise ValueError("this is not a Liberty file: it does not open a library (NAME)")
        while chunk:
            if (size := size + len(chunk)) > _MAX_CHARACTERS:
                raise ValueError(f"a library may have at most {_MAX_CHARACTERS:,} characters")
            copy.write(chunk.encode())
            chunk = text.read(_CHUNK)


def read_flip_flop(work: Path, cell: str, area: float) -> FlipFlop | None:
    """None if the library has no timing for that cell."""
    text = re.sub(r"/\*.*?\*/", " ", (work / LIBRARY).read_text("utf-8"), flags=re.DOTALL)
    unit = re.search(r'\btime_unit\s*:\s*"?([\d.]+)\s*([pnu]s)', text, re.IGNORECASE)
    scale = float(unit[1]) * _NANOSECONDS[unit[2].lower()] if unit else 1.0
    group = re.search(
        rf'\bcell\s*\(\s*"?{re.escape(cell)}"?\s*\)((?s:.*?))(?:\bcell\s*\(|\Z)', text
    )
    arcs = re.split(r"\btiming\s*\(", group[1] if group else "")

    def slowest(kind: str, tables: str) -> float | None:
        first_value = rf'\b(?:{tables})\s*\([^}}]*?\bvalues\s*\([\s\\"]*([-+.\deE]+)'
        wanted = (arc for arc in arcs if re.search(rf'\btiming_type\s*:\s*"?{kind}', arc))
        times = (float(value) * scale for arc in wanted for value in re.findall(first_value, arc))
        return max(times, default=None)

    clock_to_q = slowest("rising_edge", "cell_rise|cell_fall")
    setup = slowest("setup_rising", "rise_constraint|fall_constraint")
    return None if clock_to_q is None or setup is None else FlipFlop(area, clock_to_q, setup)
