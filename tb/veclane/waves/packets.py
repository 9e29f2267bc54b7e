"""Putting commands together from the beats of the stream and the words that are pushed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from veclane.isa.command import Command
from veclane.isa.registers import REGISTER_BITS

from .events import FaultEvent, Packet, RegisterAccess
from .lane import ResetInterval


class _Beat(NamedTuple):
    cycle: int
    value: int | None
    is_last: bool


def packets(
    interval: ResetInterval, writes: list[RegisterAccess], faults: list[FaultEvent]
) -> list[Packet]:
    """In the order in which the lane takes them, and with the numbers that it gives them."""
    clears = [fault.end for fault in faults if fault.end is not None]
    found = [*_streamed(interval), *_pushed(interval, writes, clears)]
    found.sort(key=lambda packet: (packet.accepted is None, packet.accepted or packet.cycle))

    starts = [fault.cycle for fault in faults]
    for packet in found:
        if begun := bisect_right(starts, packet.accepted or packet.cycle):
            end = faults[begun - 1].end
            packet.dropped = end is None or end > packet.cycle

    counted = (packet for packet in found if packet.accepted and not packet.dropped)
    for cleared, group in groupby(counted, lambda packet: bisect_right(clears, packet.cycle)):
        if cleared or interval.start_is_known:
            for number, packet in enumerate(group, 0 if cleared else interval.counter("commands")):
                packet.number = number
    return found


def _streamed(interval: ResetInterval) -> Iterator[Packet]:
    indices = interval.transfers("s_axis_cmd_t")
    data, lasts = (interval.values(f"s_axis_cmd_t{name}", indices) for name in ("data", "last"))
    beats = list(map(_Beat, map(interval.cycle, indices.tolist()), data, map(bool, lasts)))
    width = interval.lane["s_axis_cmd_tdata"].width
    return _split(beats, "stream", width, _begun(interval, "streaming"))


def _pushed(
    interval: ResetInterval, writes: list[RegisterAccess], clears: list[int]
) -> Iterator[Packet]:
    """Clearing a fault abandons a command that is half pushed."""
    beats = (
        _Beat(write.cycle, write.value, write.register == "COMMAND_LAST")
        for write in writes
        if write.register in ("COMMAND_DATA", "COMMAND_LAST") and write.response != "SLVERR"
    )
    for cleared, group in groupby(beats, lambda beat: bisect_left(clears, beat.cycle)):
        begun = False if cleared else _begun(interval, "pushing")
        yield from _split(list(group), "registers", REGISTER_BITS, begun)


def _begun(interval: ResetInterval, counter: str) -> bool | None:
    """Whether a packet was on its way as the interval began, if the dump tells."""
    return bool(interval.counter(counter)) if interval.start_is_known else None


def _split(
    beats: list[_Beat], via: Literal["stream", "registers"], width: int, begun: bool | None
) -> Iterator[Packet]:
    start = 0
    for stop, beat in enumerate(beats, 1):
        if beat.is_last or stop == len(beats):
            packet = Packet(beats[start].cycle, beat.cycle if beat.is_last else None, via)
            _decode(packet, [beat.value for beat in beats[start:stop]], width, begun)
            yield packet
            start, begun = stop, False


def _decode(packet: Packet, values: list[int | None], width: int, begun: bool | None) -> None:
    known = [value.to_bytes(-(-width // 8), "little") for value in values if value is not None]
    if begun:
        packet.problem = "it began before the dump"
    elif packet.accepted is None:
        packet.problem = "its end did not arrive"
    elif len(known) < len(values):
        packet.problem = "some of its bits are unknown"
    else:
        try:
            packet.command = Command.decode(b"".join(known))
        except ValueError as error:
            packet.is_malformed = begun is not None
            packet.problem = str(error) if packet.is_malformed else "it began before the dump"
