"""Choosing among the events of a run."""

from dataclasses import dataclass, replace

from veclane.isa.ops import Opcode

from .events import Event, FaultEvent, Packet, Run, Transaction, overlap
from .ranges import ENDLESS


@dataclass(frozen=True)
class Filter:
    """An event must pass each field that is not empty, by any one of its entries."""

    categories: set[str]
    commands: list[range | Opcode]
    addresses: list[range]
    cycles: list[range]

    def apply(self, run: Run) -> Run:
        events = [event for event in run.events if event.category in self.categories]
        if self.cycles:
            events = [e for e in events if any(overlap(_cycles(e), each) for each in self.cycles)]
        if self.addresses:
            events = [e for e in events if any(_touches(e, each) for each in self.addresses)]
        if self.commands:
            chosen = [each for each in run.events if isinstance(each, Packet) and self._names(each)]
            events = [event for event in events if self._belongs(event, chosen)]
        return replace(run, events=events)

    def _belongs(self, event: Event, chosen: list[Packet]) -> bool:
        """A command brings its fault, and each transaction that can be its own."""
        match event:
            case Packet():
                return self._names(event)
            case FaultEvent(packet=Packet() as packet) | Transaction(command=Packet() as packet):
                return self._names(packet)
            case Transaction(commands=(first, last)):
                between = range(first.cycle, last.cycle + 1)
                own = (each for each in chosen if each.unit is first.unit and each.cycle in between)
                return any(overlap(each.gm_range, event.span) for each in own)
        return False

    def _names(self, packet: Packet) -> bool:
        opcode = packet.command and packet.command.head.opcode
        return any(
            packet.number is not None and packet.number in entry
            if isinstance(entry, range)
            else entry is opcode
            for entry in self.commands
        )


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
