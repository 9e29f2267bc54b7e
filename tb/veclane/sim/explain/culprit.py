"""Finding the first command that went wrong.

Commands are judged in program order, each by its own writes. So the first wrong one had right
sources, unless a command that ran beside it touched them, and it is found even if its results have
long been overwritten.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np

from veclane.isa.config import Config
from veclane.isa.ops import Unit
from veclane.isa.program import FaultRecord, Program

from ..recorder.timeline import Timeline
from ..recorder.writes import writes_by_command
from .deeds import Deed, Flaw
from .effects import Effect, effects


@dataclass(frozen=True)
class Clash:
    """Two commands that ran together, although one writes what the other uses."""

    earlier: Deed
    later: Deed
    how: str


@dataclass(frozen=True)
class Culprit:
    deed: Deed
    flaw: Flaw | None
    """None if the lane and the model differ in how it faults."""
    clash: Clash | None = None
    victim: int | None = None
    """An earlier command whose source it spoilt."""


def find_culprit(
    program: Program, config: Config, record: Path, timeline: Timeline, fault: FaultRecord | None
) -> Culprit | None:
    """``program`` has all of UB, and ``fault`` is the one at which the lane stopped."""
    deeds = judge(program, config, record, timeline)
    for deed, running in deeds:
        due = deed.effect.fault and deed.effect.fault.cause
        raised = fault.cause if fault and fault.command == deed.effect.number else None
        if due != raised:
            flaw = None
        elif due or deed.span.end is None:
            return None
        elif not (flaw := deed.flaw()):
            continue
        cycle = flaw.write.cycle if flaw and flaw.write else deed.last_cycle
        beside = list(takewhile(lambda d, c=cycle: d.span.start < c, (d for d, _ in deeds)))
        for later in beside:
            if stray := _stray_into(deed.effect, later, before=cycle):
                return Culprit(later, stray, victim=deed.effect.number)
        pairs = [*((each, deed) for each in running), *((deed, each) for each in beside)]
        return Culprit(deed, flaw, next(filter(None, (clash(*pair) for pair in pairs)), None))
    return None


def judge(
    program: Program, config: Config, record: Path, timeline: Timeline
) -> Iterator[tuple[Deed, list[Deed]]]:
    """Each command that started, with the earlier ones that were not yet over."""
    writes = {unit: writes_by_command(record, unit, config) for unit in Unit}
    running: list[Deed] = []
    for effect, state in effects(program, config):
        if not (span := timeline.spans.get(effect.number)):
            return
        running = [deed for deed in running if deed.last_cycle >= span.start]
        own = next(writes[span.unit]) if span.unit is effect.unit and span.unit else []
        yield (deed := Deed(effect, state, span, own, running)), running
        running = [*running, deed]


def clash(earlier: Deed, later: Deed) -> Clash | None:
    if later.span.start > earlier.last_cycle:
        return None
    first, second = earlier.effect, later.effect
    old, new = ([tile.place for tile in effect.results] for effect in (first, second))
    units = (first.unit, second.unit)
    in_order = units == (Unit.READER, Unit.READER)
    in_gm = set(units) == {Unit.READER, Unit.WRITER}
    in_gm = in_gm and np.intersect1d(first.gm_bytes, second.gm_bytes).size > 0
    if _overlap(old, [*second.sources, *second.scalars]) or (in_gm and earlier.writes_gm):
        return Clash(earlier, later, "reads what that one writes")
    if (_overlap(new, first.sources) and not in_order) or in_gm:
        return Clash(earlier, later, "writes what that one reads")
    if _overlap(new, old) and not in_order:
        return Clash(earlier, later, "writes what that one writes")
    return None


def _stray_into(victim: Effect, deed: Deed, *, before: int) -> Flaw | None:
    """A write that is none of a command's business, to bytes that another reads."""
    if deed.effect.fault:
        return None
    if deed.writes_gm:
        is_read = np.isin(deed.addresses, victim.gm_bytes) & (victim.unit is Unit.READER)
    else:
        is_read = np.zeros(deed.addresses.size, bool)
        for place in victim.sources:
            is_read |= (place.start <= deed.addresses) & (deed.addresses < place.stop)
    return deed.flaw(is_read & ~deed.is_due & (deed.cycles < before))


def _overlap(some: Iterable[range], others: list[range]) -> bool:
    return any(max(a.start, b.start) < min(a.stop, b.stop) for a in some for b in others)
