"""What every source of indices gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from veclane.isa.types import MAX_BOUNDARY

#: A stream is at most this many indices, from the start of its source.
STREAM_LENGTH = 16_384
_LEAST_INDEX = -(1 << 31)

Op = Literal["gather", "scatter"]
OPS: tuple[Op, ...] = ("gather", "scatter")
Stream = NDArray[np.int64]


@dataclass(frozen=True)
class Workload:
    """The streams of one source. Each runs as one command."""

    streams: dict[Op, list[Stream]]
    usual_ops: tuple[Op, ...] = OPS
    """The ops that it runs as, unless one is asked for."""
    notes: tuple[str, ...] = ()
    """How the source was read, where that took a choice."""


def index_list(indices: Sequence[int], notes: Sequence[str] = ()) -> Workload:
    """A plain list, which is taken for look-ups."""
    stream = as_stream(indices)
    if padding := int((stream < 0).sum()):
        notes = [*notes, f"{padding:,} negative indices run as padding, which is out of bounds"]
    return Workload({op: [stream] for op in OPS}, ("gather",), tuple(notes))


def as_stream(indices: Sequence[int]) -> Stream:
    if not indices:
        raise ValueError("there are no indices in it")
    for extreme in (min(indices), max(indices)):
        require_index(extreme)
    stream = np.array(indices, np.int64)
    if stream.min() < np.iinfo(index_type(stream)).min:
        raise ValueError(f"no 32-bit type holds both index {stream.min()} and index {stream.max()}")
    return stream


def index_type(stream: Stream) -> type[np.int32 | np.uint32]:
    return np.int32 if stream.max() <= np.iinfo(np.int32).max else np.uint32


def require_index(value: float) -> int:
    if isinstance(value, float) and not value.is_integer():
        raise ValueError(f"{value} is not a whole number")
    if not _LEAST_INDEX <= value < MAX_BOUNDARY:
        raise ValueError(f"index {value} does not fit 32 bits")
    return int(value)


def whole_numbers(values: Sequence[object]) -> list[int]:
    """The elements of an array, each of which has to be an index."""
    indices = []
    for position, value in enumerate(values):
        try:
            if isinstance(value, bool) or not isinstance(value, int | float):
                raise ValueError(f"{value!r:.40} is not a number")
            indices.append(require_index(value))
        except ValueError as error:
            raise ValueError(f"element {position}: {error}") from None
    return indices
