"""What the reader and the writer have in common."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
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

    def __init__(
        self,
        config: Config,
        *,
        tile: wiring.Signature,
        axi: wiring.Signature,
        **others: wiring.Member,
    ) -> None:
        self._config = config
        super().__init__(
            {
                "control": In(unit_port(memory_job(config))),
                "generator": Out(generator_port(config)),
                "tile": Out(tile),
                "axi": Out(axi),
                "clearing": Out(1),
                "activity": Out(activity_layout(config)),
                **others,
            }
        )

    def _plan_accesses(self, m: Module, lookup: Lookup, *, expire: Value, reduces: Value) -> Stream:
        """The accesses that carry out each job that the generator is given."""
        m.submodules.lookup = lookup
        m.submodules.access_skid = skid = SkidBuffer(lookup.o.p.shape())
        policies = self._queue(m, "policies", layouts.POLICY(Cat(expire, reduces)))
        wiring.connect(m, policies, lookup.policy)
        m.d.comb += self.clearing.eq(lookup.clearing)
        m.d.sync += [self.activity.hits.eq(lookup.hits), self.activity.misses.eq(lookup.misses)]
        return chain(m, wiring.flipped(self.generator.request), lookup, skid)

    def _queue(self, m: Module, name: str, payload: Any) -> Stream:
        """A stream of ``payload`` for each of those jobs. The front end never overfills it."""
        m.submodules[name] = queue = RegisterSlices(
            payload.shape(), depth=self._config.commands_in_flight
        )
        m.d.comb += [queue.i.valid.eq(fires(self.generator.job)), queue.i.p.eq(payload)]
        return queue.o
