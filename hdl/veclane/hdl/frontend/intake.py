"""Collecting commands from the stream and from the registers."""

from enum import IntEnum

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.registers import REGISTER_BITS

from ..lib.streams import Fifo, Stream, chain, fires
from .records import PACKET_RECORD, RECORD_BITS
from .upsizer import Upsizer, beat_layout

QUEUE_RECORDS = 64


def packet_stream(width: int) -> stream.Signature:
    return stream.Signature(beat_layout(width))


class Owner(IntEnum):
    """Who is part of the way through a packet. The other waits."""

    NOBODY = 0
    STREAM = 1
    REGISTERS = 2


class Intake(wiring.Component):
    """Fifo whole packets from ``beats`` and ``pushes``, and give them out as records.

    A packet that is still arriving while ``halted`` is accepted and dropped. ``resume`` abandons
    one that was being pushed. Nothing is queued while ``hold``.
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
        width = len(self.beats.p.bits)
        m.submodules.words = words = Upsizer(REGISTER_BITS, width)
        m.submodules.queue = queue = Fifo(
            beat_layout(width), depth=QUEUE_RECORDS * RECORD_BITS // width
        )
        m.submodules.records = records = Upsizer(width, RECORD_BITS)
        pushes = chain(m, wiring.flipped(self.pushes), words)
        wiring.connect(m, chain(m, queue.o, records), wiring.flipped(self.o))

        owner = Signal(Owner)
        dropping = Signal()
        discard = dropping | self.halted
        has_room = queue.i.ready & ~self.hold
        pushed = (owner == Owner.REGISTERS) | ((owner == Owner.NOBODY) & pushes.valid)
        arrives = fires(self.beats) | fires(pushes)
        m.d.comb += [
            self.beats.ready.eq(has_room & ~pushed),
            pushes.ready.eq(has_room & pushed),
            queue.i.valid.eq(arrives & ~discard),
            queue.i.p.eq(Mux(pushed, Value.cast(pushes.p), Value.cast(self.beats.p))),
            words.discard.eq(self.resume),
            records.discard.eq(self.halted),
            self.partial.eq((owner != Owner.NOBODY) | words.busy),
            self.busy.eq((self.partial & ~discard) | ~queue.empty | records.busy),
        ]

        with m.If(arrives):
            last, who = queue.i.p.last, Mux(pushed, Owner.REGISTERS, Owner.STREAM)
            m.d.sync += [owner.eq(Mux(last, Owner.NOBODY, who)), dropping.eq(discard & ~last)]
        with m.Elif(self.halted & (owner != Owner.NOBODY)):
            m.d.sync += dropping.eq(1)
        with m.If(self.resume & pushed):
            m.d.sync += [owner.eq(Owner.NOBODY), dropping.eq(0)]
        return m
