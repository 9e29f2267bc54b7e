"""What every source of indices gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from veclane.isa.types import MAX_BOUNDARY
from veclane.toolchain.disk import scratch

from .method import Method
from .sampling import Sample, Stream, Window, choose_windows

Op = Literal["gather", "scatter", "scatter-add"]
#: The ops that a source gives indices for. A scatter-add takes those of the scatter.
OPS: tuple[Op, ...] = ("gather", "scatter")
ALL_OPS: tuple[Op, ...] = get_args(Op)
#: A stream that reaches 2^31 runs as uint32, and may then have no negative index.
INDEX_RANGE = range(-MAX_BOUNDARY // 2, MAX_BOUNDARY)


@dataclass(frozen=True)
class Workload:
    """One file or pattern."""

    samples: dict[Op, Sample]
    """For each op that it can run as."""
    usual_ops: tuple[Op, ...] = OPS
    """The ops that it runs as, unless one is asked for."""
    notes: tuple[str, ...] = ()
    """How the source was read, where that took a choice."""


def from_stream(
    chunks: Iterable[Stream],
    method: Method,
    notes: list[str],
    usual_ops: tuple[Op, ...] = ("gather",),
) -> Workload:
    """The workload of one stream. No more of it is read than ``method`` needs."""
    count = padding = least = most = 0

    def windows() -> Iterator[Window]:
        spool.seek(0)
        while len(indices := np.fromfile(spool, np.int64, method.length or method.window)):
            yield Window(indices)

    with scratch() as folder, (folder / "indices").open("w+b") as spool:
        for chunk in chunks:
            indices = chunk[: method.length - count] if method.length else chunk
            least, most = indices.min(initial=least), indices.max(initial=most)
            if least < 0 and most > np.iinfo(np.int32).max:
                raise ValueError(f"no 32-bit type holds both index {least} and index {most}")
            padding += np.count_nonzero(indices < 0)
            spool.write(indices.tobytes())
            if (count := count + len(indices)) == method.length:
                break
        if not count:
            raise ValueError("there are no indices in it")
        sample = choose_windows(windows, method)
    if padding:
        notes.append(f"{padding:,} negative indices run as padding, which is out of bounds")
    return Workload(dict.fromkeys(OPS, sample), usual_ops, tuple(notes))


def index_type(stream: Stream) -> type[np.int32 | np.uint32]:
    return np.int32 if stream.max() <= np.iinfo(np.int32).max else np.uint32


def require_index(value: int) -> int:
    if value not in INDEX_RANGE:
        raise ValueError(f"index {value} does not fit 32 bits")
    return value
