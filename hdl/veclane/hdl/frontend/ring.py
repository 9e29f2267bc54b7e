"""Fetching commands from a ring in GM."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.command import Head
from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import MAX_RING_BYTES, MIN_RING_BYTES, QUEUE_RECORDS, RING_COUNT_MODULUS

from .. import axi
from ..lib.logic import named, pick
from ..lib.streams import UpDownCounter, fires
from .intake import fetch_port

#: The reads that are in flight together lie in one aligned block of this many records.
BLOCK_RECORDS = QUEUE_RECORDS // 2
_RECORD_SHIFT = exact_log2(RECORD_BYTES)
_RANK = Head.layout()["rank"]


def ring_registers(config: Config) -> wiring.Signature:
    """The register file's view of the ring. All count bytes. ``doorbell`` stores ``tail``."""
    count = range(RING_COUNT_MODULUS)
    return wiring.Signature(
        {
            "base": Out(config.address_bits),
            "mask": Out(range(MAX_RING_BYTES)),
            "restart": Out(1),
            "doorbell": Out(1),
            "tail": Out(count),
            "head": In(count),
        }
    )


class RingFetcher(wiring.Component):
    """Read the ring from its head to its tail, and cut it into packets by each command's rank.

    Each read is one beat of the intake, and one is asked for every second cycle. A block is begun
    only when the intake has room for all of it, so no beat ever waits on the shared read channel.

    A packet also ends at the tail and at a bus error, and the decoder then refuses it. While
    ``halted``, it asks for nothing new. ``resume`` empties the ring.
    """

    registers: Any
    reads: Any
    intake: Any
    halted: Signal
    resume: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        self._beat_shift = exact_log2(command_bus_bytes(config))
        super().__init__(
            {
                "registers": In(ring_registers(config)),
                "reads": Out(axi.read_channels(config)),
                "intake": Out(fetch_port(config)),
                "halted": In(1),
                "resume": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        registers, intake, ar = self.registers, self.intake, self.reads.ar
        block_beats = BLOCK_RECORDS * RECORD_BYTES >> self._beat_shift
        m.submodules.in_flight = in_flight = UpDownCounter(limit=block_beats)
        m.d.comb += [in_flight.up.eq(fires(ar)), in_flight.down.eq(self.reads.r.valid)]

        asked = Signal(range(RING_COUNT_MODULUS >> self._beat_shift))
        tail = Signal(range(RING_COUNT_MODULUS >> _RECORD_SHIFT))
        offset = asked.shift_left(self._beat_shift)
        at_tail = named(m, "at_tail", offset == tail.shift_left(_RECORD_SHIFT))
        in_block = asked[: exact_log2(block_beats)].any()
        has_room = Mux(in_flight.zero, intake.room[exact_log2(BLOCK_RECORDS) :].any(), in_block)

        m.d.comb += ar.p.address.eq(self._address(offset))
        with m.If(~ar.valid):
            may_ask = intake.request & intake.grant & ~self.halted
            m.d.sync += ar.valid.eq(may_ask & has_room & ~at_tail)
        with m.Elif(ar.ready):
            m.d.sync += [ar.valid.eq(0), asked.eq(asked + 1)]
        with m.If(in_flight.zero):
            m.d.sync += registers.head[_RECORD_SHIFT:].eq(offset[_RECORD_SHIFT:])
        with m.If(registers.doorbell):
            m.d.sync += tail.eq(registers.tail[_RECORD_SHIFT:])

        restart = named(m, "restart", registers.restart | self.resume)
        with m.If(restart):
            m.d.sync += [asked.eq(0), tail.eq(0)]
        in_packet = self._frame(m, restart, is_final=at_tail & (in_flight.count == 1))
        has_work = (~at_tail | in_packet) & ~self.halted
        m.d.sync += intake.request.eq(has_work | ar.valid | ~in_flight.zero)
        return m

    def _address(self, offset: Value) -> Value:
        """Of the bus word at ``offset``. The ring is aligned, so this needs no adder."""
        base, mask = self.registers.base, self.registers.mask
        word, least = exact_log2(self._config.bus_bytes), exact_log2(MIN_RING_BYTES)
        either = (Mux(mask[n], offset[n], base[n]) for n in range(least, len(mask)))
        return Cat(Const(0, word), offset[word:least], *either, base[len(mask) :])

    def _frame(self, m: Module, restart: Value, *, is_final: Value) -> Value:
        """Pass each beat on. Returns whether a packet is part of the way through."""
        r, beat = self.reads.r, self.intake.beat
        width, record_beats = len(beat.bits), RECORD_BYTES >> self._beat_shift
        bits = r.p.data
        if len(bits) > width:
            part = Signal(range(len(bits) // width))
            m.d.sync += part.eq(Mux(restart, 0, part + r.valid))
            bits = pick(bits, part, width)

        # A command has a head, a body and `rank` axes.
        rank = Signal(_RANK.width)
        position = Signal(range((2 + (1 << _RANK.width)) * record_beats))
        is_complete = position == Cat(*[1] * exact_log2(record_beats), rank + 1)
        m.d.comb += [
            r.ready.eq(1),
            self.intake.valid.eq(r.valid),
            beat.bits.eq(bits),
            beat.error.eq(r.p.error),
            beat.last.eq(is_complete | is_final | r.p.error),
        ]
        with m.If(restart | (r.valid & beat.last)):
            m.d.sync += position.eq(0)
        with m.Elif(r.valid):
            m.d.sync += position.eq(position + 1)
        with m.If(r.valid & ~r.p.error & (position == 0)):
            m.d.sync += rank.eq(bits[_RANK.offset :])
        return position != 0
