"""The unit that runs ``store``, ``scatter_ub_to_out`` and ``index_put``."""

from amaranth import Module
from amaranth.lib import wiring

from veclane.isa.config import Config, combined_lines

from .. import axi, buffer
from ..lib.streams import chain, fires
from .combiner import Combiner
from .rounds import RoundScheduler
from .sender import Sender
from .spacer import Spacer
from .unit import MemoryUnit
from .unpacker import TileFetcher, Unpacker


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
        planned = self._plan_steps(m, lines=lines)
        m.submodules.fetcher = fetcher = TileFetcher(config)
        m.submodules.unpacker = unpacker = Unpacker(config, lines=lines)
        m.submodules.combiner = combiner = Combiner(config)
        m.submodules.sender = sender = Sender(config)

        addresses = chain(m, self._queue_tiles(m, "tiles_to_fetch"), fetcher)
        wiring.connect(m, addresses, wiring.flipped(self.tile.address))
        wiring.connect(m, wiring.flipped(self.tile.word), unpacker.words)
        wiring.connect(m, self._queue_tiles(m, "tiles"), unpacker.tiles)

        rounds = steps = chain(m, planned, unpacker)
        if lines:
            m.submodules.rounds = scheduler = RoundScheduler(config)
            m.submodules.spacer = spacer = Spacer(steps.p.shape())
            rounds = chain(m, steps, scheduler, spacer)
            m.d.sync += self.activity.stall_bank.eq(scheduler.conflict)
        wiring.connect(m, chain(m, rounds, combiner), sender.i)
        wiring.connect(m, sender.axi, wiring.flipped(self.axi))

        m.d.comb += [
            self.control.done.eq(sender.done),
            self.control.fault.eq(sender.fault),
            self.control.failing.eq(sender.failing),
        ]
        m.d.sync += [
            self.control.working.eq(fires(rounds) & rounds.p.final & ~rounds.p.end),
            self.activity.beat.eq(fires(self.axi.w)),
            self.activity.stall_queue.eq(sender.full),
            self.activity.stall_memory.eq(sender.waiting | (rounds.valid & ~rounds.p.final)),
        ]
        return m
