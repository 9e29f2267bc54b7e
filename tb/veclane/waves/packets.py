"""Putting commands together from the stream, the words that are pushed, and the ring."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby

from veclane.isa.command import Command
from veclane.isa.registers import REGISTER_BITS

from .buses import bursts
from .events import FaultEvent, Packet, RegisterAccess, Route
from .lane import Beat, ResetInterval
from .ring import fetched_beats


def packets(
    interval: ResetInterval, writes: list[RegisterAccess], faults: list[FaultEvent]
) -> list[Packet]:
    """In the order in which the lane takes them, and with the numbers that it gives them."""
    clears = [fault.end for fault in faults if fault.end is not None]
    streamed = interval.beats("s_axis_cmd_t", "data")
    width = interval.lane["s_axis_cmd_tdata"].width
    found = list(_split(streamed, "stream", width, _begun(interval, "streaming")))
    found += _split(list(fetched_beats(interval, writes, faults)), "ring", width, False)
    pushed = (
        Beat(write.cycle, write.value, write.register == "COMMAND_LAST")
        for write in writes
        if write.register in ("COMMAND_DATA", "COMMAND_LAST") and write.response != "SLVERR"
    )
    # Clearing a fault abandons a command that is half pushed.
    for cleared, group in groupby(pushed, lambda beat: bisect_left(clears, beat.cycle)):
        begun = False if cleared else _begun(interval, "pushing")
        found += _split(list(group), "registers", REGISTER_BITS, begun)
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


def _begun(interval: ResetInterval, counter: str) -> bool | None:
    """Whether a packet was on its way as the interval began, if the dump tells."""
    return bool(interval.counter(counter)) if interval.start_is_known else None


def _split(beats: list[Beat], via: Route, width: int, begun: bool | None) -> Iterator[Packet]:
    for burst in bursts(beats):
        packet = Packet(burst[-1].cycle if burst[-1].is_last else None, via, cycle=burst[0].cycle)
        known = [beat.value for beat in burst if beat.value is not None]
        if begun:
            packet.problem = "it began before the dump"
        elif packet.accepted is None:
            packet.problem = "its end did not arrive"
        elif len(known) < len(burst):
            packet.problem = "some of its bits are unknown"
        else:
            try:
                data = b"".join(value.to_bytes(-(-width // 8), "little") for value in known)
                packet.command = Command.decode(data)
            except ValueError as error:
                packet.is_malformed = begun is not None
                packet.problem = str(error) if packet.is_malformed else "it began before the dump"
        yield packet
        begun = False
