"""Collecting commands from the stream and from the registers."""

from enum import IntEnum

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.registers import REGISTER_BITS

from ..lib.streams import Queue, Stream, fires
from .records import PACKET_RECORD, RECORD_BITS

QUEUE_RECORDS = 16


def packet_stream(width: int) -> stream.Signature:
    return stream.Signature(data.StructLayout({"data": width, "last": 1}))


class Sender(IntEnum):
    """Who is part of the way through a packet. The other waits."""

    NOBODY = 0
    STREAM = 1
    REGISTERS = 2


class Intake(wiring.Component):
    """Gather whole packets from ``beats`` and ``pushes`` into records, and queue them.

    A packet that is still arriving while ``halted`` is accepted and dropped. ``resume`` abandons
    one that was being pushed. Nothing is accepted while ``hold``.
    """

    beats: Stream
    pushes: Stream
    o: Stream
    hold: Signal
    halted: Signal
    resume: Signal
    busy: Signal
    partial: Signal

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "beats": In(packet_stream(8 * command_bus_bytes(config))),
                "pushes": In(packet_stream(REGISTER_BITS)),
                "o": Out(stream.Signature(PACKET_RECORD)),
                "hold": In(1),
                "halted": In(1),
                "resume": In(1),
                "busy": Out(1),
                "partial": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = Queue(PACKET_RECORD, depth=QUEUE_RECORDS)
        wiring.connect(m, queue.o, wiring.flipped(self.o))

        sender = Signal(Sender)
        dropping = Signal()
        has_room = (~queue.i.valid | queue.i.ready) & ~self.hold
        pushed = (sender == Sender.REGISTERS) | ((sender == Sender.NOBODY) & self.pushes.valid)
        m.d.comb += [
            self.beats.ready.eq(has_room & ~pushed),
            self.pushes.ready.eq(has_room & pushed),
            self.partial.eq(sender != Sender.NOBODY),
            self.busy.eq((self.partial & ~dropping) | queue.i.valid | ~queue.empty),
        ]

        record = Signal(PACKET_RECORD, reset_less=True)
        words = Signal(range(RECORD_BITS // REGISTER_BITS))
        m.d.comb += queue.i.p.eq(record)
        with m.If(queue.i.ready):
            m.d.sync += queue.i.valid.eq(0)
        with m.If(self.halted & self.partial):
            m.d.sync += dropping.eq(1)

        for who, port in ((Sender.STREAM, self.beats), (Sender.REGISTERS, self.pushes)):
            width, last = len(port.p.data), port.p.last
            total = words + width // REGISTER_BITS
            is_whole = total[len(words)]
            discard = dropping | self.halted
            with m.If(fires(port)):
                m.d.sync += [
                    record.bits.eq(Cat(record.bits[width:], port.p.data)),
                    record.last.eq(last),
                    record.short.eq(~is_whole),
                    words.eq(Mux(last, 0, total)),
                    queue.i.valid.eq((is_whole | last) & ~discard),
                    sender.eq(Mux(last, Sender.NOBODY, who)),
                    dropping.eq(discard & ~last),
                ]

        with m.If(self.resume & (sender == Sender.REGISTERS)):
            m.d.sync += [sender.eq(Sender.NOBODY), words.eq(0), dropping.eq(0)]
        return m
