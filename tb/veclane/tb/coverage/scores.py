"""From counts to figures and reports: what is covered, what is waived, and what falls short."""

from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from veclane.io.atomic import atomic_write
from veclane.io.command_line import describe
from veclane.io.templates import render

from .code import CodeCounts, Line, Wire
from .database import SEPARATOR, Coverage
from .plan import Rule, sections
from .points import all_bins, meanings
from .waivers import WAIVERS, Waiver

LINE_GOAL_PERCENT = 98
_HOLES_NAMED = 3
_TEMPLATE = Path(__file__).with_name("report.html.j2")


class Ratio(NamedTuple):
    hit: int
    total: int

    @staticmethod
    def of(hits: Iterable[int]) -> "Ratio":
        hits = list(hits)
        return Ratio(sum(map(bool, hits)), len(hits))

    def reaches(self, percent: int | Decimal) -> bool:
        return 100 * self.hit >= percent * self.total

    @property
    def percent(self) -> str:
        """Rounded down, so that only all is 100%."""
        return f"{1000 * self.hit // self.total / 10:.1f}%" if self.total else "none"

    def __str__(self) -> str:
        return f"{self.percent} ({self.hit:,} of {self.total:,})"


class PointScore(NamedTuple):
    """Its bins go by their labels."""

    name: str
    meaning: str
    hits: dict[str, int]
    unsampled: list[str]
    """The bins that no run sampled: those of another configuration, or of a later release."""

    @property
    def ratio(self) -> Ratio:
        return Ratio.of(self.hits.values())

    @property
    def holes(self) -> list[str]:
        return [labels for labels, hits in self.hits.items() if not hits]


class LineScore(NamedTuple):
    line: Line
    hits: int
    waiver: Waiver | None


class Block(NamedTuple):
    """Lines with and without the waived ones, and toggles."""

    raw: Ratio
    lines: Ratio
    toggles: Ratio


class DesignScore:
    def __init__(self, counts: CodeCounts) -> None:
        self.name = describe(counts.config)
        self.lines = [
            LineScore(line, hits, next((w for w in WAIVERS if w.covers(line)), None))
            for line, hits in counts.lines()
        ]
        self.wires = counts.wires()
        self.holes = [line for line, hits, waiver in self.lines if not hits and not waiver]
        self.whole = self._block(None)

    def blocks(self) -> dict[str, Block]:
        """The top module, each module in it with all below that, and the RAM."""
        names = {_block_of(entry[0]) for entry in (*self.lines, *self.wires)}
        return {name: self._block(name) for name in sorted(names)}

    def _block(self, name: str | None) -> Block:
        lines = [score for score in self.lines if name in (None, _block_of(score.line))]
        wires = [(wire, hit) for wire, hit in self.wires if name in (None, _block_of(wire))]
        return Block(
            Ratio.of(score.hits for score in lines),
            Ratio.of(score.hits for score in lines if not score.waiver),
            Ratio(sum(hit for _, hit in wires), sum(wire.points for wire, _ in wires)),
        )


class Scores:
    def __init__(self, coverage: Coverage) -> None:
        self.runs = {describe(config): n for config, n in coverage.runs.most_common()}
        self.measured_on, runs = coverage.measured_on, coverage.unattributed_runs
        self.caveats = [f"it counts {runs:,} runs on an unrecorded design"] if runs else []
        self.points = {name: PointScore(name, text, {}, []) for name, text in meanings().items()}
        for name, labels in all_bins():
            point, label = self.points[name], SEPARATOR.join(labels)
            if (name, labels) in coverage.hits:
                point.hits[label] = coverage.hits[name, labels]
            else:
                point.unsampled.append(label)
        self.functional = Ratio.of(coverage.hits.values())
        self.unsampled = len(all_bins()) - self.functional.total
        self.designs = sorted(map(DesignScore, coverage.designs.values()), key=lambda d: d.name)
        lines = [(design, score) for design in self.designs for score in design.lines]
        self.waived = {w: [each for each in lines if each[1].waiver is w] for w in WAIVERS}
        """The lines that each waiver matches, each with its design."""

    def of_rule(self, rule: Rule) -> Ratio:
        return Ratio.of(hits for name in rule.points for hits in self.points[name].hits.values())

    def write_html(self, path: Path) -> None:
        """One page, which loads nothing else."""
        values = {"scores": self, "sections": sections(), "goal": LINE_GOAL_PERCENT}
        page = render(_TEMPLATE, {"grouped": "{:,}".format}, **values)
        with atomic_write(path) as file:
            file.write(page.encode())

    def summary(self) -> list[str]:
        """A few lines for a terminal."""
        found = [f"functional coverage: {self.functional} bins"]
        if not self.functional.total:
            found = ["functional coverage: not sampled"]
        elif self.unsampled:
            found[0] += f"; {self.unsampled} more were not sampled"
        for design in self.designs:
            raw, lines, toggles = design.whole
            found.append(f"{design.name}: lines {lines}, {raw.percent} raw; toggles {toggles}")
        for waiver, lines in self.waived.items() if self.designs else ():
            if hit := sum(bool(score.hits) for _, score in lines):
                found.append(f"waived but hit, {hit} of {len(lines)} lines: {waiver.name}")
            elif not lines:
                found.append(f"a waiver matches no line: {waiver.name}")
        return [*found, *self.caveats]

    def shortfalls(self) -> list[str]:
        """Why coverage is not closed. What was not measured falls short too."""
        found = [f"{self.unsampled} bins were never sampled"] if self.unsampled else []
        found += self.caveats
        for point in self.points.values():
            if holes := point.holes:
                listed = "; ".join(holes[:_HOLES_NAMED] + ["..."] * (len(holes) > _HOLES_NAMED))
                found.append(f"{point.name} lacks {len(holes)} of {len(point.hits)} bins: {listed}")
        for design in self.designs:
            if not (lines := design.whole.lines).reaches(LINE_GOAL_PERCENT):
                found.append(f"lines of {design.name}: {lines}, below {LINE_GOAL_PERCENT}%")
        return found if self.designs else [*found, "no lines were counted"]


def _block_of(part: Line | Wire) -> str:
    return part.module.split(".")[:2][-1]
