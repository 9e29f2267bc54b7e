"""The rates that the lane is built to reach, each as a named case, and the cases of the demo.

A case with variants reports its slowest: ``compares`` has the 12 types of number, ``select`` four
sizes of data by three of mask, ``select-bits`` four sizes, ``compress`` three, and
``elementwise`` five operations. The size of ``select`` is that of the wider of data and mask.
Random tables have 2^20 elements.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from veclane.isa.config import Config
from veclane.workloads.method import PATTERN_LENGTH, Method

from . import kernels
from .case import Case, Trial

_LEAST_COUNT = 64
#: Enough to show the rates, in a few seconds of Icarus.
_DEMO_COUNT = 4096

_Build = Callable[[Config, int], Iterator[Trial]]


def rate_count(config: Config, length: int | None) -> int:
    """The size of the rates' kernels: a power of two, of which UB holds four operands."""
    most = min(length or PATTERN_LENGTH, PATTERN_LENGTH, Method().capacity(config) // 2)
    return max(1 << most.bit_length() - 1, _LEAST_COUNT)


def rate_cases(length: int | None) -> dict[str, Case]:
    rate, bus = partial(_case, length), Config().bus_bytes
    sum_rate = partial(rate, arithmetic=True)
    gather, scatter = partial(kernels.stream, "gather"), partial(kernels.stream, "scatter")
    cases = (
        rate("compares", kernels.compares, target=31, unit="bytes"),
        rate("select", kernels.select, target=31, unit="bytes"),
        rate("select-bits", kernels.select_bits, target=31, unit="bytes"),
        rate("compress", kernels.compress, target=7),
        rate("gather-random", partial(gather, "random"), target=0.97),
        rate("scatter-random", partial(scatter, "random"), target=0.97),
        rate("gather-consecutive", partial(gather, "consecutive"), target=7),
        rate("scatter-consecutive", partial(scatter, "consecutive"), target=7),
        rate("gather-latency-200", partial(gather, "random"), target=0.95, latency=200),
        rate("gather-3d", kernels.gather_3d, target=0.97),
        rate("gather-batches", partial(gather, "consecutive", batch=256), target=6),
        rate("index-put", partial(kernels.rows, "scatter"), target=0.95 * bus, unit="bytes"),
        rate("index-select", partial(kernels.rows, "gather"), target=0.95 * bus, unit="bytes"),
        rate("load", kernels.load, target=0.95 * bus, unit="bytes"),
        rate("store", kernels.store, target=0.95 * bus, unit="bytes"),
        rate("take", partial(kernels.rows, "gather", whole=True), target=0.9 * bus, unit="bytes"),
        sum_rate("elementwise", kernels.elementwise, target=28.5, unit="bytes"),
        sum_rate(
            "scatter-add-random", partial(kernels.stream, "scatter-add", "random"), target=0.85
        ),
        sum_rate("aggregate", partial(kernels.aggregate, in_order=True), target=6.1),
        sum_rate("aggregate-unsorted", partial(kernels.aggregate, in_order=False), target=4),
        rate("wide-compares", kernels.compares, target=230, unit="bytes", preset="wide"),
        rate("wide-select", kernels.select, target=230, unit="bytes", preset="wide"),
    )
    return {case.name: case for case in cases}


def demo_cases(config: Config) -> list[tuple[Case, str]]:
    """A short case for each of the vendor's four ops, with a description of its work."""
    count, floats = rate_count(config, _DEMO_COUNT), [np.dtype(np.float32)]
    compares = partial(kernels.compares, types=floats)
    select = partial(kernels.select, types=floats, mask_types=[np.dtype(bool)])
    case, rows = partial(_case, count), 2 * count // kernels.ROW_ELEMENTS
    gather = case("gather_out_to_ub", partial(kernels.stream, "gather", "runs"))
    index_put = case("index_put", partial(kernels.rows, "scatter"), unit="bytes")
    return [
        (case("compares", compares, unit="bytes"), f"{count:,} float32 against a scalar"),
        (case("select", select, unit="bytes"), f"{count:,} float32 or a scalar, by a mask"),
        (gather, f"{count:,} float32, in runs of 16"),
        (index_put, f"{rows:,} random rows of 256 bytes"),
    ]


def _case(length: int | None, name: str, build: _Build, **fields: Any) -> Case:
    return Case(name, partial(_sized, build, length), f"{name} of {length}", **fields)


def _sized(build: _Build, length: int | None, config: Config) -> Iterator[Trial]:
    return build(config, rate_count(config, length))


RATES = rate_cases(None)
