"""What any number of simulations have covered."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from veclane.io.atomic import atomic_write
from veclane.isa.config import Config

from . import code, file, report, sampler
from .code import CodeCounts
from .points import all_bins, bins
from .scores import Scores
from .totals import Totals


class Coverage:
    """Empty, until others are merged into it. It needs no file but its own, and pickles small."""

    def __init__(self) -> None:
        self.totals = Totals()

    @classmethod
    def of(cls, logs: Mapping[str, str], config: Config, verilog: Path) -> Self:
        """What one session of ``verilog`` covered, from whichever logs it has."""
        coverage = cls()
        totals = coverage.totals
        if sampler.LOG in logs:
            hits, numbers = np.array(logs[sampler.LOG].split(), np.int64), _numbers(config)
            if len(hits) != len(numbers):
                raise ValueError(
                    f"the watcher's log has {len(hits)} counts, not the {len(numbers)} "
                    "of this configuration's bins"
                )
            totals.hits[numbers], totals.sampled[numbers] = hits, True
        if code.LOG in logs:
            totals.add_design(CodeCounts.of(logs[code.LOG], config, verilog.read_bytes()))
        if sampler.LOG in logs or code.LOG in logs:
            totals.runs[config] = 1
        return coverage

    def merge(self, other: "Coverage") -> None:
        """Add ``other`` to this one."""
        self.totals.add(other.totals)

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(path) as stream:
            stream.write(file.encode(self.totals))

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Raises `ValueError` for a file that is damaged, newer, or of another test plan."""
        coverage = cls()
        try:
            coverage.totals = file.read(Path(path))
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)} {error}") from None
        return coverage

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """One page, which loads nothing else."""
        with atomic_write(path) as stream:
            stream.write(report.html(Scores(self.totals)).encode())

    def summary(self) -> list[str]:
        """A few lines for a terminal."""
        return Scores(self.totals).summary()

    def shortfalls(self) -> list[str]:
        """Empty if every bin that was sampled is hit, and each design's lines meet the goal."""
        return Scores(self.totals).shortfalls()

    def omissions(self) -> list[str]:
        """Empty if every bin of the test plan was sampled, and lines were counted."""
        scores = Scores(self.totals)
        found = [f"{scores.unsampled} bins were never sampled"] if scores.unsampled else []
        return found if scores.designs else [*found, "no lines were counted"]


@cache
def _numbers(config: Config) -> NDArray[np.intp]:
    return np.array([all_bins()[each] for each in bins(config)], np.intp)
