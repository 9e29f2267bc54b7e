"""What the reader and the writer have in common."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config

from .. import buffer
from ..jobs import memory_job, unit_port
from ..lib.streams import Queue, fires
from .planner import Planner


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
    """A unit that moves tiles between GM and the buffer. It takes no job while ``clearing``.

    ``fault_address`` is valid from a `Fault.GM_RANGE` until ``resume``.
    """

    control: Any
    index: Any
    tile: Any
    axi: Any
    resume: Signal
    fault_address: Signal
    clearing: Signal
    activity: Any

    def __init__(self, config: Config, *, tile: wiring.Signature, axi: wiring.Signature) -> None:
        self._config = config
        super().__init__(
            {
                "control": In(unit_port(memory_job(config))),
                "index": Out(buffer.read_port(config, config.bus_bytes)),
                "tile": Out(tile),
                "axi": Out(axi),
                "resume": In(1),
                "fault_address": Out(config.address_bits),
                "clearing": Out(1),
                "activity": Out(activity_layout(config)),
            }
        )

    def _add_planner(self, m: Module, *, lines: int) -> Planner:
        m.submodules.planner = planner = Planner(self._config, lines=lines)
        wiring.connect(m, wiring.flipped(self.control.job), planner.i)
        wiring.connect(m, planner.index, wiring.flipped(self.index))
        m.d.comb += [
            planner.resume.eq(self.resume),
            self.fault_address.eq(planner.fault_address),
            self.clearing.eq(planner.clearing),
        ]
        m.d.sync += [self.activity.hits.eq(planner.hits), self.activity.misses.eq(planner.misses)]
        return planner

    def _queue_tiles(self, m: Module, name: str) -> Any:
        """A stream of each job's tile. The front end never starts more jobs than it can hold."""
        tile = self.control.job.p.tile
        m.submodules[name] = tiles = Queue(tile.shape(), depth=self._config.commands_in_flight)
        m.d.comb += [tiles.i.valid.eq(fires(self.control.job)), tiles.i.p.eq(tile)]
        return tiles.o
