"""Turning the lane's ports in a dump into commands, transactions and faults."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from veclane.isa.faults import Fault
from veclane.isa.ops import Unit
from veclane.isa.registers import COUNTERS, REGISTER_BITS, Status, counter_register

from . import buses
from .events import Access, Packet, Run, Stop, Transaction
from .lane import CHANNELS, Lane, Stretch
from .owners import find_owners, reach
from .packets import packets

_RECEIVED = ("commands", "streaming", "pushing")
_ERRORS = ("SLVERR", "DECERR")


@dataclass(frozen=True)
class Listing:
    scope: str
    period_ns: float | None
    runs: list[Run]
    """One for each time that the lane left its reset and did something."""
    warnings: list[str]


def decode(lane: Lane) -> Listing:
    runs, warnings = [], list(lane.dump.warnings)
    stretches = list(lane.stretches())
    for stretch in stretches:
        run = _run(stretch)
        if run.events or (stretch is stretches[-1] and not runs):
            runs.append(run)
            warnings += _doubts(stretch, run, is_last=stretch is stretches[-1])
    if not stretches:
        warnings.append("the dump has no rising edge of clk at which rst is low")
    return Listing(lane.scope.name, _period(lane, stretches), runs, warnings)


def _run(stretch: Stretch) -> Run:
    register_reads = list(buses.register_reads(stretch))
    register_writes = list(buses.register_writes(stretch))
    stops = _stops(stretch)
    commands = packets(stretch, register_writes, stops)
    transactions = _transactions(stretch, commands, _idle_cycles(register_reads, stops))
    since = 0
    for stop in stops:
        _read_cause(stop, register_reads)
        if stop.cause is None:
            _infer_cause(stop, commands, transactions, since)
        since = stop.end or 0

    values = _values(register_reads)
    counters = {n: values[counter_register(n)] for n in COUNTERS if counter_register(n) in values}
    events = [*commands, *transactions, *stops, *register_writes, *register_reads]
    events.sort(key=lambda event: event.cycle)
    return Run(stretch.cycle(0), stretch.cycle(len(stretch.times) - 1), counters, events)


def _transactions(stretch: Stretch, commands: list[Packet], idle: list[int]) -> list[Transaction]:
    for packet in commands:
        if packet.command and not packet.dropped:
            packet.reach = reach(packet.command, stretch.lane["m_axi_araddr"].width)
    # Until a lane that was already running is seen idle, it may be at commands that the dump lacks.
    is_fresh = stretch.start_is_known and not any(map(stretch.tally, _RECEIVED))
    known = 0 if is_fresh else min(idle, default=np.inf)
    found = []
    for unit, bursts in ((Unit.READER, buses.reads), (Unit.WRITER, buses.writes)):
        own = list(bursts(stretch))
        jobs = [p for p in commands if p.command and p.command.head.opcode.unit is unit]
        find_owners([each for each in own if each.cycle > known], jobs, idle)
        found += own
    return found


def _stops(stretch: Stretch) -> list[Stop]:
    changes = np.flatnonzero(np.diff(stretch.high("irq"), prepend=False)).tolist()
    cycles = [stretch.cycle(index) for index in changes]
    return [Stop(start, end) for start, end in zip_longest(cycles[::2], cycles[1::2])]


def _idle_cycles(reads: list[Access], stops: list[Stop]) -> list[int]:
    """The lane takes STATUS within two cycles of the request, and is slower to start a command."""
    statuses = (read for read in reads if read.register == "STATUS" and read.value is not None)
    idle = [read.cycle + 2 for read in statuses if not (read.value or 0) & Status.BUSY]
    return sorted(idle + [stop.cycle for stop in stops])


def _values(reads: list[Access]) -> dict[str | None, int]:
    return {r.register: r.value for r in reads if r.response == "OKAY" and r.value is not None}


def _read_cause(stop: Stop, reads: list[Access]) -> None:
    values = _values([read for read in reads if stop.cycle <= read.cycle < (stop.end or np.inf)])
    if (cause := values.get("FAULT_CAUSE")) and cause in list(Fault):
        stop.cause = Fault(cause)
    stop.command = values.get("FAULT_COMMAND")
    low, high = values.get("FAULT_ADDRESS_LOW"), values.get("FAULT_ADDRESS_HIGH")
    if stop.cause and stop.cause.has_address and low is not None and high is not None:
        stop.address = high << REGISTER_BITS | low


def _infer_cause(stop: Stop, commands: list[Packet], bursts: list[Transaction], since: int) -> None:
    """A command that reached the bus was started, so it comes before any malformed one."""
    recent = range(since, stop.cycle)
    failed = [each for each in bursts if each.cycle in recent and each.response in _ERRORS]
    refused = [each for each in commands if each.cycle in recent and each.is_malformed]
    if failed:
        burst = min(failed, key=lambda each: each.cycle)
        stop.cause = Fault.BUS_READ if burst.kind == "read" else Fault.BUS_WRITE
        culprit = burst.owners[0] if burst.owners and burst.owners[0] is burst.owners[1] else None
    elif refused:
        stop.cause, culprit = Fault.MALFORMED, refused[0]
    else:
        return
    stop.inferred = True
    if stop.command is None and culprit:
        stop.command = culprit.number


def _doubts(stretch: Stretch, run: Run, *, is_last: bool) -> Iterator[str]:
    if not stretch.start_is_known:
        yield (
            "the dump begins after the reset: cycles count from its first edge, commands have no "
            "numbers, and latencies are right only if the bus drains at some time"
        )
    for name in ("irq", *(channel + end for channel in CHANNELS for end in ("valid", "ready"))):
        if unknown := stretch.unknown(name)[:1].tolist():
            yield f"{name} is X or Z, first in cycle {stretch.cycle(unknown[0])}: it is taken as 0"
    if earlier := stretch.tally("open_reads") + stretch.tally("open_writes"):
        yield f"transactions that were open when the dump began are not listed: {earlier}"
    waiting = sum(isinstance(event, Transaction) and event.end is None for event in run.events)
    if waiting and is_last:
        yield f"the dump ends in cycle {run.last_cycle}, with open transactions: {waiting}"


def _period(lane: Lane, stretches: list[Stretch]) -> float | None:
    gaps = np.concatenate([[], *(np.diff(stretch.times) for stretch in stretches)])
    tick = lane.dump.tick_ns
    return float(np.median(gaps).item() * tick) if len(gaps) and tick else None
