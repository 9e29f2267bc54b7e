"""The stages that the reader and the writer share: from a job to the steps that carry it out."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config

from .. import buffer
from ..jobs import address_rules, memory_job
from ..lib.streams import Filter, Queue, Skid, Slice, chain, fires
from . import layouts
from .addresses import AddressLanes
from .bursts import BurstCutter
from .groups import GroupCutter
from .lookup import Lookup
from .rows import RowWalker


class Planner(Filter):
    """The address generator and the look-up behind it. Each stage may hold a different command.

    The other ports are those of `AddressLanes` and `Lookup`.
    """

    index: Any
    resume: Signal
    failing: Signal
    fault_address: Signal
    clearing: Signal
    hits: Signal
    misses: Signal

    def __init__(self, config: Config, *, lines: int) -> None:
        self._config, self._lines = config, lines
        super().__init__(
            memory_job(config),
            layouts.step(config, lines),
            index=Out(buffer.read_port(config, config.bus_bytes)),
            resume=In(1),
            failing=Out(1),
            fault_address=Out(config.address_bits),
            clearing=Out(1),
            hits=Out(range(config.lanes + 1)),
            misses=Out(1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        m.submodules.rows = rows = RowWalker(config)
        m.submodules.groups = groups = GroupCutter(config)
        m.submodules.waiting = waiting = Queue(layouts.group(config), depth=buffer.PREFETCH)
        m.submodules.addresses = addresses = AddressLanes(config)
        m.submodules.bursts = bursts = BurstCutter(config)
        m.submodules.lookup = lookup = Lookup(config, lines=self._lines)
        m.submodules.steps = steps = Skid(layouts.step(config, self._lines))
        last = chain(m, rows.o, groups, waiting, addresses, bursts, lookup, steps)
        wiring.connect(m, last, wiring.flipped(self.o))

        # The rules go round the walk, which may be a command ahead of the address lanes.
        m.submodules.next_rules = next_rules = Slice(address_rules(config))
        m.submodules.rules = rules = Slice(address_rules(config))
        wiring.connect(m, chain(m, next_rules.o, rules), addresses.rules)
        m.d.comb += [
            self.i.ready.eq(rows.i.ready & ~next_rules.o.valid),
            rows.i.valid.eq(fires(self.i)),
            rows.i.p.eq(self.i.p),
            next_rules.i.valid.eq(fires(self.i)),
            next_rules.i.p.eq(self.i.p.rules),
        ]

        wiring.connect(m, groups.fetch, wiring.flipped(self.index.address))
        wiring.connect(m, wiring.flipped(self.index.word), addresses.words)
        m.d.comb += [
            addresses.resume.eq(self.resume),
            self.failing.eq(addresses.failing),
            self.fault_address.eq(addresses.fault_address),
            self.clearing.eq(lookup.clearing),
            self.hits.eq(lookup.hits),
            self.misses.eq(lookup.misses),
        ]
        return m
