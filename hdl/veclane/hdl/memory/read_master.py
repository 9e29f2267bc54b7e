"""The read side of the bus, which several clients share."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config

from .. import axi
from ..lib.logic import lowest_one, named, one_hot_choose
from ..lib.streams import Fifo, SkidBuffer, UpDownCounter, chain, fires


class ReadMaster(wiring.Component):
    """Send the reads of ``clients``, one a cycle, and give each beat to the one that asked.

    An earlier client goes first. All reads use one ID, so a client that leaves a beat waiting holds
    up the others. ``waiting`` is high while a beat is due, and ``full`` while the limit on
    transactions holds a read back.
    """

    clients: Any
    axi: Any
    waiting: Signal
    full: Signal

    def __init__(self, config: Config, *, clients: int) -> None:
        self._config = config
        super().__init__(
            {
                "clients": In(axi.read_channels(config)).array(clients),
                "axi": Out(axi.read_channels(config)),
                "waiting": Out(1),
                "full": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, clients = self._config, self.clients
        m.submodules.ar_skid = ar = SkidBuffer(axi.request_layout(config))
        m.submodules.beats = r = SkidBuffer(axi.read_beat_layout(config))
        m.submodules.in_flight = in_flight = UpDownCounter(limit=config.outstanding)
        wiring.connect(m, ar.o, wiring.flipped(self.axi.ar))
        beats = chain(m, wiring.flipped(self.axi.r), r)

        asking = named(m, "asking", Cat(client.ar.valid for client in clients))
        granted = named(m, "granted", lowest_one(asking))
        has_room = ar.i.ready & ~in_flight.full
        owner = self._owner(m, granted, in_flight)
        m.d.comb += [
            ar.i.valid.eq(asking.any() & has_room),
            ar.i.p.eq(one_hot_choose(granted, [client.ar.p.as_value() for client in clients])),
            beats.ready.eq((owner & Cat(client.r.ready for client in clients)).any()),
            in_flight.up.eq(ar.i.valid),
            in_flight.down.eq(fires(beats) & beats.p.last),
            self.waiting.eq(~in_flight.zero),
            self.full.eq(asking.any() & in_flight.full & ~beats.valid),
        ]
        for n, client in enumerate(clients):
            m.d.comb += [
                client.ar.ready.eq(has_room & ~asking[:n].any()),
                client.r.valid.eq(beats.valid & owner[n]),
                client.r.p.eq(beats.p),
            ]
        return m

    def _owner(self, m: Module, granted: Value, in_flight: UpDownCounter) -> Value:
        """Which client the oldest read belongs to, one-hot. It is known before a beat can come."""
        m.submodules.owners = owners = Fifo(len(granted), depth=self._config.outstanding)
        m.d.comb += [
            owners.i.valid.eq(in_flight.up),
            owners.i.p.eq(granted),
            owners.o.ready.eq(in_flight.down),
        ]
        return owners.o.p
