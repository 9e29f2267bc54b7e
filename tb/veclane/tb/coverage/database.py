"""What any number of simulations have covered, and the JSON file in which that is kept."""

import json
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from veclane.io.atomic import atomic_write
from veclane.isa.config import Config

from . import code, sampler
from .code import CodeCounts
from .migrate import MIGRATIONS
from .points import Bin, all_bins, bins

_FORMAT = "veclane coverage"
_VERSION = len(MIGRATIONS) + 1
#: The lines and toggles of one design take less than 1 MiB.
_MAX_BYTES = 256 << 20
#: Between the labels of a bin.
SEPARATOR = " / "


@dataclass
class Coverage:
    """Empty, until others are merged into it."""

    runs: Counter[Config] = field(default_factory=Counter)
    hits: Counter[Bin] = field(default_factory=Counter)
    """Of each bin that some run sampled, even if it was never hit."""
    designs: dict[bytes, CodeCounts] = field(default_factory=dict)

    @classmethod
    def of(cls, logs: Mapping[str, str], config: Config, verilog: Path) -> Self:
        """What one simulation of ``verilog`` covered, from whichever logs it has."""
        coverage = cls()
        if sampler.LOG in logs:
            counts = map(int, logs[sampler.LOG].split())
            coverage.hits.update(dict(zip(bins(config), counts, strict=True)))
        if code.LOG in logs:
            coverage._add_design(CodeCounts.of(logs[code.LOG], config, verilog.read_bytes()))
        if coverage.hits or coverage.designs:
            coverage.runs[config] = 1
        return coverage

    def merge(self, other: "Coverage") -> None:
        """Add ``other`` to this one."""
        self.runs.update(other.runs)
        self.hits.update(other.hits)
        for counts in other.designs.values():
            self._add_design(counts)

    def _add_design(self, counts: CodeCounts) -> None:
        known = self.designs.get(counts.names)
        self.designs[counts.names] = known + counts if known else counts

    def save(self, path: Path) -> None:
        """Bins go by name, so that a person can search the file."""
        points: dict[str, dict[str, int]] = {}
        for point, labels in filter(self.hits.__contains__, all_bins()):
            points.setdefault(point, {})[SEPARATOR.join(labels)] = self.hits[point, labels]
        contents = {
            "runs": [{"config": asdict(config), "count": n} for config, n in self.runs.items()],
            "points": points,
            "designs": [counts.to_json() for counts in self.designs.values()],
        }
        header = {"format": _FORMAT, "version": _VERSION, "checksum": _checksum(contents)}
        with atomic_write(path) as file:
            file.write(f"{json.dumps(header | {'contents': contents})}\n".encode())

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Raises `ValueError` for a file that is damaged, newer, or of another test plan."""
        version, contents = _read(Path(path))
        coverage = cls()
        try:
            for run in contents["runs"]:
                coverage.runs[Config(**run["config"])] += int(run["count"])
            for point, counts in contents["points"].items():
                for labels, hits in counts.items():
                    each = point, tuple(labels.split(SEPARATOR))
                    for migrate in MIGRATIONS[version - 1 :]:
                        each = migrate(each)
                    coverage.hits[each] = int(hits)
            for design in contents["designs"]:
                coverage._add_design(CodeCounts.from_json(design))
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError, zlib.error) as e:
            raise ValueError(f"{path} is damaged: {e!r}") from None
        if unknown := coverage.hits.keys() - all_bins():
            point, labels = min(unknown)
            name = f"{point}: {SEPARATOR.join(labels)}"
            raise ValueError(f"{path} is of another test plan, with the bin {name}: run it again")
        return coverage


def _read(path: Path) -> tuple[int, Any]:
    """The version and the contents of a file whose header is sound."""
    foreign = f"{path} is not a coverage file of veclane"
    with path.open("rb") as file:
        # A pipe or a device has no size to look at.
        if path.stat().st_size > _MAX_BYTES or len(data := file.read(_MAX_BYTES + 1)) > _MAX_BYTES:
            raise ValueError(f"{foreign}: it is larger than {_MAX_BYTES >> 20} MiB")
    if f'"{_FORMAT}"'.encode() not in data:
        raise ValueError(foreign)
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        raise ValueError(f"{path} is damaged: it is cut short, or not JSON") from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError(foreign)
    version, contents = document.get("version"), document.get("contents")
    if not isinstance(version, int) or version < 1:
        raise ValueError(f"{path} is damaged: its version is wrong")
    if version > _VERSION:
        raise ValueError(f"{path} is of version {version}, which needs a newer veclane: upgrade")
    if document.get("checksum") != _checksum(contents):
        raise ValueError(f"{path} is damaged: its checksum is wrong")
    return version, contents


def _checksum(contents: object) -> int:
    return zlib.crc32(json.dumps(contents, sort_keys=True).encode())
