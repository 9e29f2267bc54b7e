"""The profile and the timeline as HTML, with no script and of a bounded size."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veclane.isa.ops import Unit
from veclane.isa.registers import CYCLE_CLASSES

from ..recorder.timeline import Span, Timeline
from ..source import source_text
from .entries import Call, Profile, own_cycles
from .table import tabulate

#: Of the time axis, in pixels.
_WIDTH = 800
#: Commands that are narrower than this are drawn together.
_LEAST_BAR = 2
_LETTER_WIDTH = 6.5
_CALL_COLOURS = ("#3b6fb6", "#b8562b", "#2f8558", "#8a55b0", "#a8385f", "#1f7f8c", "#8a7420")
_CLASS_COLOURS = ("#5fae7d", "#c0504d", "#a06cc4", "#6d9fdc", "#e5a13c", "#b4b4b4")


class Bar(NamedTuple):
    x: float
    width: float
    colour: str
    label: str
    tip: str


def html(profile: Profile, cycles: int) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    timeline, table = profile.timeline, tabulate(profile, cycles)
    colours = dict(zip(dict.fromkeys(profile.calls), cycle(_CALL_COLOURS)))
    scale = _WIDTH / (timeline.last_cycle + 1)
    classes = timeline.sampled(*CYCLE_CLASSES).cumsum(axis=1).T
    areas = [_area(timeline, sums, scale) for sums in classes]
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("notebook.html.j2").render(
        cycles=cycles,
        commands=len(timeline.spans),
        table=table,
        keys=[(colours[entry.call], source_text(entry.call.origin)) for entry in table.entries],
        width=_WIDTH,
        units={unit.name.lower(): list(_bars(profile, unit, colours, scale)) for unit in Unit},
        classes=list(zip(CYCLE_CLASSES, _CLASS_COLOURS, areas, strict=True)),
        buses={
            f"{way} bus": _area(timeline, timeline.sampled(f"{way}_beats")[:, 0], scale)
            for way in ("read", "write")
        },
        ticks=[(tick, round(tick * scale, 1)) for tick in _ticks(timeline.last_cycle)],
    )


def _bars(profile: Profile, unit: Unit, colours: dict[Call, str], scale: float) -> Iterator[Bar]:
    groups: list[list[Span]] = []
    for span in profile.timeline.spans.values():
        if span.unit is not unit or span.end is None:
            continue
        if groups and (span.end - own_cycles(groups[-1][0]).start) * scale < _LEAST_BAR:
            groups[-1].append(span)
        else:
            groups.append([span])
    for group in groups:
        longest = max(group, key=lambda span: sum(span.spent))
        call, first, last = (
            profile.calls[longest.number],
            own_cycles(group[0]),
            own_cycles(group[-1]),
        )
        width = max(sum(sum(span.spent) for span in group) * scale, 0.5)
        others = f" and {len(group) - 1:,} more" * (len(group) > 1)
        tip = f"command {longest.number}{others}: {call.op} at {call.place}, "
        tip += f"cycles {first.start:,} to {last.stop - 1:,}"
        labels = (f"{call.op} {call.place}", call.op, "")
        label = next(text for text in labels if not text or _LETTER_WIDTH * (len(text) + 1) < width)
        yield Bar(round(first.start * scale, 1), round(width, 1), colours[call], label, tip)


def _area(timeline: Timeline, sums: np.ndarray, scale: float) -> str:
    """An SVG path under each period's mean, where 1 is a height of 1."""
    edges = np.append(np.arange(sums.size) * timeline.period, timeline.last_cycle + 1)
    steps = zip(1 - sums / np.diff(edges), edges[1:] * scale, strict=True)
    return "M0 1" + "".join(f"V{y:.2f}H{x:.1f}" for y, x in steps) + "V1Z"


def _ticks(last: int) -> range:
    steps = (digit * 10**power for power in range(len(str(last))) for digit in (1, 2, 5))
    return range(0, last + 1, next((step for step in steps if last <= 8 * step), last))
