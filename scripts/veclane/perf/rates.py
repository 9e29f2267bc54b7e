"""The rates that the lane is built to reach, each as a named case.

A case with variants reports its slowest: ``compares`` has the 12 types of number, ``select`` four
sizes of data by three of mask, ``select-bits`` four sizes, and ``compress`` three. The size of
``select`` is that of the wider of data and mask. Random tables have 2^20 elements.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from veclane.isa.config import Config
from veclane.workloads.method import PATTERN_LENGTH, Method

from . import kernels
from .case import Case, Trial, Unit
from .kernels import stream

_LEAST_COUNT = 64
_BUS = Config().bus_bytes


@dataclass(frozen=True)
class Rate:
    build: Callable[[Config, int], Iterator[Trial]]
    target: float
    unit: Unit
    latency: int | None = None
    preset: str | None = None


RATES = {
    "compares": Rate(kernels.compares, 31, "bytes"),
    "select": Rate(kernels.select, 31, "bytes"),
    "select-bits": Rate(kernels.select_bits, 31, "bytes"),
    "compress": Rate(kernels.compress, 7, "elements"),
    "gather-random": Rate(partial(stream, "gather", "random"), 0.97, "elements"),
    "scatter-random": Rate(partial(stream, "scatter", "random"), 0.97, "elements"),
    "gather-consecutive": Rate(partial(stream, "gather", "consecutive"), 7, "elements"),
    "scatter-consecutive": Rate(partial(stream, "scatter", "consecutive"), 7, "elements"),
    "gather-latency-200": Rate(partial(stream, "gather", "random"), 0.95, "elements", latency=200),
    "gather-3d": Rate(kernels.gather_3d, 0.97, "elements"),
    "gather-batches": Rate(partial(stream, "gather", "consecutive", batch=256), 6, "elements"),
    "index-put": Rate(kernels.index_put, 0.95 * _BUS, "bytes"),
    "index-select": Rate(kernels.index_select, 0.95 * _BUS, "bytes"),
    "load": Rate(kernels.load, 0.95 * _BUS, "bytes"),
    "store": Rate(kernels.store, 0.95 * _BUS, "bytes"),
    "take": Rate(kernels.take, 0.9 * _BUS, "bytes"),
    "wide-compares": Rate(kernels.compares, 230, "bytes", preset="wide"),
    "wide-select": Rate(kernels.select, 230, "bytes", preset="wide"),
}


def rate_count(config: Config, length: int | None) -> int:
    """The size of the rates' kernels: a power of two, of which UB holds four operands."""
    most = min(length or PATTERN_LENGTH, PATTERN_LENGTH, Method().capacity(config) // 2)
    return max(1 << most.bit_length() - 1, _LEAST_COUNT)


def rate_case(name: str, length: int | None = None) -> Case:
    rate = RATES[name]

    def trials(config: Config) -> Iterator[Trial]:
        return rate.build(config, rate_count(config, length))

    return Case(name, "rates", trials, rate.unit, rate.target, rate.latency, rate.preset)
