"""One short case for each of the vendor's four ops."""

import numpy as np

from veclane.isa.config import Config

from . import kernels
from .case import Case
from .rates import rate_count

#: Enough to show the rates, in a few seconds of Icarus.
_COUNT = 4096


def demo_cases(config: Config) -> list[tuple[Case, str]]:
    """Each case, with a description of its work."""
    count, floats, masks = rate_count(config, _COUNT), [np.dtype(np.float32)], [np.dtype(bool)]
    compares = Case("compares", "rates", lambda c: kernels.compares(c, count, floats), "bytes")
    select = Case("select", "rates", lambda c: kernels.select(c, count, floats, masks), "bytes")
    gather = Case("gather_out_to_ub", "rates", lambda c: kernels.stream("gather", "runs", c, count))
    index_put = Case("index_put", "rates", lambda c: kernels.index_put(c, count), "bytes")
    return [
        (compares, f"{count:,} float32 against a scalar"),
        (select, f"{count:,} float32 or a scalar, by a mask"),
        (gather, f"{count:,} float32, in runs of 16"),
        (index_put, f"{2 * count // kernels.ROW_ELEMENTS:,} random rows of 256 bytes"),
    ]
