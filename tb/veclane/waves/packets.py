"""Putting commands together from the beats of the stream and the words that are pushed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from veclane.isa.command import Command
from veclane.isa.registers import REGISTER_BITS

from .events import Access, Packet, Stop
from .lane import Stretch


class _Piece(NamedTuple):
    cycle: int
    value: int | None
    is_last: bool


def packets(stretch: Stretch, writes: list[Access], stops: list[Stop]) -> list[Packet]:
    """In the order in which the lane takes them, and with the numbers that it gives them."""
    clears = [stop.end for stop in stops if stop.end is not None]
    found = [*_streamed(stretch), *_pushed(stretch, writes, clears)]
    found.sort(key=lambda packet: (packet.accepted is None, packet.accepted or packet.cycle))

    starts = [stop.cycle for stop in stops]
    for packet in found:
        if begun := bisect_right(starts, packet.accepted or packet.cycle):
            end = stops[begun - 1].end
            packet.dropped = end is None or end > packet.cycle

    counted = (packet for packet in found if packet.accepted and not packet.dropped)
    for cleared, group in groupby(counted, lambda packet: bisect_right(clears, packet.cycle)):
        if cleared or stretch.start_is_known:
            for number, packet in enumerate(group, 0 if cleared else stretch.tally("commands")):
                packet.number = number
    return found


def _streamed(stretch: Stretch) -> Iterator[Packet]:
    indices = stretch.transfers("s_axis_cmd_t")
    data, lasts = (stretch.values(f"s_axis_cmd_t{name}", indices) for name in ("data", "last"))
    beats = zip(map(stretch.cycle, indices.tolist()), data, map(bool, lasts), strict=True)
    pieces = [_Piece(*beat) for beat in beats]
    width = stretch.lane["s_axis_cmd_tdata"].width
    return _split(pieces, "stream", width, _begun(stretch, "streaming"))


def _pushed(stretch: Stretch, writes: list[Access], clears: list[int]) -> Iterator[Packet]:
    """Clearing a fault abandons a command that is half pushed."""
    pieces = (
        _Piece(write.cycle, write.value, write.register == "COMMAND_LAST")
        for write in writes
        if write.register in ("COMMAND_DATA", "COMMAND_LAST") and write.response != "SLVERR"
    )
    for cleared, group in groupby(pieces, lambda piece: bisect_left(clears, piece.cycle)):
        begun = False if cleared else _begun(stretch, "pushing")
        yield from _split(list(group), "registers", REGISTER_BITS, begun)


def _begun(stretch: Stretch, tally: str) -> bool | None:
    """Whether a packet was on its way as the stretch began, if the dump tells."""
    return bool(stretch.tally(tally)) if stretch.start_is_known else None


def _split(
    pieces: list[_Piece], via: Literal["stream", "registers"], width: int, begun: bool | None
) -> Iterator[Packet]:
    start = 0
    for stop, piece in enumerate(pieces, 1):
        if piece.is_last or stop == len(pieces):
            packet = Packet(pieces[start].cycle, piece.cycle if piece.is_last else None, via)
            _decode(packet, [piece.value for piece in pieces[start:stop]], width, begun)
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
