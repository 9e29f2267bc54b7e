"""Pairing the requests on ``m_axi`` and ``s_axil`` with their responses, which come in order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from veclane.isa.registers import REGISTER_BITS, REGISTERS

from .events import RESPONSES, RegisterAccess, Transaction
from .lane import ResetInterval

T = TypeVar("T")

_NAMES = {register.offset: name for name, register in REGISTERS.items()}
#: Those of an access's address, its data and its response.
_REGISTER_CHANNELS = {"read": ("ar", "r", "r"), "write": ("aw", "w", "b")}


class _Burst(NamedTuple):
    """The beats of a channel up to one that ends a burst, or up to the end of the dump."""

    first: int
    last: int | None
    values: list[int | None]


def reads(interval: ResetInterval) -> Iterator[Transaction]:
    asked, data = interval.transfers("m_axi_ar"), _bursts(interval, "m_axi_r", "resp")
    earlier = _earlier(interval, "open_reads", asked, [burst.first for burst in data])
    for n, read in enumerate(_requests(interval, "m_axi_ar", asked), earlier):
        if burst := _at(data, n):
            read.latency = interval.cycle(burst.first) - read.cycle
            read.end = None if burst.last is None else interval.cycle(burst.last)
            read.response = _response(burst.values)
        yield read


def writes(interval: ResetInterval) -> Iterator[Transaction]:
    asked, data = interval.transfers("m_axi_aw"), _bursts(interval, "m_axi_w", "strb")
    answers = _bursts(interval, "m_axi_b", "resp")
    answered = [answer.first for answer in answers]
    sent = np.array([burst.last for burst in data if burst.last is not None])
    earlier = _earlier(interval, "open_writes", asked, answered)
    earlier_data = _earlier(interval, "open_write_data", sent, answered)
    for n, write in enumerate(_requests(interval, "m_axi_aw", asked), earlier):
        burst, answer = _at(data, n - earlier_data), _at(answers, n)
        if burst and len(burst.values) == write.beats and None not in burst.values:
            width = interval.lane.bus_bytes
            write.strobes = sum((each or 0) << n * width for n, each in enumerate(burst.values))
        if answer:
            write.end, write.response = interval.cycle(answer.first), _response(answer.values)
            if burst and burst.last is not None:
                write.latency = answer.first - burst.last
        yield write


def register_accesses(
    interval: ResetInterval, kind: Literal["read", "write"]
) -> Iterator[RegisterAccess]:
    request, data, response = (f"s_axil_{name}" for name in _REGISTER_CHANNELS[kind])
    asked, sent, answered = map(interval.transfers, (request, data, response))
    values, answers = interval.values(f"{data}data", sent), _bursts(interval, response, "resp")
    earlier_data = _unasked(sent, answered) if kind == "write" else 0
    offsets = zip(asked.tolist(), interval.values(f"{request}addr", asked), strict=True)
    for n, (index, offset) in enumerate(offsets, _unasked(asked, answered)):
        name = None if offset is None else _NAMES.get(offset - offset % (REGISTER_BITS // 8))
        value = _at(values, n - earlier_data)
        access = RegisterAccess(kind, interval.cycle(index), offset, name, value)
        if answer := _at(answers, n):
            access.end, access.response = interval.cycle(answer.first), _response(answer.values)
        yield access


def _requests(interval: ResetInterval, channel: str, indices: np.ndarray) -> Iterator[Transaction]:
    kind = "read" if channel.endswith("r") else "write"
    addresses, lengths = (interval.values(channel + name, indices) for name in ("addr", "len"))
    for index, address, length in zip(indices.tolist(), addresses, lengths, strict=True):
        beats = None if length is None else length + 1
        size = (beats or 0) * interval.lane.bus_bytes
        yield Transaction(kind, interval.cycle(index), address, beats, size)


def _bursts(interval: ResetInterval, channel: str, payload: str) -> list[_Burst]:
    """Each beat of a channel that has no ``last`` is a burst."""
    indices = interval.transfers(channel)
    values, beats = interval.values(channel + payload, indices), indices.tolist()
    last = f"{channel}last"
    ends = interval.values(last, indices) if interval.lane.find(last) else [1] * len(beats)
    bounds = sorted({0, len(beats), *(n + 1 for n, end in enumerate(ends) if end)})
    return [
        _Burst(beats[start], beats[stop - 1] if ends[stop - 1] else None, values[start:stop])
        for start, stop in pairwise(bounds)
    ]


def _earlier(
    interval: ResetInterval, counter: str, asked: np.ndarray, answered: Sequence[int]
) -> int:
    """How many of the responses are to requests from before the interval."""
    return interval.counter(counter) if interval.start_is_known else _unasked(asked, answered)


def _unasked(asked: np.ndarray, answered: Sequence[int] | np.ndarray) -> int:
    """The most by which responses get ahead of requests: the fewest that can have been open."""
    return int(np.max(1 + np.arange(len(answered)) - np.searchsorted(asked, answered), initial=0))


def _at(items: Sequence[T], n: int) -> T | None:
    return items[n] if 0 <= n < len(items) else None


def _response(codes: list[int | None]) -> str | None:
    return None if None in codes else RESPONSES[max(code or 0 for code in codes) % len(RESPONSES)]
