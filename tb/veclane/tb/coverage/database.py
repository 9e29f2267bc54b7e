"""What any number of simulations have covered, and the JSON file in which that is kept."""

import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from veclane.io.atomic import atomic_write
from veclane.io.sealed import SealedFormat
from veclane.io.text import errors_in
from veclane.isa.config import Config

from . import code, sampler
from .code import CodeCounts
from .migrate import renamed
from .points import Bin, all_bins, bins

_FORMAT = SealedFormat("veclane coverage", 2, "contents", zlib.crc32, "a coverage file of veclane")
_DAMAGE = (AttributeError, LookupError, OverflowError, TypeError, ValueError, zlib.error)
#: Between the labels of a bin.
SEPARATOR = " / "


@dataclass
class Coverage:
    """Empty, until others are merged into it."""

    runs: Counter[Config] = field(default_factory=Counter)
    hits: Counter[Bin] = field(default_factory=Counter)
    """Of each bin that some run sampled, even if it was never hit."""
    designs: dict[bytes, CodeCounts] = field(default_factory=dict)
    measured_on: str | None = None
    """The `design_name` of all its runs but the unattributed ones."""
    unattributed_runs: int = 0
    """Those from files of release 0.1, which name no design."""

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
        """Add ``other`` to this one. Raises `ValueError` if it is of another design."""
        if self.measured_on and other.measured_on not in (None, self.measured_on):
            raise ValueError(
                f"it was measured on another design, {other.measured_on}, "
                f"and this is {self.measured_on}: start again without it"
            )
        self.measured_on = self.measured_on or other.measured_on
        self.unattributed_runs += other.unattributed_runs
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
            "measured_on": self.measured_on,
            "unattributed_runs": self.unattributed_runs,
            "runs": [{"config": asdict(config), "count": n} for config, n in self.runs.items()],
            "points": points,
            "designs": [counts.to_json() for counts in self.designs.values()],
        }
        with atomic_write(path) as file:
            file.write(_FORMAT.encode(contents))

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Raises `ValueError` for a file that is damaged, newer, or of another test plan."""
        coverage = cls()
        with errors_in(path):
            contents = _FORMAT.read(Path(path))
            try:
                for run in contents["runs"]:
                    coverage.runs[Config.stored(run["config"])] += int(run["count"])
                coverage.measured_on = (name := contents.get("measured_on")) and str(name)
                unattributed = contents.get("unattributed_runs", coverage.runs.total())
                coverage.unattributed_runs = int(unattributed)
                for point, counts in contents["points"].items():
                    for labels, hits in counts.items():
                        coverage.hits[renamed(point, labels.split(SEPARATOR))] = int(hits)
                for design in contents["designs"]:
                    coverage._add_design(CodeCounts.from_json(design))
            except _DAMAGE as error:
                raise ValueError(f"the file is damaged: {error!r}") from None
            if unknown := coverage.hits.keys() - all_bins():
                point, labels = min(unknown)
                name = f"{point}: {SEPARATOR.join(labels)}"
                raise ValueError(f"it is of another test plan, with the bin {name}: run it again")
        return coverage
