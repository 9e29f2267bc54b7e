"""Verilator's line and toggle counts of one Verilog text.

A log has a row for each of some 100,000 points, in an order that depends only on the design. So
the rows' names are read once in a process, and after that only their counts.
"""

import hashlib
import json
import re
import zlib
from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from veclane.hdl.symbols import NO_PROBES, RAM, TOP
from veclane.isa.config import Config

#: The stem of Verilator's log.
LOG = "coverage"

_FIELD = re.compile("\x01(\\w+)\x02([^\x01]*)")
#: A register's first value is no logic, and no run can miss it.
_INITIAL = re.compile(r"\s*(initial|(output )?reg) ")
_ESCAPE = re.compile(r"__0([0-9a-fA-F]{2})")


class Line(NamedTuple):
    """A block of statements, an arm of a ``case``, or one side of an ``if`` or of a ``?:``."""

    module: str
    """The path of its module's one instance, such as ``veclane.reader.lookup``, or the RAM."""
    number: int
    column: int
    kind: str
    text: str


class Wire(NamedTuple):
    """A signal, with a toggle point for each way in which each of its bits can change."""

    module: str
    name: str
    points: int


@dataclass(frozen=True, eq=False)
class CodeCounts:
    """The hits of each `Line`, and a bit for each toggle point that says whether it was hit."""

    config: Config
    names: bytes
    """The lines, the wires and a digest of the Verilog, compressed."""
    hits: NDArray[np.int64]
    toggled: NDArray[np.uint8]

    @classmethod
    def of(cls, log: str, config: Config, verilog: bytes) -> Self:
        rows, digest = log.split("\n"), hashlib.sha256(verilog).hexdigest()
        if (key := (digest, len(rows))) not in _INDEXES:
            _INDEXES[key] = _index(rows, verilog.decode(), digest)
        names, line_rows, toggle_rows = _INDEXES[key]
        hits = [sum(int(rows[n].rpartition(" ")[2]) for n in each) for each in line_rows]
        toggled = np.packbits(np.array([not rows[n].endswith(" 0") for n in toggle_rows], bool))
        return cls(config, names, np.array(hits, np.int64), toggled)

    def __add__(self, other: Self) -> Self:
        return replace(self, hits=self.hits + other.hits, toggled=self.toggled | other.toggled)

    def is_of(self, verilog: bytes) -> bool:
        return self._table("verilog") == hashlib.sha256(verilog).hexdigest()

    def lines(self) -> list[tuple[Line, int]]:
        """Each line, and its hits."""
        lines = [Line(*line) for line in self._table("lines")]
        return list(zip(lines, self.hits.tolist(), strict=True))

    def wires(self) -> list[tuple[Wire, int]]:
        """Each wire, and how many of its points were hit."""
        wires = [Wire(*wire) for wire in self._table("wires")]
        edges = np.cumsum([0, *(wire.points for wire in wires)])
        before = np.concatenate([[0], np.cumsum(np.unpackbits(self.toggled), dtype=np.int64)])
        return list(zip(wires, np.diff(before[edges]).tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        return {
            "config": asdict(self.config),
            "names": b64encode(self.names).decode(),
            "hits": self.hits.tolist(),
            "toggled": b64encode(zlib.compress(self.toggled.tobytes())).decode(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        names, hits = b64decode(saved["names"]), np.array(saved["hits"], np.int64)
        toggled = np.frombuffer(zlib.decompress(b64decode(saved["toggled"])), np.uint8)
        counts = cls(Config.stored(saved["config"]), names, hits, toggled)
        toggles = sum(wire.points for wire, _ in counts.wires())
        if (len(counts.lines()), len(toggled)) != (hits.size, -(-toggles // 8)):
            raise ValueError("the counts do not fit the lines and wires")
        return counts

    def _table(self, name: str) -> Any:
        return json.loads(zlib.decompress(self.names))[name]


#: The `CodeCounts.names` of a log, the rows of each `Line`, and the row of each toggle point.
_Index = tuple[bytes, list[list[int]], list[int]]
_INDEXES: dict[tuple[str, int], _Index] = {}


def _place(line: Line) -> tuple[int, int, bool, str]:
    return line.number, line.column, line.kind.endswith("else"), line.kind


def _index(rows: list[str], verilog: str, digest: str) -> _Index:
    """A RAM's lines are counted once for all its shapes. Probes and watchers are not counted."""
    source = ["", *verilog.split("\n")]
    is_probe, inside = [], False
    for text in source:
        inside = f"`ifndef {NO_PROBES}" in text or (inside and "`endif" not in text)
        is_probe.append(inside)

    lines: dict[Line, list[int]] = defaultdict(list)
    toggles: dict[int, tuple[str, str]] = {}
    for row, text in enumerate(rows):
        point = dict(_FIELD.findall(text.rpartition("'")[0]))
        if point.get("f") != f"{TOP}.v" or is_probe[number := int(point["l"])]:
            continue
        page, _, module = point["page"].partition("/")
        # Verilator appends the values of parameters to a name, and may put a scope above the top.
        is_ram, path = module.partition("__")[0] == RAM, point["h"].split(".")
        module = RAM if is_ram else ".".join(path[path.index(TOP) if TOP in path else 0 :])
        if page == "v_toggle":
            escaped = re.split(r"[\[:]", point["o"])[0]
            toggles[row] = module, _ESCAPE.sub(lambda code: chr(int(code[1], 16)), escaped)
        elif not _INITIAL.match(source[number]):
            # Verilator tells an else from its if by adding one to the column.
            column = int(point["n"]) - point["o"].endswith("else")
            lines[Line(module, number, column, point["o"], source[number])].append(row)
    if not lines:
        raise ValueError(f"Verilator's coverage log has no line of {TOP}.v")

    ordered = sorted(lines, key=_place)
    wires = [Wire(*name, points) for name, points in sorted(Counter(toggles.values()).items())]
    table = json.dumps({"verilog": digest, "lines": ordered, "wires": wires})
    names = zlib.compress(table.encode(), 9)
    return names, [lines[line] for line in ordered], sorted(toggles, key=toggles.__getitem__)
