"""The unit that runs ``store``, ``scatter_ub_to_out`` and ``index_put``."""

from amaranth import Module
from amaranth.lib import wiring

from veclane.isa.config import Config, combined_lines

from .. import axi, buffer
from ..lib.streams import chain, fires
from .bank_scheduler import BankScheduler
from .combiner import Combiner
from .hazard_bubble import HazardBubble
from .unit import MemoryUnit
from .unpacker import TileFetcher, Unpacker
from .write_master import WriteMaster


class Writer(MemoryUnit):
    """Single elements collect in lines, which go out when replaced or when the command ends.

    All writes use one ID, so those to the same bytes take effect in order.
    """

    def __init__(self, config: Config) -> None:
        tile = buffer.read_port(config, config.bus_bytes)
        super().__init__(config, tile=tile, axi=axi.write_channels(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, lines = self._config, combined_lines(self._config)
        planned = self._plan_accesses(m, lines=lines)
        m.submodules.fetcher = fetcher = TileFetcher(config)
        m.submodules.unpacker = unpacker = Unpacker(config, lines=lines)
        m.submodules.combiner = combiner = Combiner(config)
        m.submodules.master = master = WriteMaster(config)

        addresses = chain(m, self._queue_tiles(m, "tiles_to_fetch"), fetcher)
        wiring.connect(m, addresses, wiring.flipped(self.tile.address))
        wiring.connect(m, wiring.flipped(self.tile.word), unpacker.words)
        wiring.connect(m, self._queue_tiles(m, "tiles"), unpacker.tiles)

        rounds = accesses = chain(m, planned, unpacker)
        if lines:
            m.submodules.bank_scheduler = scheduler = BankScheduler(config)
            m.submodules.hazard_bubble = hazard_bubble = HazardBubble(accesses.p.shape())
            rounds = chain(m, accesses, scheduler, hazard_bubble)
            m.d.sync += self.activity.stall_bank.eq(scheduler.conflict)
        wiring.connect(m, chain(m, rounds, combiner), master.i)
        wiring.connect(m, master.axi, wiring.flipped(self.axi))

        m.d.comb += [
            self.control.done.eq(master.done),
            self.control.fault.eq(master.fault),
            self.control.failing.eq(master.failing),
        ]
        m.d.sync += [
            self.control.working.eq(fires(rounds) & rounds.p.final & ~rounds.p.end),
            self.activity.beat.eq(fires(self.axi.w)),
            self.activity.stall_queue.eq(master.full),
            self.activity.stall_memory.eq(master.waiting | (rounds.valid & ~rounds.p.final)),
        ]
        return m
