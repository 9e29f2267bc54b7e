"""The unit that runs ``load``, ``gather_out_to_ub`` and ``index_select``."""

from typing import Any

from amaranth import Const, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config, has_loader

from .. import axi, buffer
from ..lib.streams import Fifo, RegisterSlices, Stream, chain, fires
from . import layouts
from .data_array import DataArray
from .hazard_bubble import HazardBubble
from .loader import Loader
from .lookup import Lookup
from .packer import Packer
from .read_master import ReadMaster
from .reorder import ReorderBuffer
from .unit import MemoryUnit

#: Beats that the cache takes ahead of their accesses, so that other reads need not wait for them.
_EARLY_BEATS = 64


class Reader(MemoryUnit):
    """A read leaves as soon as it misses, while its access waits in a queue for the data.

    A lane with a cache also has a `Loader`, which writes through ``direct_tile`` and uses the bus
    while a gather hits. The writer's ``fills`` and the ring's ``fetches`` share the bus too.
    """

    direct_tile: Stream
    fills: Any
    fetches: Any

    def __init__(self, config: Config) -> None:
        tile, channels = buffer.write_port(config, config.bus_bytes), axi.read_channels(config)
        others = {"direct_tile": Out(tile), "fills": In(channels), "fetches": In(channels)}
        super().__init__(config, tile=tile, axi=channels, **others)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, control = self._config, wiring.flipped(self.control)
        clients = []
        if has_loader(config):
            m.submodules.reorder = reorder = ReorderBuffer(config)
            m.submodules.loader = loader = Loader(config)
            wiring.connect(m, control, reorder.in_order)
            wiring.connect(m, reorder.paths[1], loader.path)
            wiring.connect(m, loader.o, wiring.flipped(self.direct_tile))
            control = reorder.paths[0]
            clients.append(loader.reads)
        if config.arithmetic:
            clients.append(wiring.flipped(self.fills))
        # A fetch is far ahead of its use, so it can wait behind the cache's beats.
        shared = bool(clients)
        clients.insert(0, wiring.flipped(self.fetches))

        m.submodules.master = master = ReadMaster(config, clients=len(clients) + 1)
        for client, port in zip(clients, master.clients, strict=False):
            wiring.connect(m, client, port)
        wiring.connect(m, master.axi, wiring.flipped(self.axi))
        is_full = self._read_through_cache(m, control, master.clients[-1], shared=shared)
        m.d.sync += [
            self.activity.beat.eq(fires(self.axi.r)),
            self.activity.stall_queue.eq(master.full | is_full),
            self.activity.stall_memory.eq(master.waiting),
        ]
        return m

    def _read_through_cache(self, m: Module, control: Any, bus: Any, *, shared: bool) -> Any:
        """Run the jobs of ``control``. Returns whether the queue of accesses holds them back."""
        config, job = self._config, control.job.p
        wiring.connect(m, control.job, wiring.flipped(self.generator.job))
        lookup = Lookup(config, lines=config.cache_lines, writes=False)
        planned = self._plan_accesses(m, lookup, expire=job.expire, reduces=Const(0))

        m.submodules.data_array = data_array = DataArray(config)
        queued = data_array.i.p.shape()
        m.submodules.accesses = accesses = Fifo(queued, depth=layouts.waiting_accesses(config))
        # A RAM is slow to read.
        m.submodules.access_slice = access_slice = RegisterSlices(queued, depth=1)
        m.submodules.hazard_bubble = hazard_bubble = HazardBubble(queued)
        m.submodules.packer = packer = Packer(config)

        access = planned.p
        asks = access.replace | (access.beat & access.burst.first)
        m.d.comb += [
            planned.ready.eq(accesses.i.ready & (bus.ar.ready | ~asks)),
            accesses.i.valid.eq(fires(planned)),
            *(accesses.i.p[name].eq(access[name]) for name in queued.members),
            bus.ar.valid.eq(planned.valid & asks & accesses.i.ready),
            bus.ar.p.address.eq(access.line.shift_left(layouts.offset_bits(config))),
            bus.ar.p.len.eq(access.burst.len),
        ]

        beats = bus.r
        if shared:
            m.submodules.early_beats = early_beats = Fifo(beats.p.shape(), depth=_EARLY_BEATS)
            beats = chain(m, beats, early_beats)
        wiring.connect(m, beats, data_array.beats)
        wiring.connect(m, self._queue(m, "tiles", job.tile), data_array.tiles)
        words = chain(m, accesses.o, access_slice, hazard_bubble, data_array, packer)
        wiring.connect(m, words, wiring.flipped(self.tile))

        m.d.comb += [
            control.done.eq(packer.done),
            control.fault.eq(packer.fault),
            control.failing.eq(data_array.failing),
        ]
        m.d.sync += control.working.eq(
            fires(data_array.i) & data_array.i.p.final & ~data_array.i.p.end
        )
        return planned.valid & ~accesses.i.ready & ~beats.valid
