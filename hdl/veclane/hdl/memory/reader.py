"""The unit that runs ``load``, ``gather_out_to_ub`` and ``index_select``."""

from amaranth import Module
from amaranth.lib import wiring

from veclane.isa.config import Config

from .. import axi, buffer
from ..lib.streams import Fifo, RegisterSlices, SkidBuffer, UpDownCounter, chain, fires
from . import layouts
from .data_array import DataArray
from .hazard_bubble import HazardBubble
from .packer import Packer
from .unit import MemoryUnit

#: The access queue covers the pipeline's own latency even when few reads may be in flight.
_FEWEST_ACCESSES = 16


class Reader(MemoryUnit):
    """A read leaves as soon as it misses, while its access waits in a queue for the data.

    All reads use one ID, so beats arrive in access order.
    """

    def __init__(self, config: Config) -> None:
        tile = buffer.write_port(config, config.bus_bytes)
        super().__init__(config, tile=tile, axi=axi.read_channels(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        planned = self._plan_accesses(m, lines=config.cache_lines)
        m.submodules.ar_skid = ar = SkidBuffer(axi.request_layout(config))
        m.submodules.in_flight = in_flight = UpDownCounter(limit=config.outstanding)
        m.submodules.beats = beats = SkidBuffer(axi.read_beat_layout(config))
        m.submodules.data_array = data_array = DataArray(config)
        queued = data_array.i.p.shape()
        m.submodules.accesses = accesses = Fifo(
            queued, depth=max(config.outstanding, _FEWEST_ACCESSES)
        )
        m.submodules.access_slice = access_slice = RegisterSlices(
            queued, depth=1
        )  # a RAM is slow to read
        m.submodules.hazard_bubble = hazard_bubble = HazardBubble(queued)
        m.submodules.packer = packer = Packer(config)

        access = planned.p
        asks = access.replace | (access.beat & access.burst.first)
        may_ask = ar.i.ready & ~in_flight.full
        m.d.comb += [
            planned.ready.eq(accesses.i.ready & (may_ask | ~asks)),
            accesses.i.valid.eq(fires(planned)),
            *(accesses.i.p[name].eq(access[name]) for name in queued.members),
            ar.i.valid.eq(fires(planned) & asks),
            ar.i.p.address.eq(access.line.shift_left(layouts.offset_bits(config))),
            ar.i.p.len.eq(access.burst.len),
            in_flight.up.eq(ar.i.valid),
            in_flight.down.eq(fires(beats.o) & beats.o.p.last),
        ]

        wiring.connect(m, ar.o, wiring.flipped(self.axi.ar))
        wiring.connect(m, chain(m, wiring.flipped(self.axi.r), beats), data_array.beats)
        wiring.connect(m, self._queue_tiles(m, "tiles"), data_array.tiles)
        words = chain(m, accesses.o, access_slice, hazard_bubble, data_array, packer)
        wiring.connect(m, words, wiring.flipped(self.tile))

        m.d.comb += [
            self.control.done.eq(packer.done),
            self.control.fault.eq(packer.fault),
            self.control.failing.eq(data_array.failing),
        ]
        is_full = ~accesses.i.ready | (asks & in_flight.full)
        m.d.sync += [
            self.control.working.eq(
                fires(data_array.i) & data_array.i.p.final & ~data_array.i.p.end
            ),
            self.activity.beat.eq(fires(self.axi.r)),
            self.activity.stall_queue.eq(planned.valid & is_full & ~beats.o.valid),
            self.activity.stall_memory.eq(~in_flight.zero),
        ]
        return m
