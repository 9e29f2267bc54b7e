"""Turning the lane's ports in a dump into commands, transactions and faults."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from veclane.isa.faults import Fault
from veclane.isa.ops import Unit
from veclane.isa.registers import COUNTERS, REGISTER_BITS, Mode, Status, counter_register

from . import buses
from .attribution import attribute, gm_range
from .events import FaultEvent, Packet, RegisterAccess, Run, Transaction
from .lane import CHANNELS, Lane, ResetInterval
from .packets import packets


@dataclass
class Listing:
    scope: str
    period_ns: float | None
    runs: list[Run]
    """One for each time that the lane left its reset and did something."""
    warnings: list[str]


def decode(lane: Lane) -> Listing:
    runs, warnings = [], []
    if lane.dump.is_cut:
        warnings.append(f"{lane.dump.path} was cut short: this is what it holds")
    intervals = lane.reset_intervals()
    for interval in intervals:
        run = _run(interval)
        if run.events or (interval is intervals[-1] and not runs):
            runs.append(run)
            warnings += _warnings(interval, run, is_last=interval is intervals[-1])
    periods, tick = np.concatenate([np.diff(each.times) for each in intervals]), lane.dump.tick_ns
    period_ns = float(np.median(periods).item() * tick) if periods.size and tick else None
    return Listing(lane.scope, period_ns, runs, warnings)


def _run(interval: ResetInterval) -> Run:
    register_reads = list(buses.register_accesses(interval, "read"))
    register_writes = list(buses.register_accesses(interval, "write"))
    interrupts = _interrupts(interval)
    faults = [each for each in interrupts if _is_fault(each, register_reads, register_writes)]
    commands = packets(interval, register_writes, faults)
    transactions = _transactions(interval, commands, _idle_cycles(register_reads, interrupts))
    since = 0
    for fault in faults:
        recent = range(since, fault.cycle)
        received = [packet for packet in commands if packet.cycle in recent]
        _read_cause(fault, register_reads)
        if fault.cause is None:
            _infer_cause(fault, received, [each for each in transactions if each.cycle in recent])
        if fault.command is not None:
            fault.packet = next((each for each in received if each.number == fault.command), None)
        since = fault.end or 0

    values = _values(register_reads)
    counters = {n: values[counter_register(n)] for n in COUNTERS if counter_register(n) in values}
    events = [*commands, *transactions, *faults, *register_writes, *register_reads]
    events.sort(key=lambda event: event.cycle)
    return Run(interval.first_cycle, interval.last_cycle, counters, events)


def _transactions(
    interval: ResetInterval, commands: list[Packet], idle: list[int]
) -> list[Transaction]:
    for packet in commands:
        if packet.command and not packet.dropped:
            packet.gm_range = gm_range(packet.command, interval.lane["m_axi_araddr"].width)
    # Until a lane that was already running is seen idle, it may be at commands that the dump lacks.
    has_received = any(map(interval.counter, ("commands", "streaming", "pushing")))
    known = 0 if interval.start_is_known and not has_received else min(idle, default=np.inf)
    found = []
    for unit in (Unit.READER, Unit.WRITER):
        own = list(buses.transactions(interval, "read" if unit is Unit.READER else "write"))
        issued = [packet for packet in commands if packet.unit is unit or packet.reduces]
        attribute([each for each in own if each.cycle > known], issued, idle, interval.lane)
        found += own
    return found


def _interrupts(interval: ResetInterval) -> list[FaultEvent]:
    changes = np.flatnonzero(np.diff(interval.high("irq"), prepend=False)).tolist()
    cycles = [interval.cycle(index) for index in changes]
    return [FaultEvent(cycle=rise, end=end) for rise, end in zip_longest(cycles[::2], cycles[1::2])]


def _is_fault(
    interrupt: FaultEvent, reads: list[RegisterAccess], writes: list[RegisterAccess]
) -> bool:
    """Under MODE.DONE_IRQ, only what the driver reads can tell."""
    modes = [w.value or 0 for w in writes if w.register == "MODE" and w.cycle < interrupt.cycle]
    if not (modes and modes[-1] & Mode.DONE_IRQ):
        return True
    signs = {"STATUS": Status.FAULT.value, "FAULT_CAUSE": -1}
    during = (read for read in reads if interrupt.cycle <= read.cycle < (interrupt.end or np.inf))
    return any((read.value or 0) & signs.get(read.register or "", 0) for read in during)


def _idle_cycles(reads: list[RegisterAccess], interrupts: list[FaultEvent]) -> list[int]:
    """The lane takes STATUS within two cycles of the request, and is slower to start a command."""
    statuses = (read for read in reads if read.register == "STATUS" and read.value is not None)
    idle = [read.cycle + 2 for read in statuses if not (read.value or 0) & Status.BUSY]
    return sorted(idle + [each.cycle for each in interrupts])


def _values(reads: list[RegisterAccess]) -> dict[str | None, int]:
    return {r.register: r.value for r in reads if r.response == "OKAY" and r.value is not None}


def _read_cause(fault: FaultEvent, reads: list[RegisterAccess]) -> None:
    values = _values([read for read in reads if fault.cycle <= read.cycle < (fault.end or np.inf)])
    if (cause := values.get("FAULT_CAUSE")) and cause in list(Fault):
        fault.cause = Fault(cause)
    fault.command = values.get("FAULT_COMMAND")
    low, high = values.get("FAULT_ADDRESS_LOW"), values.get("FAULT_ADDRESS_HIGH")
    if fault.cause is Fault.INDEX_RANGE:
        # A position fits the low register, so a driver need not read the high one.
        fault.position = low
    elif fault.cause and fault.cause.has_address and low is not None and high is not None:
        fault.address = high << REGISTER_BITS | low


def _infer_cause(fault: FaultEvent, commands: list[Packet], bursts: list[Transaction]) -> None:
    """A command that reached the bus was started, so it comes before any malformed one."""
    if failed := [burst for burst in bursts if burst.response in ("SLVERR", "DECERR")]:
        burst = min(failed, key=lambda each: each.cycle)
        fault.cause = Fault.BUS_READ if burst.kind == "read" else Fault.BUS_WRITE
        packet = burst.command
    elif packet := next((each for each in commands if each.is_malformed), None):
        fault.cause = Fault.MALFORMED
    fault.inferred = fault.cause is not None
    if fault.command is None and packet:
        fault.command = packet.number


def _warnings(interval: ResetInterval, run: Run, *, is_last: bool) -> Iterator[str]:
    if not interval.start_is_known:
        yield (
            "the dump begins after the reset: cycles count from its first edge, commands have no "
            "numbers, and latencies are right only if the bus drains at some time"
        )
    if interval.has_gap:
        yield "cycles are missing from the dump: those after the gap have too low numbers"
    for name in ("irq", *(channel + end for channel in CHANNELS for end in ("valid", "ready"))):
        if None in (values := interval.values(name)):
            first = interval.cycle(values.index(None))
            yield f"{name} is X or Z, first in cycle {first}: it is taken as 0"
    if earlier := interval.counter("open_reads") + interval.counter("open_writes"):
        yield f"transactions that were open when the dump began are not listed: {earlier}"
    waiting = sum(isinstance(event, Transaction) and event.end is None for event in run.events)
    if waiting and is_last:
        yield f"the dump ends in cycle {run.last_cycle}, with open transactions: {waiting}"
