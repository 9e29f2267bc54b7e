"""The answer of a sweep, in words for the terminal and as JSON."""

from collections import Counter
from dataclasses import asdict

from veclane.synth.report import DEVICE, LABELS

from .pareto import Standing, name_case, rank, rows_by_case
from .results import CELLS, FAILED, INTERRUPTED, OK, Results

_MAX_REASONS = 8
#: For the sweeps whose table has every design.
_HEADINGS = {
    "none": "The designs, fastest first",
    CELLS: "The designs, fastest for their area first",
}


class Summary:
    """``budget`` has the most of each resource that it limits."""

    def __init__(self, results: Results, budget: dict[str, int]) -> None:
        self.results, self.budget = results, budget
        self.cases = rows_by_case(results)
        self.standings = rank(results, self.cases)
        self.statuses = Counter(row.status for row in results.rows)

    @property
    def heading(self) -> str:
        what = _HEADINGS.get(self.results.synth, "Pareto points")
        if len(self.cases) == 1:
            return f"{what}, on {name_case(next(iter(self.cases)))}"
        return f"{what}, by the geometric mean of {len(self.cases):,} workloads"

    @property
    def failure(self) -> str:
        """Why the sweep did not answer its question in full, if it did not."""
        rows = len(self.results.rows)
        if left := self.statuses[INTERRUPTED]:
            return f"the sweep was interrupted with {left:,} of {rows:,} rows to go"
        if failed := self.statuses[FAILED]:
            return f"{failed:,} of {rows:,} rows failed; results.csv says why"
        if not any(s.on_front for standings in self.standings for s in standings):
            return "no design can be ranked; results.csv says why"
        if not any(map(self.best, self.standings)):
            return f"no design is within {self._limits()}"
        return ""

    def table(self, standings: list[Standing]) -> list[dict[str, str]]:
        """A row for each design worth choosing, with its cells by column."""
        return [self._cells(s) for s in standings if s.on_front or self.results.synth in _HEADINGS]

    def recommendation(self, standings: list[Standing]) -> list[str]:
        if (best := self.best(standings)) is None:
            return [f"No design is within {self._limits()}."]
        design = self.results.designs[best.design]
        within = f" within {self._limits()}" if self.budget else ""
        within = " for its area" if self.results.synth == CELLS else within
        caveat = f", which is too large for an {DEVICE}" if design.fits is False else ""
        lead = "So far, the" if self.statuses[INTERRUPTED] else "The"
        return [f"{lead} fastest{within} is {design.name}{caveat}:", f"  {design.generate}"]

    def notes(self) -> list[str]:
        results = self.results
        reasons = Counter((row.status, row.reason) for row in results.rows if row.status != OK)
        notes = [
            f"{count:,} {'row' if count == 1 else 'rows'} {status}: {reason.splitlines()[0]}"
            for (status, reason), count in reasons.most_common(_MAX_REASONS)
        ]
        if len(reasons) > _MAX_REASONS:
            notes.append(f"results.csv has {len(reasons) - _MAX_REASONS:,} more reasons")
        for case in dict.fromkeys(row.case for row in results.rows):
            if self.cases and case not in self.cases:
                notes.append(f"{name_case(case)} ran on no design, and is left out of the mean")
        uneven = [case for case, rows in self.cases.items() if len({r.elements for r in rows}) > 1]
        if uneven:
            notes.append(
                "these are sized to each design's buffer, so a smaller one did less work, and its "
                f"start-up weighs more: {', '.join(map(name_case, uneven))}"
            )
        ranked = set.intersection(*({s.design for s in each} for each in self.standings))
        if unranked := {row.design for row in results.rows if row.counters} - ranked:
            notes.append(f"designs that did not run every workload are not ranked: {len(unranked)}")
        if too_large := sum(design.fits is False for design in results.designs):
            notes.append(f"designs that are too large for an {DEVICE}: {too_large:,}")
        return [note.rstrip(".:") for note in [*notes, *results.notes]]

    def document(self) -> dict[str, object]:
        memories = [
            {
                "memory": memory,
                "pareto": [self._point(standing) for standing in standings if standing.on_front],
                "best": self._point(best) if (best := self.best(standings)) else None,
            }
            for memory, standings in zip(self.results.memories, self.standings, strict=True)
        ]
        return {"statuses": dict(self.statuses), "answers": memories, "notes": self.notes()}

    def best(self, standings: list[Standing]) -> Standing | None:
        """The first in the ranking that is within the budget."""
        for standing in standings:
            area = self.results.designs[standing.design].area
            if standing.on_front and all(area[name] <= most for name, most in self.budget.items()):
                return standing
        return None

    def _limits(self) -> str:
        return " and ".join(f"{most:,} {LABELS[name]}" for name, most in self.budget.items())

    def _cells(self, standing: Standing) -> dict[str, str]:
        design = self.results.designs[standing.design]
        cells = {"elements/cycle": f"{standing.rate:.3f}", "limit": f"{standing.limit:.2f}"}
        if design.fmax_mhz:
            timed = {"elements/us": f"{standing.throughput:.1f}", "MHz": f"{design.fmax_mhz:.1f}"}
            cells = timed | cells
        if self.results.synth == CELLS:
            efficiency = f"{standing.efficiency:,.4g}" if standing.efficiency else ""
            cells = {"elements/s/area": efficiency, "elements/us": "", "MHz": ""} | cells
        if self.results.synth != "none":
            labels = self.results.resources
            cells |= {
                labels[name]: f"{design.area.get(name, 0):,.0f}" for name in self.results.costs
            }
        return cells | {"design": design.name}

    def _point(self, standing: Standing) -> dict[str, object]:
        design = asdict(self.results.designs[standing.design])
        return {
            **{name: design[name] for name in ("name", "config", "generate", "fmax_mhz")},
            **{"elements_per_cycle": standing.rate, "limit": standing.limit},
            **{name: design["area"].get(name) for name in self.results.resources},
            **(
                {"elements_per_second_per_area": standing.efficiency} if standing.efficiency else {}
            ),
        }
