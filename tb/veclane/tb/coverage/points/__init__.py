"""The cover points. Each module gives those that a configuration can have.

Nothing here imports Amaranth, which would slow the start of every worker. The tests hold the few
names and codes that are repeated from `veclane.hdl` to their originals.
"""

from functools import cache

from veclane.isa.config import PRESETS, Config

from ..point import CoverPoint, Labels, Past
from . import arithmetic, commands, control, faults, indexed, memory, reductions, values, vector

#: A point's name, and the labels of one of its bins.
Bin = tuple[str, Labels]

_MODULES = (commands, vector, arithmetic, values, indexed, reductions, memory, faults, control)
#: Between them, these have every bin. No preset computes a word in parts.
_CONFIGS = (*PRESETS.values(), Config(arithmetic_width=8))


@cache
def _items(config: Config) -> list[CoverPoint | Past]:
    return [item for module in _MODULES for item in module.points(config)]


def points(config: Config) -> list[CoverPoint]:
    return [item for item in _items(config) if isinstance(item, CoverPoint)]


def past_registers(config: Config) -> list[Past]:
    return [item for item in _items(config) if isinstance(item, Past)]


@cache
def bins(config: Config) -> list[Bin]:
    return [(point.name, labels) for point in points(config) for labels in point.bins]


@cache
def all_bins() -> list[Bin]:
    """The bins of any configuration."""
    return list(dict.fromkeys(each for config in _CONFIGS for each in bins(config)))


@cache
def meanings() -> dict[str, str]:
    """What each point of any configuration samples."""
    return {point.name: point.meaning for config in _CONFIGS for point in points(config)}
