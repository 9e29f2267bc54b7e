"""Which command a transaction belongs to, which no port says.

A command stays within the addresses that it names, after it has been accepted and before the lane
is next seen idle. The commands of one path run in order. That gives each transaction an earliest
command and a latest. They differ where indexed commands follow each other in one table, or where
two paths read the same words, and such commands get no ``end``. A transaction that fits no command
gets none.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from math import inf

from veclane.isa.command import Command, MemoryBody
from veclane.isa.ops import Opcode, Unit

from .events import Kind, Packet, Transaction, overlap
from .lane import Lane


class _Path(Enum):
    """What issues a command's transactions. One path's may overtake another's."""

    UNIT = auto()
    LOADER = auto()
    FILLS = auto()
    """The reads of a scatter that reduces."""


class _Candidate:
    """A command, and the cycles between which it can have been running."""

    def __init__(self, packet: Packet, idle: list[int], kind: Kind, lane: Lane) -> None:
        assert packet.command and packet.accepted
        self.packet, self.start = packet, packet.accepted
        following = bisect_right(idle, self.start)
        self.stop = idle[following] if following < len(idle) else inf
        head, reach, bus_bytes = packet.command.head, packet.gm_range, lane.bus_bytes
        *outer, count = _active(packet.command)
        is_row = not head.opcode.is_indexed and all(active == 1 for active in outer)
        is_whole = reach.stop - reach.start == count * head.dtype.itemsize
        self.is_contiguous = is_row and is_whole and packet.command.axes[-1].stride == 1
        """It copies one run of bytes, so the transaction with the last of them is its last."""
        self.words = range(reach.start // bus_bytes, -(-reach.stop // bus_bytes))

        axes = packet.command.axes
        is_one_run = (head.opcode, len(axes)) == (Opcode.LOAD, 1) and self.is_contiguous
        is_direct = is_one_run and count == axes[0].size and reach.start % bus_bytes == 0
        self.path = _Path.UNIT
        if kind == "read" and packet.unit is Unit.WRITER:
            self.path = _Path.FILLS
        elif is_direct and lane.may_have_loader:
            self.path = _Path.LOADER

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


def attribute(
    transactions: list[Transaction], packets: list[Packet], idle: list[int], lane: Lane
) -> None:
    """Give the reads, or the writes, their ``commands``, and those ``packets`` their ``end``.

    The lane had completed all of its commands at each of the cycles ``idle``.
    """
    if not transactions:
        return
    kind = transactions[0].kind
    candidates = [_Candidate(each, idle, kind, lane) for each in packets if each.gm_range]
    mixed = [group for group in _overlapping(candidates) if len({c.path for c in group}) > 1]
    unordered = sorted((c for group in mixed for c in group), key=lambda c: c.start)

    paths: defaultdict[_Path, list[_Candidate]] = defaultdict(list)
    for candidate in sorted(set(candidates) - set(unordered), key=lambda c: c.start):
        paths[candidate.path].append(candidate)
    for in_order in paths.values():
        _attribute_in_order(transactions, in_order)
    for transaction in transactions:
        if not transaction.commands and (fit := [c for c in unordered if c.admits(transaction)]):
            transaction.commands = (fit[0].packet, fit[-1].packet)


def _overlapping(candidates: list[_Candidate]) -> Iterator[list[_Candidate]]:
    """The groups of commands that share words, directly or not, between two idle moments."""
    group: list[_Candidate] = []
    reach = (0.0, 0)
    for candidate in sorted(candidates, key=lambda c: (c.stop, c.words.start)):
        if (candidate.stop, candidate.words.start) >= reach:
            yield group
            group = []
        group.append(candidate)
        reach = max(reach, (candidate.stop, candidate.words.stop))
    yield group


def _attribute_in_order(transactions: list[Transaction], candidates: list[_Candidate]) -> None:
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
        if end < inf and candidates[n].path is not _Path.FILLS:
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
