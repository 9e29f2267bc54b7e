"""The cover points. Each module gives those that a configuration can have, and their memos.

Nothing here imports Amaranth, which would slow the start of every worker. The tests hold the few
names and codes that are repeated from `veclane.hdl` to their originals.
"""

from functools import cache

from veclane.isa.config import PRESETS, Config

from ..point import Labels, Memo, Point
from . import commands, control, faults, indexed, memory, values, vector

#: A point's name, and the labels of one of its bins.
Bin = tuple[str, Labels]

_MODULES = (commands, vector, values, indexed, memory, faults, control)


@cache
def _items(config: Config) -> list[Point | Memo]:
    return [item for module in _MODULES for item in module.points(config)]


def points(config: Config) -> list[Point]:
    return [item for item in _items(config) if isinstance(item, Point)]


def memos(config: Config) -> list[Memo]:
    return [item for item in _items(config) if isinstance(item, Memo)]


def bins(config: Config) -> list[Bin]:
    return [(point.name, labels) for point in points(config) for labels in point.bins]


@cache
def all_bins() -> dict[Bin, int]:
    """A number for each bin of any configuration. Between them, the presets have all."""
    found = dict.fromkeys(each for config in PRESETS.values() for each in bins(config))
    return {each: number for number, each in enumerate(found)}


@cache
def meanings() -> dict[str, str]:
    """What each point of any configuration samples."""
    return {point.name: point.meaning for config in PRESETS.values() for point in points(config)}
