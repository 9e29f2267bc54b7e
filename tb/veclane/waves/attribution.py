"""Which command a transaction belongs to, which no port says.

A unit runs its commands in order, each within the addresses that it names, after it has been
accepted and before the lane is next seen idle. That gives each transaction an earliest command
and a latest. They differ where indexed commands follow each other in one table, and such
commands get no ``end``. A transaction that fits no command gets none.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import inf

from veclane.isa.command import Command, MemoryBody

from .events import Packet, Transaction, overlap


class _Candidate:
    """A command, and the cycles between which it can have been running."""

    def __init__(self, packet: Packet, idle: list[int]) -> None:
        assert packet.command and packet.accepted
        self.packet, self.start = packet, packet.accepted
        following = bisect_right(idle, self.start)
        self.stop = idle[following] if following < len(idle) else inf
        head, reach = packet.command.head, packet.gm_range
        *outer, count = _active(packet.command)
        is_row = not head.opcode.is_indexed and all(active == 1 for active in outer)
        is_whole = reach.stop - reach.start == count * head.dtype.itemsize
        self.is_contiguous = is_row and is_whole and packet.command.axes[-1].stride == 1
        """It copies one run of bytes, so the transaction with the last of them is its last."""

    def admits(self, transaction: Transaction) -> bool:
        in_time = self.start < transaction.cycle < self.stop
        return in_time and overlap(self.packet.gm_range, transaction.span)

    def ends_with(self, transaction: Transaction) -> bool:
        last = self.packet.gm_range.stop - 1
        return self.is_contiguous and self.admits(transaction) and last in transaction.span


def gm_range(command: Command, address_bits: int) -> range:
    """The bytes of GM from the lowest that a command may touch to the highest."""
    head, body = command.head, command.body
    if not isinstance(body, MemoryBody) or not all(_active(command)):
        return range(0)
    low = high = 0
    for dim, (axis, active) in enumerate(zip(command.axes, _active(command), strict=True)):
        ends = (axis.start, axis.start + active - 1)
        if dim == head.dim and head.opcode.is_indexed:
            ends = (min(axis.start, 0), max(axis.start, 0) + body.boundary - 1)
        low += min(end * axis.stride for end in ends)
        high += max(end * axis.stride for end in ends)
    start, stop = (body.pointer + offset * head.dtype.itemsize for offset in (low, high + 1))
    if start < 0 or stop > 1 << address_bits:
        start, stop = 0, 1 << address_bits
    return range(max(start, body.allocation_start), min(stop, body.allocation_end))


def attribute(transactions: list[Transaction], packets: list[Packet], idle: list[int]) -> None:
    """Give one unit's transactions their ``commands``, and its commands their ``end``.

    The lane had completed all of its commands at each of the cycles ``idle``.
    """
    candidates = [_Candidate(packet, idle) for packet in packets if packet.gm_range]
    bounds = list(_bounds(transactions, candidates))
    ends: dict[int, float] = {}
    latest, shared = len(candidates), None
    for transaction, (first, most) in zip(transactions[::-1], bounds[::-1], strict=True):
        possible = range(min(latest, most), first - 1, -1)
        if (last := next((n for n in possible if candidates[n].admits(transaction)), None)) is None:
            continue
        latest, transaction.commands = last, (candidates[first].packet, candidates[last].packet)
        if first == last:
            ends[last] = max(ends.get(last, 0), transaction.end or inf)
        elif (first, last) != shared:
            shared = (first, last)
            ends |= dict.fromkeys(range(first, last + 1), inf)
    for n, end in ends.items():
        if end < inf:
            packet = candidates[n].packet
            packet.end, packet.latency = int(end), int(end) - packet.cycle


def _bounds(
    transactions: list[Transaction], candidates: list[_Candidate]
) -> Iterator[tuple[int, int]]:
    """The earliest command that each can belong to, and the last that can have been reached."""
    starts = [candidate.start for candidate in candidates]
    earliest = unfinished = 0
    for transaction in transactions:
        while earliest < len(candidates) and candidates[earliest].stop <= transaction.cycle:
            earliest += 1
        unfinished = max(unfinished, earliest)
        while unfinished < len(candidates) and not candidates[unfinished].is_contiguous:
            unfinished += 1
        most = min(unfinished, bisect_left(starts, transaction.cycle) - 1)
        possible = (n for n in range(earliest, most + 1) if candidates[n].admits(transaction))
        if (first := next(possible, None)) is None:
            yield 0, -1
            continue
        yield first, most
        earliest = first + candidates[first].ends_with(transaction)
        if most == unfinished and candidates[most].ends_with(transaction):
            unfinished += 1


def _active(command: Command) -> list[int]:
    """How many positions of each axis are moved."""
    return [max(min(axis.size, axis.end - axis.start), 0) for axis in command.axes] or [0]
