"""The address generator: from a job to the requests of its tile."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.ops import Unit

from .. import buffer
from ..jobs import address_rules, memory_job
from ..lib.logic import delayed
from ..lib.streams import Fifo, RegisterSlices, SkidBuffer, Stream, chain, fires
from . import layouts
from .addresses import AddressLanes
from .bursts import BurstSplitter
from .groups import RowSplitter
from .rows import RowWalker


def generator_port(config: Config) -> wiring.Signature:
    """A unit's view of its address generator."""
    return wiring.Signature(
        {
            "job": Out(stream.Signature(memory_job(config))),
            "request": In(stream.Signature(layouts.request(config))),
        }
    )


class AddressGenerator(wiring.Component):
    """Serve one or both of the reader and the writer, in the order that their jobs start.

    ``clients`` has a port for each of ``units``, of which one at a time offers a job. Each stage
    may hold a different command. The other ports are those of `AddressLanes`.
    """

    clients: Any
    index: Any
    resume: Signal
    failing: Signal
    fault_address: Signal

    def __init__(self, config: Config, *units: Unit) -> None:
        self._config, self.units = config, units
        super().__init__(
            {
                "clients": In(generator_port(config)).array(len(units)),
                "index": Out(buffer.read_port(config, config.bus_bytes)),
                "resume": In(1),
                "failing": Out(1),
                "fault_address": Out(config.address_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        m.submodules.rows = rows = RowWalker(config)
        m.submodules.groups = groups = RowSplitter(config)
        m.submodules.group_fifo = group_fifo = Fifo(layouts.group(config), depth=buffer.MOST_READS)
        m.submodules.addresses = addresses = AddressLanes(config)
        m.submodules.bursts = bursts = BurstSplitter(config)
        m.submodules.requests = requests = SkidBuffer(layouts.request(config))
        last = chain(m, rows.o, groups, group_fifo, addresses, bursts, requests)
        jobs, may_start = self._share(m, last)

        # The rules go round the walk, which may be a command ahead of the address lanes.
        m.submodules.rules = rules = RegisterSlices(address_rules(config), depth=2)
        wiring.connect(m, rules.o, addresses.rules)
        has_room = delayed(m, "has_room", rows.i.ready & rules.i.ready & may_start & ~fires(jobs))
        m.d.comb += [
            jobs.ready.eq(has_room),
            rows.i.valid.eq(fires(jobs)),
            rows.i.p.eq(jobs.p),
            rules.i.valid.eq(fires(jobs)),
            rules.i.p.eq(jobs.p.rules),
        ]

        wiring.connect(m, groups.fetch, wiring.flipped(self.index.address))
        wiring.connect(m, wiring.flipped(self.index.word), addresses.words)
        m.d.comb += [
            addresses.resume.eq(self.resume),
            self.failing.eq(addresses.failing),
            self.fault_address.eq(addresses.fault_address),
        ]
        return m

    def _share(self, m: Module, requests: Stream) -> tuple[Stream, Value]:
        """Give each request to the client whose job it is.

        Returns the jobs of all clients, and whether there is room to note another's owner.
        """
        if len(self.clients) == 1:
            wiring.connect(m, requests, wiring.flipped(self.clients[0].request))
            return self.clients[0].job, Const(1)

        first, second = self.clients
        jobs = stream.Signature(first.job.p.shape()).create(path=("job",))
        m.submodules.owners = owners = RegisterSlices(1, depth=2 * self._config.commands_in_flight)
        is_taken = Mux(owners.o.p, second.request.ready, first.request.ready)
        m.d.comb += [
            jobs.valid.eq(first.job.valid | second.job.valid),
            jobs.p.eq(Mux(second.job.valid, Value.cast(second.job.p), Value.cast(first.job.p))),
            owners.i.valid.eq(fires(jobs)),
            owners.i.p.eq(second.job.valid),
            owners.o.ready.eq(fires(requests) & requests.p.end),
            requests.ready.eq(owners.o.valid & is_taken),
        ]
        for n, client in enumerate(self.clients):
            m.d.comb += [
                client.job.ready.eq(jobs.ready),
                client.request.valid.eq(requests.valid & owners.o.valid & (owners.o.p == n)),
                client.request.p.eq(requests.p),
            ]
        return jobs, owners.i.ready
