"""Running cases, and the figures that come of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from veclane.isa.config import Config
from veclane.isa.registers import CYCLE_CLASSES
from veclane.kernel import GmTensor, UbTensor
from veclane.sim import Memory, Mismatch, Result, run

from .case import Case, Trial

#: A table is mostly empty and may be larger than the host's memory, so it is read in such parts.
_READ_BYTES = 64 << 20


@dataclass(frozen=True, kw_only=True)
class Totals:
    """Sums over trials, each of which counts as often as its weight says."""

    work: int
    limit_cycles: int
    bus_words: int
    simulated_work: int
    """This and `simulated_cycles` count each trial once."""
    simulated_cycles: int
    counters: dict[str, int]
    variant: str = ""

    @property
    def cycles(self) -> int:
        return self.counters["cycles"]

    @property
    def rate(self) -> float:
        return self.work / self.cycles

    @property
    def limit(self) -> float:
        return self.work / self.limit_cycles


def measure(case: Case, backend: str, config: Config, memory: Memory) -> Totals:
    """Of the slowest variant. Raises `Mismatch` unless each result is the model's and NumPy's."""
    if case.preset:
        config = Config.preset(case.preset)
    if case.latency:
        memory = memory.retimed(latency=case.latency)
    variants = []
    for variant, trials in groupby(case.trials(config), lambda trial: trial.variant):
        runs = ((trial, run_trial(trial, backend, config, memory).counters) for trial in trials)
        variants.append(replace(add_up(runs, memory.latency), variant=variant))
    return min(variants, key=lambda totals: totals.rate)


def add_up(runs: Iterable[tuple[Trial, Mapping[str, int]]], latency: int) -> Totals:
    """The totals of trials, each given with the counters of its run."""
    sums, weighted = defaultdict(float), defaultdict(float)
    for trial, counters in runs:
        sums["work"] += trial.weight * trial.work
        sums["limit_cycles"] += trial.weight * trial.limit(latency)
        sums["bus_words"] += trial.weight * trial.bus_words
        sums["simulated_work"] += trial.work
        sums["simulated_cycles"] += counters["cycles"]
        for name, count in counters.items():
            weighted[name] += trial.weight * count
    counters = {name: round(count) for name, count in weighted.items()}
    # Rounding must not keep the classes from adding up to the cycles.
    classes = [weighted[name] for name in CYCLE_CLASSES]
    counters["working"] += round(sum(classes)) - sum(map(round, classes))
    return Totals(counters=counters, variant="", **{name: round(n) for name, n in sums.items()})


def run_trial(trial: Trial, backend: str, config: Config, memory: Memory) -> Result:
    result = run(trial.kernel, backend=backend, config=config, memory=memory)
    if (output := trial.output) is None or trial.expected is None:
        return result
    actual = result[output] if trial.rows is None else _read_rows(result, output, trial.rows)
    if not np.array_equal(actual, trial.expected):
        raise Mismatch(f"{output!r} differs from NumPy's result", result)
    return result


def _read_rows(result: Result, table: GmTensor | UbTensor, rows: np.ndarray) -> np.ndarray:
    step, parts = max(_READ_BYTES * table.shape[0] // table.nbytes, 1), [result[table[:0]]]
    for start in (np.unique(rows // step) * step).tolist():
        first, last = np.searchsorted(rows, [start, start + step])
        parts.append(result[table[start : start + step]][rows[first:last] - start])
    return np.concatenate(parts)
