"""The figures of a run of ``veclane bench``, as tables and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from statistics import geometric_mean

from veclane.io.command_line import describe
from veclane.isa.config import Config
from veclane.isa.registers import CYCLE_CLASSES
from veclane.sim import Memory
from veclane.workloads.method import PATTERN_LENGTH, Method

from .case import Case
from .measure import Totals
from .plan import Plan
from .rates import rate_count

Table = tuple[list[str], list[list[str]], str]
"""A header, the rows, and how each column is aligned."""
Rows = dict[Case, Totals]

_FIGURES = ["limit", "bus use", "main stall"]
_STALL = "stall_"


@dataclass(frozen=True)
class Report:
    plan: Plan
    backend: str
    config: Config
    memory: Memory
    rows: Rows

    def missed(self) -> list[str]:
        """The rates that are below their targets."""
        return [c.name for c, totals in self.rows.items() if totals.rate < (self._target(c) or 0)]

    def heading(self) -> str:
        method, config = self.plan.method, describe(self.config)
        heading = f"veclane ({config}) on {self.backend}, {self.memory.describe()}"
        if not any(case.sample for case in self.rows):
            return heading
        elements = f"rows of {method.row:,} " * (method.row > 1) + method.dtype
        place = "as whole jobs, from GM to GM" if method.whole else "with the indices in UB"
        return f"{heading}\nStreams of {elements}, {place}"

    def tables(self) -> Iterator[Table]:
        for name, suite in self._suites().items():
            yield self._rates_table(suite) if name == "rates" else _streams_table(name, suite)

    def notes(self) -> Iterator[str]:
        yield from self.plan.notes
        method, most = self.plan.method, self.plan.method.capacity(self.config)
        windows = [window for case in self.rows if case.sample for window in case.sample.windows]
        if not method.whole and any(len(window.indices) > most for window in windows):
            yield (
                f"streams run in pieces of {most:,} indices, each from an empty cache, "
                f"to fit ub_bytes={self.config.ub_bytes}"
            )
        if "rates" in self._suites():
            if (shrink := PATTERN_LENGTH // rate_count(self.config, method.length)) > 1:
                yield f"the rates run at 1/{shrink} of their size, to fit UB and --length"
            if method != Method(method.length):
                yield "--dtype, --row and --whole do not change the rates"

    def document(self) -> dict[str, object]:
        keys = ("workloads", "elements_per_cycle", "limit")
        streams = {name: suite for name, suite in self._suites().items() if name != "rates"}
        means = {name: dict(zip(keys, suite_mean(streams[name]), strict=True)) for name in streams}
        return {
            "backend": self.backend,
            "config": asdict(self.config),
            "memory": asdict(self.memory),
            "method": asdict(self.plan.method),
            "results": [self._result(*row) for row in self.rows.items()],
            "geometric_mean": means,
            "notes": list(self.notes()),
        }

    def _suites(self) -> dict[str, Rows]:
        suites = groupby(self.rows.items(), lambda row: row[0].suite)
        return {name: dict(rows) for name, rows in suites}

    def _target(self, case: Case) -> float | None:
        """Targets hold for the default hardware, memory and size."""
        setup = self.config, self.memory, rate_count(self.config, self.plan.method.length)
        return case.target if setup == (Config(), Memory(), PATTERN_LENGTH) else None

    def _result(self, case: Case, totals: Totals) -> dict[str, object]:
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
            "target": self._target(case),
            "slowest_variant": totals.variant or None,
            "bus_words": totals.bus_words,
            "bus_use": _bus_use(totals),
            "main_stall": _main_stall(totals),
            "counters": totals.counters,
        }

    def _rates_table(self, suite: Rows) -> Table:
        lines, missed = [], self.missed()
        for case, row in suite.items():
            target = self._target(case)
            verdict = f"{target:g} {'MISSED' if case.name in missed else 'met'}" if target else ""
            work = f"{row.work:,} {case.unit}"
            lines.append([case.name, work, *_figures(row), verdict, row.variant])
        targets = "target" * any(map(self._target, suite))
        header = ["Rates", "work", "cycles", "work/cycle", *_FIGURES, targets, "slowest variant"]
        return header, lines, "<<>>>><<<"


def suite_mean(suite: Rows) -> tuple[int, float, float]:
    """How many rows count, and the geometric means of their rates and of their limits.

    Built-in patterns count only when no file is there.
    """
    rows = [row for case, row in suite.items() if not case.built_in] or suite.values()
    return len(rows), geometric_mean(r.rate for r in rows), geometric_mean(r.limit for r in rows)


def _streams_table(op: str, suite: Rows) -> Table:
    lines = [[c.name, f"{row.work:,}", *_figures(row), _extent(c)] for c, row in suite.items()]
    count, rate, limit = suite_mean(suite)
    if count > 1:
        lines.insert(count, ["geometric mean", "", "", f"{rate:.3f}", f"{limit:.2f}", "", "", ""])
    header = [op.capitalize(), "elements", "cycles", "elements/cycle", *_FIGURES, "simulated"]
    return header, lines, "<>>>>><<"


def _extent(case: Case) -> str:
    if not (sample := case.sample) or sample.extent == "all":
        return "all"
    if sample.is_estimate:
        return f"{len(sample.windows)} window" + "s" * (len(sample.windows) > 1)
    return f"first {max(len(window.indices) for window in sample.windows):,}"


def _figures(totals: Totals) -> list[str]:
    stall = _main_stall(totals)
    share = totals.counters[_STALL + stall] / totals.cycles
    rates = [f"{totals.rate:.3f}", f"{totals.limit:.2f}"]
    return [f"{totals.cycles:,}", *rates, f"{_bus_use(totals):.1%}", f"{stall} {share:.0%}"]


def _bus_use(totals: Totals) -> float:
    """The share of cycles with a beat on the busier of the two data channels."""
    return max(totals.counters["read_beats"], totals.counters["write_beats"]) / totals.cycles


def _main_stall(totals: Totals) -> str:
    """What took most of the cycles that did no work."""
    stalls = (name for name in CYCLE_CLASSES if name.startswith(_STALL))
    return max(stalls, key=totals.counters.__getitem__).removeprefix(_STALL)
