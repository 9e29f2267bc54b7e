"""Pairing the requests on ``m_axi`` and ``s_axil`` with their responses, which come in order."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from veclane.isa.registers import REGISTER_BITS

from .events import REGISTER_NAMES, RESPONSES, Kind, RegisterAccess, Transaction
from .lane import Beat, ResetInterval

#: The beats of a channel up to one that ends a burst, or up to the end of the dump.
_Burst = list[Beat]


def transactions(interval: ResetInterval, kind: Kind) -> Iterator[Transaction]:
    width = interval.lane.bus_bytes
    lengths = interval.beats(f"m_axi_a{kind[0]}", "len")
    exchanges = _exchanges(interval, "m_axi", kind, "resp" if kind == "read" else "strb")
    for length, (request, data, answer) in zip(lengths, exchanges, strict=True):
        beats = None if length.value is None else length.value + 1
        burst = Transaction(kind, request.value, beats, (beats or 0) * width, cycle=request.cycle)
        if answer:
            burst.end = answer[-1].cycle if answer[-1].is_last else None
            burst.response = _response(answer)
        if kind == "read":
            burst.latency = answer[0].cycle - request.cycle if answer else None
        elif data and data[-1].is_last:
            burst.latency = answer[0].cycle - data[-1].cycle if answer else None
            strobes = [beat.value for beat in data if beat.value is not None]
            if len(strobes) == len(data) == beats:
                burst.strobes = sum(each << n * width for n, each in enumerate(strobes))
        yield burst


def register_accesses(interval: ResetInterval, kind: Kind) -> Iterator[RegisterAccess]:
    for (cycle, offset, _), data, answer in _exchanges(interval, "s_axil", kind, "data"):
        name = None if offset is None else REGISTER_NAMES.get(offset & -(REGISTER_BITS // 8))
        access = RegisterAccess(kind, offset, name, data[0].value if data else None, cycle=cycle)
        if answer:
            access.end, access.latency = answer[0].cycle, answer[0].cycle - cycle
            access.response = _response(answer)
        yield access


def _exchanges(
    interval: ResetInterval, port: str, kind: Kind, payload: str
) -> Iterator[tuple[Beat, _Burst, _Burst]]:
    """Each address, with its data channel's ``payload`` and its response, as far as they came."""
    requests = interval.beats(f"{port}_a{kind[0]}", "addr")
    data = bursts(interval.beats(f"{port}_{kind[0]}", payload))
    answers = bursts(interval.beats(f"{port}_{'r' if kind == 'read' else 'b'}", "resp"))
    # The first responses may be to requests, and to data, from before the interval.
    if port == "m_axi" and interval.start_is_known:
        earlier, earlier_data = map(interval.counter, (f"open_{kind}s", "open_write_data"))
    else:
        sent = [burst[-1] for burst in data if burst[-1].is_last]
        earlier, earlier_data = _unasked(requests, answers), _unasked(sent, answers)
    for n, request in enumerate(requests, earlier):
        yield request, _at(data, n if kind == "read" else n - earlier_data), _at(answers, n)


def bursts(beats: list[Beat]) -> list[_Burst]:
    bounds = {0, len(beats), *(n for n, beat in enumerate(beats, 1) if beat.is_last)}
    return [beats[start:stop] for start, stop in pairwise(sorted(bounds))]


def _unasked(requests: list[Beat], answers: list[_Burst]) -> int:
    """The most by which responses get ahead of requests: the fewest that can have been open."""
    asked = np.searchsorted([beat.cycle for beat in requests], [each[0].cycle for each in answers])
    return int(np.max(1 + np.arange(len(answers)) - asked, initial=0))


def _at(found: list[_Burst], n: int) -> _Burst:
    return found[n] if 0 <= n < len(found) else []


def _response(answer: _Burst) -> str | None:
    codes = [beat.value % len(RESPONSES) for beat in answer if beat.value is not None]
    return RESPONSES[max(codes)] if len(codes) == len(answer) else None
