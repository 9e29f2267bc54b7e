"""What the reader and the writer have in common."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config

from ..jobs import memory_job, unit_port
from ..lib.streams import RegisterSlices, SkidBuffer, Stream, chain, fires
from . import layouts
from .generator import generator_port
from .lookup import Lookup


def activity_layout(config: Config) -> data.StructLayout:
    """What a memory unit tells the counters about a cycle."""
    return data.StructLayout(
        {
            "hits": range(config.lanes + 1),
            "misses": 1,
            "beat": 1,
            "stall_bank": 1,
            "stall_queue": 1,
            "stall_memory": 1,
        }
    )


class MemoryUnit(wiring.Component):
    """A unit that moves tiles between GM and the buffer. It takes no job while ``clearing``."""

    control: Any
    generator: Any
    tile: Any
    axi: Any
    clearing: Signal
    activity: Any

    def __init__(self, config: Config, *, tile: wiring.Signature, axi: wiring.Signature) -> None:
        self._config = config
        super().__init__(
            {
                "control": In(unit_port(memory_job(config))),
                "generator": Out(generator_port(config)),
                "tile": Out(tile),
                "axi": Out(axi),
                "clearing": Out(1),
                "activity": Out(activity_layout(config)),
            }
        )

    def _plan_accesses(self, m: Module, *, lines: int) -> Stream:
        """The accesses that carry out each job, with a cache of ``lines`` lines."""
        m.submodules.lookup = lookup = Lookup(self._config, lines=lines)
        m.submodules.access_skid = skid = SkidBuffer(layouts.access(self._config, lines))
        wiring.connect(m, wiring.flipped(self.control.job), wiring.flipped(self.generator.job))
        m.d.comb += self.clearing.eq(lookup.clearing)
        m.d.sync += [self.activity.hits.eq(lookup.hits), self.activity.misses.eq(lookup.misses)]
        return chain(m, wiring.flipped(self.generator.request), lookup, skid)

    def _queue_tiles(self, m: Module, name: str) -> Stream:
        """A stream of each job's tile. The front end never starts more jobs than it can hold."""
        tile = self.control.job.p.tile
        m.submodules[name] = tiles = RegisterSlices(
            tile.shape(), depth=self._config.commands_in_flight
        )
        m.d.comb += [tiles.i.valid.eq(fires(self.control.job)), tiles.i.p.eq(tile)]
        return tiles.o
