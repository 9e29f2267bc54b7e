"""Which command a transaction belongs to, which no port says.

A unit runs its commands in order, each within the addresses that it names, after it has been
accepted and before the lane is next seen idle. That gives each transaction an earliest owner and
a latest. They differ where indexed commands follow each other in one table.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from veclane.isa.command import Command, MemoryBody
from veclane.isa.ops import Opcode

from .events import Packet, Transaction, overlap

COPIES = (Opcode.LOAD, Opcode.STORE)


@dataclass(frozen=True)
class _Job:
    packet: Packet
    start: int
    stop: float
    is_one_run: bool
    """It copies one run of bytes, so the transaction that has the last of them is its last."""

    def admits(self, transaction: Transaction) -> bool:
        in_time = self.start < transaction.cycle < self.stop
        return in_time and overlap(self.packet.reach, transaction.span)

    def ends_with(self, transaction: Transaction) -> bool:
        last = self.packet.reach.stop - 1
        return self.is_one_run and self.admits(transaction) and last in transaction.span


def reach(command: Command, address_bits: int) -> range:
    """The bytes of GM from the lowest that a command may touch to the highest."""
    head, body = command.head, command.body
    if not isinstance(body, MemoryBody) or not all(_active(command)):
        return range(0)
    low = high = 0
    for dim, (axis, active) in enumerate(zip(command.axes, _active(command), strict=True)):
        ends = (axis.start, axis.start + active - 1)
        if dim == head.dim and head.opcode not in COPIES:
            ends = (min(axis.start, 0), max(axis.start, 0) + body.boundary - 1)
        low += min(end * axis.stride for end in ends)
        high += max(end * axis.stride for end in ends)
    start, stop = (body.pointer + offset * head.dtype.itemsize for offset in (low, high + 1))
    if start < 0 or stop > 1 << address_bits:
        start, stop = 0, 1 << address_bits
    return range(max(start, body.allocation_start), min(stop, body.allocation_end))


def find_owners(transactions: list[Transaction], packets: list[Packet], idle: list[int]) -> None:
    """Give one unit's transactions their ``owners``, and its commands their ``last_response``.

    The lane had completed all of its commands at each of the cycles ``idle``.
    """
    jobs = [_job(packet, idle) for packet in packets if packet.reach]
    bounds = list(_bounds(transactions, jobs))
    ends: dict[int, float] = {}
    latest, shared = len(jobs), None
    for transaction, (first, most) in zip(transactions[::-1], bounds[::-1], strict=True):
        possible = range(min(latest, most), first - 1, -1)
        if (last := next((n for n in possible if jobs[n].admits(transaction)), None)) is None:
            continue
        latest, transaction.owners = last, (jobs[first].packet, jobs[last].packet)
        if first == last:
            ends[last] = max(ends.get(last, 0), transaction.end or inf)
        elif (first, last) != shared:
            shared = (first, last)
            ends |= dict.fromkeys(range(first, last + 1), inf)
    for n, end in ends.items():
        jobs[n].packet.last_response = None if end == inf else int(end)


def _bounds(transactions: list[Transaction], jobs: list[_Job]) -> Iterator[tuple[int, int]]:
    """The earliest job that each can belong to, and the last that can have been reached."""
    starts = [job.start for job in jobs]
    earliest = unfinished = 0
    for transaction in transactions:
        while earliest < len(jobs) and jobs[earliest].stop <= transaction.cycle:
            earliest += 1
        unfinished = max(unfinished, earliest)
        while unfinished < len(jobs) and not jobs[unfinished].is_one_run:
            unfinished += 1
        most = min(unfinished, bisect_left(starts, transaction.cycle) - 1)
        first = next((n for n in range(earliest, most + 1) if jobs[n].admits(transaction)), None)
        if first is None:
            yield 0, -1
            continue
        yield first, most
        earliest = first + jobs[first].ends_with(transaction)
        if most == unfinished and jobs[most].ends_with(transaction):
            unfinished += 1


def _job(packet: Packet, idle: list[int]) -> _Job:
    command, start = packet.command, packet.accepted
    assert command and start
    *outer, count = _active(command)
    is_one_run = (
        command.head.opcode in COPIES
        and command.axes[-1].stride == 1
        and all(active == 1 for active in outer)
        and packet.reach.stop - packet.reach.start == count * command.head.dtype.itemsize
    )
    following = bisect_right(idle, start)
    return _Job(packet, start, idle[following] if following < len(idle) else inf, is_one_run)


def _active(command: Command) -> list[int]:
    """How many positions of each axis are moved."""
    return [max(min(axis.size, axis.end - axis.start), 0) for axis in command.axes] or [0]
