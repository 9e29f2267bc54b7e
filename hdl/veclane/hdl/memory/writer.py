"""The unit that runs ``store``, ``scatter_ub_to_out`` and ``index_put``."""

from typing import Any

from amaranth import Const, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config, combined_lines

from .. import axi, buffer
from ..lib.logic import delayed
from ..lib.streams import Stream, chain, fires
from .combiner.banked import BankedCombiner
from .combiner.directory import Directory, WriteThrough
from .combiner.fetcher import LineFetcher
from .combiner.flusher import Flusher
from .combiner.unbuffered import UnbufferedCombiner
from .guard import WriteGuard
from .lookup import Lookup
from .unit import MemoryUnit
from .unpacker import TileFetcher, Unpacker
from .write_master import WriteMaster


class Writer(MemoryUnit):
    """Single elements collect in lines, which go out when replaced or when the command ends.

    All writes use one ID, so those to the same bytes take effect in order. A command that reduces
    reads each of its lines first, through ``fills``.
    """

    fills: Any

    def __init__(self, config: Config) -> None:
        tile = buffer.read_port(config, config.bus_bytes)
        fills = Out(axi.read_channels(config))
        super().__init__(config, tile=tile, axi=axi.write_channels(config), fills=fills)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, lines, tile = self._config, combined_lines(self._config), self.control.job.p.tile
        m.submodules.fetcher = fetcher = TileFetcher(config)
        m.submodules.unpacker = unpacker = Unpacker(config)
        m.submodules.master = master = WriteMaster(config)

        addresses = chain(m, self._queue(m, "tiles_to_fetch", tile), fetcher)
        wiring.connect(m, addresses, wiring.flipped(self.tile.address))
        wiring.connect(m, wiring.flipped(self.tile.word), unpacker.words)
        wiring.connect(m, self._queue(m, "tiles", tile), unpacker.tiles)

        reduces = tile.reduce != Reduce.NONE if config.arithmetic else Const(0)
        lookup = Lookup(config, lines=lines, writes=True)
        accesses = self._plan_accesses(m, lookup, expire=Const(1), reduces=reduces)
        m.d.comb += self.control.failing.eq(master.failing)
        if lines:
            beats = self._guard(m, self._combine(m, accesses, unpacker, master))
        else:
            wiring.connect(m, wiring.flipped(self.control.job), wiring.flipped(self.generator.job))
            m.submodules.write_through = write_through = WriteThrough(config)
            m.submodules.combiner = combiner = UnbufferedCombiner(config)
            beats = chain(m, accesses, write_through, unpacker, combiner)
        wiring.connect(m, beats, master.i)
        wiring.connect(m, master.axi, wiring.flipped(self.axi))

        updates = unpacker.o
        m.d.comb += [self.control.done.eq(master.done), self.control.fault.eq(master.fault)]
        m.d.sync += [
            self.control.working.eq(fires(updates) & updates.p.final & ~updates.p.end),
            self.activity.beat.eq(fires(self.axi.w)),
            self.activity.stall_queue.eq(master.full),
            self.activity.stall_memory.eq(master.waiting | (updates.valid & ~updates.p.final)),
        ]
        return m

    def _combine(
        self, m: Module, accesses: Stream, unpacker: Unpacker, master: WriteMaster
    ) -> Stream:
        config = self._config
        m.submodules.flusher = flusher = Flusher(config)
        m.submodules.directory = directory = Directory(config)
        m.submodules.combiner = combiner = BankedCombiner(config)
        updates = chain(m, accesses, flusher, directory)
        if config.arithmetic:
            m.submodules.line_fetcher = line_fetcher = LineFetcher(config)
            wiring.connect(m, directory.reads, line_fetcher.reads)
            wiring.connect(m, line_fetcher.bus, wiring.flipped(self.fills))
            wiring.connect(m, line_fetcher.lines, combiner.fills)
            updates = chain(m, updates, line_fetcher)
        m.d.comb += [
            directory.answered.eq(master.answered),
            self.control.failing.eq(master.failing | combiner.failing),
            self.activity.stall_bank.eq(combiner.conflict),
        ]
        return chain(m, updates, unpacker, combiner)

    def _guard(self, m: Module, beats: Stream) -> Stream:
        """Each job goes to the generator, and its allocation to the guard that ``beats`` cross."""
        m.submodules.guard = guard = WriteGuard(self._config)
        job, allocations = self.control.job, guard.allocations
        has_room = delayed(m, "has_room", allocations.ready & ~allocations.valid)
        m.d.comb += [
            self.generator.job.valid.eq(job.valid & has_room),
            self.generator.job.p.eq(job.p),
            job.ready.eq(self.generator.job.ready & has_room),
            allocations.valid.eq(fires(job)),
            allocations.p.start.eq(job.p.rules.allocation_start),
            allocations.p.end.eq(job.p.rules.allocation_end),
        ]
        return chain(m, beats, guard)
