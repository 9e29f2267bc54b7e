"""Running cases, and the figures that come of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean

import numpy as np

from veclane.isa.config import Config
from veclane.isa.registers import CYCLE_CLASSES
from veclane.sim import Memory, Mismatch, Result, run

from .case import Case, Trial

_STALL = "stall_"


@dataclass(frozen=True)
class Measurement:
    """The totals of a case's trials."""

    case: Case
    work: int
    limit_cycles: int
    bus_words: int
    counters: Counter[str]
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


def measure(case: Case, backend: str, config: Config, memory: Memory) -> Measurement:
    """Raises `Mismatch` unless every result equals both the golden model's and NumPy's."""
    if case.preset:
        config = Config.preset(case.preset)
    if case.latency:
        memory = replace(memory, latency=case.latency)
    parts = [
        Measurement(
            case,
            trial.work,
            trial.limit(memory.latency),
            trial.bus_words,
            Counter(run_trial(trial, backend, config, memory).counters),
            trial.variant,
        )
        for trial in case.trials(config)
    ]
    if parts[0].variant:
        return min(parts, key=lambda part: part.rate)
    counters: Counter[str] = Counter()
    for part in parts:
        counters.update(part.counters)
    return Measurement(
        case,
        sum(part.work for part in parts),
        sum(part.limit_cycles for part in parts),
        sum(part.bus_words for part in parts),
        counters,
    )


def run_trial(trial: Trial, backend: str, config: Config, memory: Memory) -> Result:
    result = run(trial.kernel, backend=backend, config=config, memory=memory)
    if not np.array_equal(result[trial.output][trial.at], trial.expected):
        raise Mismatch(f"{trial.output!r} differs from NumPy's result", result)
    return result


def suite_mean(suite: Sequence[Measurement]) -> tuple[int, float, float]:
    """How many rows count, and the geometric means of their rates and of their limits.

    Built-in patterns count only when no file is there.
    """
    rows = [row for row in suite if not row.case.built_in] or suite
    rates, limits = [row.rate for row in rows], [row.limit for row in rows]
    return len(rows), geometric_mean(rates), geometric_mean(limits)
