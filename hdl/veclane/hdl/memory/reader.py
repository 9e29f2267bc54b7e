"""The unit that runs ``load``, ``gather_out_to_ub`` and ``index_select``."""

from amaranth import Module
from amaranth.lib import wiring

from veclane.isa.config import Config

from .. import axi, buffer
from ..lib.streams import Queue, Skid, Slices, Tally, chain, fires
from . import layouts
from .assembler import Assembler
from .packer import Packer
from .spacer import Spacer
from .unit import MemoryUnit

#: The step queue covers the pipeline's own latency even when few requests may be in flight.
_FEWEST_STEPS = 16


class Reader(MemoryUnit):
    """Requests leave as soon as they are planned, while their steps wait in a queue for the data.

    All requests use one ID, so beats arrive in step order.
    """

    def __init__(self, config: Config) -> None:
        tile = buffer.write_port(config, config.bus_bytes)
        super().__init__(config, tile=tile, axi=axi.read_channels(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        planned = self._plan_steps(m, lines=config.cache_lines)
        m.submodules.requests = requests = Skid(axi.request_layout(config))
        m.submodules.in_flight = in_flight = Tally(limit=config.outstanding)
        m.submodules.beats = beats = Skid(axi.read_beat_layout(config))
        m.submodules.assembler = assembler = Assembler(config)
        access = assembler.i.p.shape()
        m.submodules.steps = steps = Queue(access, depth=max(config.outstanding, _FEWEST_STEPS))
        m.submodules.due = due = Slices(access, depth=1)  # a RAM is slow to read
        m.submodules.spacer = spacer = Spacer(access)
        m.submodules.packer = packer = Packer(config)

        step = planned.p
        asks = step.replace | (step.beat & step.burst.first)
        may_ask = requests.i.ready & ~in_flight.full
        m.d.comb += [
            planned.ready.eq(steps.i.ready & (may_ask | ~asks)),
            steps.i.valid.eq(fires(planned)),
            *(steps.i.p[name].eq(step[name]) for name in access.members),
            requests.i.valid.eq(fires(planned) & asks),
            requests.i.p.address.eq(step.line.shift_left(layouts.offset_bits(config))),
            requests.i.p.len.eq(step.burst.len),
            in_flight.up.eq(requests.i.valid),
            in_flight.down.eq(fires(beats.o) & beats.o.p.last),
        ]

        wiring.connect(m, requests.o, wiring.flipped(self.axi.ar))
        wiring.connect(m, chain(m, wiring.flipped(self.axi.r), beats), assembler.beats)
        wiring.connect(m, self._queue_tiles(m, "tiles"), assembler.tiles)
        words = chain(m, steps.o, due, spacer, assembler, packer)
        wiring.connect(m, words, wiring.flipped(self.tile))

        m.d.comb += [
            self.control.done.eq(packer.done),
            self.control.fault.eq(packer.fault),
            self.control.failing.eq(assembler.failing),
        ]
        is_full = ~steps.i.ready | (asks & in_flight.full)
        m.d.sync += [
            self.control.working.eq(fires(assembler.i) & assembler.i.p.final & ~assembler.i.p.end),
            self.activity.beat.eq(fires(self.axi.r)),
            self.activity.stall_queue.eq(planned.valid & is_full & ~beats.o.valid),
            self.activity.stall_memory.eq(~in_flight.zero),
        ]
        return m
