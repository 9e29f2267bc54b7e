"""One short case for each of the vendor's four ops."""

from collections.abc import Iterator

import numpy as np

from veclane.isa.config import Config

from . import kernels
from .case import Case, Trial, Unit
from .rates import rate_count

#: Enough to show the rates, in a few seconds of Icarus.
_COUNT = 4096


def demo_cases(config: Config) -> list[tuple[Case, str]]:
    """Each case, with a description of its work."""
    count, floats = rate_count(config, _COUNT), [np.dtype(np.float32)]

    def case(name: str, trials: Iterator[Trial], unit: Unit) -> Case:
        return Case(name=name, suite="rates", trials=lambda _: trials, unit=unit)

    return [
        (
            case("compares", kernels.compares(config, count, floats), "bytes"),
            f"{count:,} float32 against a scalar",
        ),
        (
            case("select", kernels.select(config, count, floats, [np.dtype(bool)]), "bytes"),
            f"{count:,} float32 or a scalar, by a mask",
        ),
        (
            case("gather_out_to_ub", kernels.stream("gather", "runs", config, count), "elements"),
            f"{count:,} float32, in runs of 16",
        ),
        (
            case("index_put", kernels.index_put(config, count), "bytes"),
            f"{2 * count // kernels.ROW_ELEMENTS:,} random rows of 256 bytes",
        ),
    ]
