"""Loading one run of whole bus words into the buffer, beside the reader's other commands."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config
from veclane.isa.faults import Fault

from .. import axi, buffer
from ..jobs import memory_job, unit_port
from ..lib.logic import below, named, ones_below
from ..lib.streams import RegisterSlices, SkidBuffer, Stream, fires
from . import layouts

#: The most beats that a gather's miss waits behind, if that leaves enough of them in flight.
_SHORT_BURST = 16
_ENOUGH_BURSTS = 32


class Loader(wiring.Component):
    """Run the jobs that are ``direct``, which need no address generator, cache or packer.

    It asks for words no faster than one a cycle, so that other reads find room between its bursts.
    """

    path: Any
    reads: Any
    o: Stream

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "path": In(unit_port(memory_job(config))),
                "reads": Out(axi.read_channels(config)),
                "o": Out(buffer.write_port(config, config.bus_bytes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        job, word_bits = self.path.job.p, layouts.offset_bits(self._config)
        more = job.tile.extent[word_bits:]
        stop = (job.tile.extent | ones_below(job.rules.size, 3))[:word_bits]
        self._ask(m, self._queue(m, "sources", line=job.base[word_bits:], more=more))
        self._store(m, self._queue(m, "tiles", address=job.tile.address, more=more, stop=stop))
        m.d.comb += self.path.job.ready.eq(1)
        return m

    def _queue(self, m: Module, name: str, **fields: Any) -> Stream:
        """Those fields of each job. ``more`` counts the words after the first."""
        layout = data.StructLayout({key: len(value) for key, value in fields.items()})
        m.submodules[name] = queue = RegisterSlices(layout, depth=self._config.commands_in_flight)
        m.d.comb += [queue.i.valid.eq(self.path.job.valid), queue.i.p.eq(Cat(fields.values()))]
        return queue.o

    def _ask(self, m: Module, sources: Stream) -> None:
        """Walk the words, and ask for each burst at its first."""
        config, longest = self._config, axi.most_beats(self._config)
        beats = min(longest, _SHORT_BURST) if config.outstanding >= _ENOUGH_BURSTS else longest
        m.submodules.requests = requests = SkidBuffer(axi.request_layout(config))
        wiring.connect(m, requests.o, wiring.flipped(self.reads.ar))

        walking = Signal()
        at: Any = Signal.like(sources.p, name="at", reset_less=True)
        opens = Signal(reset_less=True)
        room = named(m, "room", ~at.line[: exact_log2(beats)])
        m.d.comb += [
            sources.ready.eq(~walking),
            requests.i.valid.eq(walking & opens),
            requests.i.p.address.eq(at.line.shift_left(layouts.offset_bits(config))),
            requests.i.p.len.eq(Mux(below(at.more, room), at.more, room)),
        ]
        with m.If(fires(sources)):
            m.d.sync += [walking.eq(1), at.eq(sources.p), opens.eq(1)]
        with m.Elif(walking & requests.i.ready):
            m.d.sync += [
                walking.eq(at.more.any()),
                at.line.eq(at.line + 1),
                at.more.eq(at.more - 1),
                opens.eq(room == 0),
            ]

    def _store(self, m: Module, tiles: Stream) -> None:
        """Write each beat to the buffer, and raise ``done`` after a tile's last."""
        config, tile, beats = self._config, tiles.p, self.reads.r
        ending = {"last": 1, "error": 1}
        m.submodules.words = words = SkidBuffer(
            data.StructLayout({"write": self.o.p.shape(), **ending})
        )
        count = Signal.like(tile.more)
        is_last = named(m, "is_last", count == tile.more)
        word, written = words.i.p, words.o.p
        m.d.comb += [
            words.i.valid.eq(beats.valid),
            beats.ready.eq(words.i.ready),
            tiles.ready.eq(fires(beats) & is_last),
            word.write.address.eq(tile.address + count.shift_left(layouts.offset_bits(config))),
            word.write.data.eq(beats.p.data),
            word.write.strobe.eq(Mux(is_last, ones_below(tile.stop + 1, config.bus_bytes), -1)),
            word.last.eq(is_last),
            word.error.eq(beats.p.error),
            self.o.valid.eq(words.o.valid),
            self.o.p.eq(written.write),
            words.o.ready.eq(self.o.ready),
        ]
        with m.If(fires(beats)):
            m.d.sync += count.eq(Mux(is_last, 0, count + 1))

        failed = self.path.failing
        m.d.sync += self.path.done.eq(fires(self.o) & written.last)
        m.d.sync += self.path.working.eq(fires(self.o))
        with m.If(fires(self.o)):
            m.d.sync += [
                failed.eq((failed | written.error) & ~written.last),
                self.path.fault.eq(Mux(failed | written.error, Fault.BUS_READ, Fault.NONE)),
            ]
