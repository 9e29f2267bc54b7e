"""Collecting commands from the stream, the registers and the ring."""

from enum import IntEnum
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.registers import QUEUE_RECORDS, REGISTER_BITS

from ..lib.streams import Fifo, Stream, chain, fires
from .records import PACKET_RECORD, RECORD_BITS
from .upsizer import Upsizer, beat_layout


def packet_stream(width: int) -> stream.Signature:
    return stream.Signature(beat_layout(width))


def fetch_port(config: Config) -> wiring.Signature:
    """The ring's way in, as the ring sees it. It has no back-pressure.

    The ring raises ``request`` while it has work. While it has the ``grant``, nothing else is
    queued, so the ``room``, in records, can only be taken by its own beats.
    """
    return wiring.Signature(
        {
            "request": Out(1),
            "grant": In(1),
            "room": In(range(QUEUE_RECORDS)),
            "valid": Out(1),
            "beat": Out(beat_layout(8 * command_bus_bytes(config))),
        }
    )


class Owner(IntEnum):
    """Who is part of the way through a packet, or through the ring. The others wait."""

    NOBODY = 0
    STREAM = 1
    REGISTERS = 2
    RING = 3


class Intake(wiring.Component):
    """Queue whole packets from ``beats``, ``pushes`` and the ``ring``, and give out their records.

    A packet that is still arriving while ``halted`` is accepted and dropped. ``resume`` abandons
    one that was being pushed. Nothing is queued while ``hold``. ``room`` is how many records can
    be pushed without waiting.
    """

    beats: Stream
    pushes: Stream
    ring: Any
    o: Stream
    hold: Signal
    halted: Signal
    resume: Signal
    busy: Signal
    partial: Signal
    room: Signal

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "beats": In(packet_stream(8 * command_bus_bytes(config))),
                "pushes": In(packet_stream(REGISTER_BITS)),
                "ring": In(fetch_port(config)),
                "o": Out(stream.Signature(PACKET_RECORD)),
                "hold": In(1),
                "halted": In(1),
                "resume": In(1),
                "busy": Out(1),
                "partial": Out(1),
                "room": Out(range(QUEUE_RECORDS)),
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

        ring, owner = self.ring, Signal(Owner)
        dropping = Signal()
        discard = dropping | self.halted
        has_room = queue.i.ready & ~self.hold
        is_open = owner == Owner.NOBODY
        in_packet = owner.matches(Owner.STREAM, Owner.REGISTERS)
        pushed = (owner == Owner.REGISTERS) | (is_open & pushes.valid)
        streamed = (owner == Owner.STREAM) | (is_open & ~pushes.valid & ~ring.request)
        arrives = fires(self.beats) | (fires(pushes) & pushed)
        sent = beat_layout(width)(Mux(pushed, Value.cast(pushes.p), Value.cast(self.beats.p)))
        m.d.comb += [
            self.beats.ready.eq(has_room & streamed),
            # Whatever holds up the queue, a halted lane answers a push.
            pushes.ready.eq((has_room & pushed) | self.halted),
            ring.grant.eq(owner == Owner.RING),
            queue.i.valid.eq((arrives | ring.valid) & ~discard),
            queue.i.p.eq(Mux(ring.grant, Value.cast(ring.beat), Value.cast(sent))),
            words.discard.eq(self.resume),
            records.discard.eq(self.halted),
            self.partial.eq(in_packet | words.busy),
            self.busy.eq((self.partial & ~discard) | ring.request | ~queue.empty | records.busy),
        ]

        # One record less than there is, which covers a part of one, and needs no subtraction.
        used = queue.stored.count[:-1][-exact_log2(QUEUE_RECORDS) :]
        m.d.comb += ring.room.eq(Mux(has_room, ~used, 0))
        m.d.sync += self.room.eq(Mux(ring.request | (owner == Owner.STREAM), 0, ring.room))

        with m.If(arrives):
            last, who = sent.last, Mux(pushed, Owner.REGISTERS, Owner.STREAM)
            m.d.sync += [owner.eq(Mux(last, Owner.NOBODY, who)), dropping.eq(discard & ~last)]
        with m.Elif(in_packet):
            m.d.sync += dropping.eq(discard)
        with m.Elif(~pushed):
            m.d.sync += owner.eq(Mux(ring.request, Owner.RING, Owner.NOBODY))
        with m.If(self.resume & pushed):
            m.d.sync += [owner.eq(Owner.NOBODY), dropping.eq(0)]
        return m
