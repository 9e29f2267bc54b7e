"""Pairing the requests on ``m_axi`` and ``s_axil`` with their responses, which come in order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from veclane.isa.registers import REGISTER_BITS, REGISTERS

from .events import RESPONSES, RegisterAccess, Transaction
from .lane import ResetInterval

T = TypeVar("T")

_NAMES = {register.offset: name for name, register in REGISTERS.items()}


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
            write.strobes = _joined(burst.values, interval.lane.bus_bytes)
        if answer:
            write.end, write.response = interval.cycle(answer.first), _response(answer.values)
            if burst and burst.last is not None:
                write.latency = answer.first - burst.last
        yield write


def register_reads(interval: ResetInterval) -> Iterator[RegisterAccess]:
    asked, answered = interval.transfers("s_axil_ar"), interval.transfers("s_axil_r")
    values, answers = (
        interval.values("s_axil_rdata", answered),
        _bursts(interval, "s_axil_r", "resp"),
    )
    offsets = zip(asked.tolist(), interval.values("s_axil_araddr", asked), strict=True)
    for n, (index, offset) in enumerate(offsets, _unasked(asked, answered)):
        request = ("read", interval.cycle(index), offset, _register(offset), _at(values, n))
        yield RegisterAccess(*request, *_answer(interval, _at(answers, n)))


def register_writes(interval: ResetInterval) -> Iterator[RegisterAccess]:
    asked, sent, answered = (interval.transfers(f"s_axil_{name}") for name in ("aw", "w", "b"))
    values, answers = interval.values("s_axil_wdata", sent), _bursts(interval, "s_axil_b", "resp")
    offsets = zip(asked.tolist(), interval.values("s_axil_awaddr", asked), strict=True)
    earlier_data = _unasked(sent, answered)
    for n, (index, offset) in enumerate(offsets, _unasked(asked, answered)):
        value = _at(values, n - earlier_data)
        request = ("write", interval.cycle(index), offset, _register(offset), value)
        yield RegisterAccess(*request, *_answer(interval, _at(answers, n)))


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


def _joined(values: list[int | None], width: int) -> int:
    return sum((value or 0) << n * width for n, value in enumerate(values))


def _response(codes: list[int | None]) -> str | None:
    return None if None in codes else RESPONSES[max(code or 0 for code in codes) % len(RESPONSES)]


def _answer(interval: ResetInterval, answer: _Burst | None) -> tuple[int | None, str | None]:
    return (interval.cycle(answer.first), _response(answer.values)) if answer else (None, None)


def _register(offset: int | None) -> str | None:
    return None if offset is None else _NAMES.get(offset - offset % (REGISTER_BITS // 8))
