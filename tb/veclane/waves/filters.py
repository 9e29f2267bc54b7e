"""Choosing among the events of a run."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from veclane.isa.ops import Opcode, Unit

from .events import Event, FaultEvent, Packet, Run, Transaction, overlap
from .ranges import ENDLESS

_UNITS = {"read": Unit.READER, "write": Unit.WRITER}


@dataclass(frozen=True)
class Filter:
    """An event must pass each field that is not empty, by any one of its entries."""

    categories: Collection[str] = ()
    commands: Sequence[range | Opcode] = ()
    addresses: Sequence[range] = ()
    cycles: Sequence[range] = ()

    def apply(self, run: Run) -> list[Event]:
        tests: list[tuple[object, Callable[[Event], bool]]] = [
            (self.categories, lambda event: event.category in self.categories),
            (self.cycles, lambda event: any(overlap(_cycles(event), r) for r in self.cycles)),
            (self.addresses, lambda event: any(_touches(event, r) for r in self.addresses)),
            (self.commands, self._command_test(run)),
        ]
        wanted = [test for entries, test in tests if entries]
        return [event for event in run.events if all(test(event) for test in wanted)]

    def _command_test(self, run: Run) -> Callable[[Event], bool]:
        """A command brings its fault, and each transaction that can be its own."""
        packets = [event for event in run.events if isinstance(event, Packet)]
        chosen = [packet for packet in packets if self._names(packet)]
        faults = [event for event in run.events if isinstance(event, FaultEvent)]

        def test(event: Event) -> bool:
            match event:
                case Packet():
                    return self._names(event)
                case Transaction(commands=(first, last)) if first is last:
                    return self._names(first)
                case Transaction(commands=(first, last)):
                    between = range(first.cycle, last.cycle + 1)
                    return any(p.cycle in between and _may_make(p, event) for p in chosen)
                case FaultEvent(command=int(number)):
                    since = max((f.cycle for f in faults if f.cycle < event.cycle), default=0)
                    return any(p.number == number and since < p.cycle < event.cycle for p in chosen)
            return False

        return test

    def _names(self, packet: Packet) -> bool:
        opcode = packet.command and packet.command.head.opcode
        return any(
            packet.number is not None and packet.number in entry
            if isinstance(entry, range)
            else entry is opcode
            for entry in self.commands
        )


def _may_make(packet: Packet, transaction: Transaction) -> bool:
    unit = packet.command and packet.command.head.opcode.unit
    return unit is _UNITS[transaction.kind] and overlap(packet.gm_range, transaction.span)


def _cycles(event: Event) -> range:
    if isinstance(event, Packet):
        return range(event.cycle, (event.end or event.accepted or event.cycle) + 1)
    return range(event.cycle, (event.end or ENDLESS) + 1)


def _touches(event: Event, addresses: range) -> bool:
    match event:
        case Packet():
            return overlap(event.gm_range, addresses)
        case Transaction(address=int(address), strobes=int(strobes)):
            start = min(max(addresses.start - address, 0), event.size)
            stop = min(max(addresses.stop - address, 0), event.size)
            return bool(strobes % (1 << stop) >> start)
        case Transaction():
            return overlap(event.span, addresses)
        case FaultEvent(address=int(address)):
            return address in addresses
    return False
