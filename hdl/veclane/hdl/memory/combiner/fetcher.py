"""Reading the lines that a scatter accumulates into."""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config

from ... import axi
from ...lib.streams import Fifo, RegisterSlices, Stage, Stream, UpDownCounter, chain, fires
from .. import layouts


class LineFetcher(Stage):
    """Send ``reads`` to the bus, and queue the updates while their ``lines`` are on the way.

    A read leaves only if there is room for its line. So the read channel never waits for the write
    channel, which would deadlock a slave that serves one transaction at a time.
    """

    reads: Stream
    lines: Stream
    bus: Any

    def __init__(self, config: Config) -> None:
        self._depth = layouts.waiting_accesses(config)
        super().__init__(
            layouts.update(config),
            layouts.update(config),
            reads=In(stream.Signature(axi.request_layout(config))),
            lines=Out(stream.Signature(axi.read_beat_layout(config))),
            bus=Out(axi.read_channels(config)),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.updates = updates = Fifo(self.i.p.shape(), depth=self._depth)
        # A RAM is slow to read.
        m.submodules.update_slice = update_slice = RegisterSlices(self.i.p.shape(), depth=1)
        m.submodules.beats = beats = Fifo(self.lines.p.shape(), depth=self._depth)
        m.submodules.reserved = reserved = UpDownCounter(limit=self._depth)
        waited = chain(m, wiring.flipped(self.i), updates, update_slice)
        wiring.connect(m, waited, wiring.flipped(self.o))
        wiring.connect(m, chain(m, wiring.flipped(self.bus.r), beats), wiring.flipped(self.lines))
        m.d.comb += [
            self.bus.ar.valid.eq(self.reads.valid & ~reserved.full),
            self.bus.ar.p.eq(self.reads.p),
            self.reads.ready.eq(self.bus.ar.ready & ~reserved.full),
            reserved.up.eq(fires(self.reads)),
            reserved.down.eq(fires(self.lines)),
        ]
        return m
