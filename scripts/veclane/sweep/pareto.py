"""Ranking the designs of a sweep."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean, geometric_mean

from veclane.isa.registers import CYCLE_CLASSES

from .results import CELLS, Results, Row

Case = tuple[str, str]
"""A workload's name, and its op."""


@dataclass(frozen=True)
class Standing:
    """How one design does on some workloads, with one memory."""

    design: int
    rate: float
    """Elements a cycle, as a geometric mean over the workloads."""
    limit: float
    shares: dict[str, float]
    """Of the cycles, by class, as a mean over the workloads."""
    throughput: float | None
    """What designs are ranked by: the rate, times the frequency if the sweep finds one.

    None if the design lacks its area or its frequency.
    """
    efficiency: float | None = None
    """Elements a second for each unit of area. In standard cells, designs are ranked by this."""
    on_front: bool = False
    """No other design is as good in throughput and all `Results.costs`, and better in one."""


def name_case(case: Case) -> str:
    name, op = case
    return f"{name} ({op})" if op else name


def rows_by_case(results: Results) -> dict[Case, list[Row]]:
    """The rows that have figures. A workload that ran on no design says nothing about any."""
    rows: dict[Case, list[Row]] = defaultdict(list)
    for row in results.rows:
        if row.counters:
            rows[row.case].append(row)
    return dict(rows)


def rank(results: Results, cases: Iterable[Case]) -> list[list[Standing]]:
    """For each memory, the designs that ran all of ``cases``, the best first."""
    wanted = set(cases)
    rows: list[dict[int, list[Row]]] = [defaultdict(list) for _ in results.memories]
    for row in results.rows:
        if row.counters and row.case in wanted:
            rows[row.memory][row.design].append(row)
    complete = ([own for own in each.values() if len(own) == len(wanted)] for each in rows)
    return [_ordered(results, [_standing(results, own) for own in each]) for each in complete]


def _standing(results: Results, rows: list[Row]) -> Standing:
    rate = geometric_mean(row.rate for row in rows)
    design = results.designs[rows[0].design]
    clock = design.fmax_mhz if results.synth in ("route", CELLS) else 1
    is_measured = results.synth == "none" or bool(design.area)
    area = design.area.get("total_area")
    return Standing(
        design=rows[0].design,
        rate=rate,
        limit=geometric_mean(row.limit for row in rows),
        shares={
            name: fmean(row.counters.get(name, 0) / row.counters["cycles"] for row in rows)
            for name in CYCLE_CLASSES
        },
        throughput=rate * clock if clock and is_measured else None,
        efficiency=1e6 * rate * clock / area if clock and area else None,
    )


def _ordered(results: Results, standings: list[Standing]) -> list[Standing]:
    def costs(standing: Standing) -> tuple[float, ...]:
        area = results.designs[standing.design].area
        return -(standing.throughput or 0), *(area.get(name, 0) for name in results.costs)

    front: list[tuple[float, ...]] = []
    ordered = []
    # In this order, whatever dominates a design comes before it.
    for standing in sorted(standings, key=costs):
        own = costs(standing)
        is_dominated = any(
            other != own and all(a <= b for a, b in zip(other, own, strict=True)) for other in front
        )
        if on_front := standing.throughput is not None and not is_dominated:
            front.append(own)
        ordered.append(replace(standing, on_front=on_front))
    return sorted(ordered, key=lambda standing: -(standing.efficiency or 0))
