"""A stream of indices as one 1-D gather or scatter of float32, with its operands already in UB."""

import numpy as np

from veclane.isa.config import Config
from veclane.kernel import Kernel, sparse_table
from veclane.workloads.workload import Op, Stream, index_type

from .case import Trial, ceil_div

ITEM_BYTES = 4


def longest_stream(config: Config) -> int:
    """UB holds an index and a value for each element."""
    return config.ub_bytes // (2 * ITEM_BYTES)


def stream_trial(op: Op, stream: Stream, config: Config, *, commands: int = 1) -> Trial:
    """With several ``commands``, each takes an equal piece of the stream."""
    inside = stream >= 0
    touched, ranks = np.unique(stream[inside], return_inverse=True)
    contents = distinct(len(touched))

    k = Kernel(ub_bytes=config.ub_bytes)
    table = sparse_table(k, (int(touched.max(initial=0)) + 1,), touched, contents)
    size = table.size
    index = k.ub(stream.astype(index_type(stream)))
    values = -distinct(len(stream))
    tile = k.ub(values)

    piece = len(stream) // commands
    for part in (slice(start, start + piece) for start in range(0, len(stream), piece)):
        if op == "gather":
            k.gather_out_to_ub(table, index[part], size, dim=0, dst=tile[part])
        else:
            k.scatter_ub_to_out(table, tile[part], index[part], size, dim=0)

    if op == "gather":
        output, at, expected = tile, ..., np.zeros(len(stream), np.float32)
        expected[inside] = contents[ranks]
    else:
        last_value = dict(zip(stream.tolist(), values, strict=True))
        output, at = table, touched
        expected = np.array([last_value[place] for place in touched.tolist()], np.float32)
    return Trial(
        kernel=k,
        output=output,
        at=at,
        expected=expected,
        work=len(stream),
        steps=ceil_div(len(stream), config.lanes),
        bus_words=bus_words(touched, config),
    )


def bus_words(elements: np.ndarray, config: Config) -> int:
    """Distinct words that hold these elements of a table, which starts on a word."""
    return len(np.unique(elements * ITEM_BYTES // config.bus_bytes))


def distinct(count: int) -> np.ndarray:
    """Values that are neither zero nor equal, so that a wrong element cannot pass for the right."""
    return np.arange(1, count + 1, dtype=np.float32)
