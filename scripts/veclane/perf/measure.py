"""Running cases, and the figures that come of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import geometric_mean

import numpy as np

from veclane.isa.config import Config
from veclane.isa.registers import CYCLE_CLASSES
from veclane.sim import Memory, Mismatch, Result, run

from .case import Case, Trial

_STALL = "stall_"
_OF_TRIAL = ("work", "limit_cycles", "bus_words")
#: A table is mostly empty and may be larger than the host's memory, so it is read in such parts.
_READ_BYTES = 64 << 20


@dataclass(frozen=True, kw_only=True)
class Totals:
    """Sums over trials, each of which counts as often as its weight says."""

    work: int
    limit_cycles: int
    bus_words: int
    counters: dict[str, int]
    simulated_work: int
    """This and `simulated_cycles` count each trial once."""
    simulated_cycles: int

    @property
    def cycles(self) -> int:
        return self.counters["cycles"]

    @property
    def rate(self) -> float:
        return self.work / self.cycles

    @property
    def limit(self) -> float:
        return self.work / self.limit_cycles

    @property
    def bus_use(self) -> float:
        """The share of cycles with a beat on the busier of the two data channels."""
        return max(self.counters["read_beats"], self.counters["write_beats"]) / self.cycles

    @property
    def main_stall(self) -> tuple[str, float]:
        """What took most of the cycles that did no work, and its share of all cycles."""
        stalls = (name for name in CYCLE_CLASSES if name.startswith(_STALL))
        worst = max(stalls, key=lambda name: self.counters[name])
        return worst.removeprefix(_STALL), self.counters[worst] / self.cycles


@dataclass(frozen=True)
class Measurement:
    case: Case
    totals: Totals
    variant: str = ""
    """The slowest, which is the one that `totals` is of."""


def measure(case: Case, backend: str, config: Config, memory: Memory) -> Measurement:
    """Raises `Mismatch` unless every result equals both the golden model's and NumPy's."""
    if case.preset:
        config = Config.preset(case.preset)
    if case.latency:
        memory = replace(memory, latency=case.latency)
    variants = []
    for variant, trials in groupby(case.trials(config), lambda trial: trial.variant):
        runs = ((trial, run_trial(trial, backend, config, memory).counters) for trial in trials)
        variants.append(Measurement(case, add_up(runs, memory.latency), variant))
    return min(variants, key=lambda variant: variant.totals.rate)


def add_up(runs: Iterable[tuple[Trial, Mapping[str, int]]], latency: int) -> Totals:
    """The totals of trials, each given with the counters of its run."""
    sums, weighted = Counter[str](), defaultdict[str, float](float)
    for trial, counters in runs:
        own = zip(_OF_TRIAL, (trial.work, trial.limit(latency), trial.bus_words), strict=True)
        for name, count in (*own, *counters.items()):
            weighted[name] += trial.weight * count
        sums.update(simulated_work=trial.work, simulated_cycles=counters["cycles"])
    counters = {name: round(count) for name, count in weighted.items()}
    # Rounding must not keep the classes from adding up to the cycles.
    classes = [weighted.get(name, 0) for name in CYCLE_CLASSES]
    counters["working"] += round(sum(classes)) - sum(map(round, classes))
    sums.update({name: counters.pop(name) for name in _OF_TRIAL})
    return Totals(counters=counters, **sums)


def run_trial(trial: Trial, backend: str, config: Config, memory: Memory) -> Result:
    result = run(trial.kernel, backend=backend, config=config, memory=memory)
    if not np.array_equal(_read_output(trial, result), trial.expected):
        raise Mismatch(f"{trial.output!r} differs from NumPy's result", result)
    return result


def _read_output(trial: Trial, result: Result) -> np.ndarray:
    output, rows = trial.output, trial.rows
    if rows is None:
        return result[output]
    step = max(_READ_BYTES * output.shape[0] // output.nbytes, 1)
    parts = [trial.expected[:0]]
    for start in (np.unique(rows // step) * step).tolist():
        first, last = np.searchsorted(rows, [start, start + step])
        parts.append(result[output[start : start + step]][rows[first:last] - start])
    return np.concatenate(parts)


def suite_mean(suite: Sequence[Measurement]) -> tuple[int, float, float]:
    """How many rows count, and the geometric means of their rates and of their limits.

    Built-in patterns count only when no file is there.
    """
    rows = [row for row in suite if not row.case.built_in] or suite
    rates, limits = [row.totals.rate for row in rows], [row.totals.limit for row in rows]
    return len(rows), geometric_mean(rates), geometric_mean(limits)
