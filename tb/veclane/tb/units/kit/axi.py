"""Giving a unit the lane's own AXI ports, so that cocotbext-axi can drive them."""

import logging
import warnings
from collections.abc import Callable
from typing import Any

from amaranth import Module
from amaranth.lib import wiring

from veclane.hdl.ports import top_signature
from veclane.isa.config import Config

from .bench import Bench

warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"cocotbext\.axi")


class Shell(wiring.Component):
    """A top module with the lane's ports that start with ``bus``, around some ``parts``.

    ``ports`` names the ports of each part that are brought out as they are. ``connect`` is called
    with the module and the shell, and wires up the rest.
    """

    def __init__(
        self,
        config: Config,
        *,
        bus: str,
        parts: dict[str, Any],
        ports: dict[str, list[str]],
        connect: Callable[[Module, Any], None],
    ) -> None:
        self._parts, self._connect = parts, connect
        lane = top_signature(config).members
        owners = {name: parts[part] for part, names in ports.items() for name in names}
        members = {name: member for name, member in lane.items() if name.startswith(bus)}
        super().__init__(members | {name: p.signature.members[name] for name, p in owners.items()})
        for name, part in owners.items():
            setattr(self, name, getattr(part, name))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for name, part in self._parts.items():
            m.submodules[name] = part
        self._connect(m, self)
        return m


class Channel:
    """Makes a channel of cocotbext-axi pause at random, and all the time while ``stopped``."""

    def __init__(self, bench: Bench, channel: Any) -> None:
        logging.getLogger(f"cocotb.{bench.dut._name}").setLevel(logging.ERROR)
        self.stopped = False
        self._channel, self._pauses = channel, bench.pauses()
        # Only the unit is to limit the transactions in flight.
        channel.queue_occupancy_limit = -1
        bench.each_cycle(self._tick)

    def _tick(self) -> None:
        self._channel.pause = self.stopped or next(self._pauses)
