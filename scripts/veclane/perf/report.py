"""The figures of a run of ``veclane bench``, as tables and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby

from veclane.io.command_line import describe
from veclane.isa.config import Config
from veclane.sim import Memory
from veclane.workloads.method import PATTERN_LENGTH

from .measure import Measurement, Totals, suite_mean
from .plan import Plan
from .rates import rate_count

Table = tuple[list[str], list[list[str]], str]
"""A header, the rows, and how each column is aligned."""

_FIGURES = ["limit", "bus use", "main stall"]


@dataclass(frozen=True)
class Report:
    plan: Plan
    backend: str
    memory: Memory
    rows: list[Measurement]

    def missed(self) -> list[str]:
        """The rates that are below their targets."""
        return [row.case.name for row in self.rows if row.totals.rate < (self._target(row) or 0)]

    def heading(self) -> str:
        method, config = self.plan.method, describe(self.plan.config)
        heading = f"veclane ({config}) on {self.backend}, at memory latency {self.memory.latency}"
        if not any(row.case.sample for row in self.rows):
            return heading
        elements = f"rows of {method.row:,} " * (method.row > 1) + method.dtype
        place = "as whole jobs, from GM to GM" if method.whole else "with the indices in UB"
        return f"{heading}\nStreams of {elements}, {place}"

    def tables(self) -> Iterator[Table]:
        for name, suite in self._suites().items():
            yield self._rates_table(suite) if name == "rates" else _streams_table(name, suite)

    def document(self) -> dict[str, object]:
        keys = ("workloads", "elements_per_cycle", "limit")
        return {
            "backend": self.backend,
            "config": asdict(self.plan.config),
            "memory": asdict(self.memory),
            "method": asdict(self.plan.method),
            "results": list(map(self._result, self.rows)),
            "geometric_mean": {
                name: dict(zip(keys, suite_mean(suite), strict=True))
                for name, suite in self._suites().items()
                if name != "rates"
            },
            "notes": self.plan.notes,
        }

    def _suites(self) -> dict[str, list[Measurement]]:
        return {name: list(rows) for name, rows in groupby(self.rows, lambda row: row.case.suite)}

    def _target(self, row: Measurement) -> float | None:
        """Targets hold for the default hardware, memory and size."""
        config = self.plan.config
        setup = config, self.memory, rate_count(config, self.plan.method.length)
        return row.case.target if setup == (Config(), Memory(), PATTERN_LENGTH) else None

    def _result(self, row: Measurement) -> dict[str, object]:
        case, totals = row.case, row.totals
        return {
            "workload": case.name,
            "suite": case.suite,
            "built_in": case.built_in,
            case.unit: totals.work,
            "cycles": totals.cycles,
            f"{case.unit}_per_cycle": totals.rate,
            "simulated": case.sample.extent if case.sample else "all",
            f"simulated_{case.unit}": totals.simulated_work,
            "simulated_cycles": totals.simulated_cycles,
            "limit": totals.limit,
            "target": self._target(row),
            "slowest_variant": row.variant or None,
            "bus_words": totals.bus_words,
            "bus_use": totals.bus_use,
            "main_stall": totals.main_stall[0],
            "counters": totals.counters,
        }

    def _rates_table(self, suite: list[Measurement]) -> Table:
        lines, missed = [], self.missed()
        for row in suite:
            case, target = row.case, self._target(row)
            verdict = f"{target:g} {'MISSED' if case.name in missed else 'met'}" if target else ""
            work = f"{row.totals.work:,} {case.unit}"
            lines.append([case.name, work, *_figures(row.totals), verdict, row.variant])
        targets = "target" * any(map(self._target, suite))
        header = ["Rates", "work", "cycles", "work/cycle", *_FIGURES, targets, "slowest variant"]
        return header, lines, "<<>>>><<<"


def _streams_table(op: str, suite: list[Measurement]) -> Table:
    lines = [
        [row.case.name, f"{row.totals.work:,}", *_figures(row.totals), _extent(row)]
        for row in suite
    ]
    count, rate, limit = suite_mean(suite)
    if count > 1:
        lines.insert(count, ["geometric mean", "", "", f"{rate:.3f}", f"{limit:.2f}", "", "", ""])
    header = [op.capitalize(), "elements", "cycles", "elements/cycle", *_FIGURES, "simulated"]
    return header, lines, "<>>>>><<"


def _extent(row: Measurement) -> str:
    if not (sample := row.case.sample) or sample.extent == "all":
        return "all"
    if sample.is_estimate:
        return f"{len(sample.windows)} window" + "s" * (len(sample.windows) > 1)
    return f"first {max(len(window.indices) for window in sample.windows):,}"


def _figures(totals: Totals) -> list[str]:
    stall, share = totals.main_stall
    rates = [f"{totals.rate:.3f}", f"{totals.limit:.2f}"]
    return [f"{totals.cycles:,}", *rates, f"{totals.bus_use:.1%}", f"{stall} {share:.0%}"]
