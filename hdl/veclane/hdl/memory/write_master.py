"""The writer's side of the bus."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault

from .. import axi
from ..lib.streams import Fifo, SkidBuffer, Stream, UpDownCounter, chain, fires
from . import layouts


class WriteMaster(wiring.Component):
    """Send beats, one a cycle, and raise ``done`` when a command has had its last response.

    A burst's address is offered together with its first beat, and neither waits for the other
    to be taken. ``waiting`` is high while a response is due, and ``full`` while the limit on
    transactions holds a beat back. ``answered`` is high as each response is taken.
    """

    i: Stream
    axi: Any
    done: Signal
    fault: Signal
    failing: Signal
    waiting: Signal
    full: Signal
    answered: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "i": In(stream.Signature(layouts.write_beat(config))),
                "axi": Out(axi.write_channels(config)),
                "done": Out(1),
                "fault": Out(Fault),
                "failing": Out(1),
                "waiting": Out(1),
                "full": Out(1),
                "answered": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, beat = self._config, self.i.p
        m.submodules.aw_skid = aw = SkidBuffer(axi.request_layout(config))
        m.submodules.beats = beats = SkidBuffer(axi.write_beat_layout(config))
        m.submodules.responses = responses = SkidBuffer(axi.RESPONSE)
        m.submodules.in_flight = in_flight = UpDownCounter(limit=config.outstanding)
        wiring.connect(m, aw.o, wiring.flipped(self.axi.aw))
        wiring.connect(m, beats.o, wiring.flipped(self.axi.w))
        response = chain(m, wiring.flipped(self.axi.b), responses)

        # A command is complete once as many bursts are answered as had been sent at its end.
        sent = Signal(range(config.outstanding + 1))
        answered = Signal.like(sent)
        ending = data.StructLayout({"sent": len(sent), "fault": Fault})
        m.submodules.endings = endings = Fifo(ending, depth=config.commands_in_flight)

        asks = beat.burst.first & ~beat.end
        m.d.comb += [
            self.i.ready.eq(beats.i.ready & aw.i.ready & ~in_flight.full),
            aw.i.valid.eq(fires(self.i) & asks),
            aw.i.p.address.eq(beat.line.shift_left(layouts.offset_bits(config))),
            aw.i.p.len.eq(beat.burst.len),
            beats.i.valid.eq(fires(self.i) & ~beat.end),
            beats.i.p.data.eq(beat.data),
            beats.i.p.strobe.eq(beat.strobe),
            beats.i.p.last.eq(beat.burst.last),
            endings.i.valid.eq(fires(self.i) & beat.end),
            endings.i.p.sent.eq(sent),
            endings.i.p.fault.eq(beat.fault),
            endings.o.ready.eq(endings.o.p.sent == answered),
            response.ready.eq(endings.empty | (endings.o.valid & ~endings.o.ready)),
            in_flight.up.eq(beats.i.valid & beat.burst.last),
            in_flight.down.eq(fires(response)),
            self.waiting.eq(~in_flight.zero),
            self.full.eq(self.i.valid & in_flight.full),
        ]
        with m.If(in_flight.up):
            m.d.sync += sent.eq(sent + 1)
        with m.If(fires(response)):
            m.d.sync += [
                answered.eq(answered + 1),
                self.failing.eq(self.failing | response.p.error),
            ]

        m.d.comb += self.answered.eq(fires(response))
        m.d.sync += self.done.eq(fires(endings.o))
        with m.If(fires(endings.o)):
            bus_fault = Mux(self.failing, Fault.BUS_WRITE, Fault.NONE)
            m.d.sync += [
                self.fault.eq(Mux(endings.o.p.fault.any(), endings.o.p.fault, bus_fault)),
                self.failing.eq(0),
            ]
        return m
