"""Clock, reset and the ports of one unit."""

import json
import os
import random
import warnings
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, Self, TypeVar

import cocotb
from amaranth.hdl import UnusedElaboratable
from amaranth.lib.wiring import Component, In
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

from veclane.isa.config import Config

from .layouts import Codec

T = TypeVar("T")

#: The environment variable that tells a `Bench` its configuration, as JSON.
CONFIG_SETTING = "VECLANE_UNIT_CONFIG"
PERIOD_NS = 10
_TIMEOUT_CYCLES = 10_000


class Port:
    """One signal of the top module, whose ``value`` is packed and unpacked by its shape."""

    def __init__(self, handle: Any, codec: Codec) -> None:
        self.handle, self.codec = handle, codec

    @property
    def bits(self) -> str:
        return str(self.handle.value)

    @property
    def value(self) -> Any:
        return self.codec.unpack(self.bits)

    @value.setter
    def value(self, value: Any) -> None:
        self.handle.value = self.codec.pack(value)


class Bench:
    """A unit whose inputs are all 0. ``bench["control.done"]`` is the value of a port.

    Streams and models move only during `tick`. After it, a port reads as it was in the cycle that
    has just ended, and what is written holds from the next. Chance comes from `random`, which
    cocotb seeds for each test.
    """

    def __init__(self, dut: Any, design: Callable[[Config], Component]) -> None:
        self.dut = dut
        self.config = Config(**json.loads(os.environ[CONFIG_SETTING]))
        self.cycle = 0
        self.calm = False
        """While it is set, nothing pauses at random."""
        self.ports: dict[str, Port] = {}
        self._actions: list[Callable[[], object]] = []
        self._edge = RisingEdge(dut.clk)

        # This copy of the unit only lends its signature.
        warnings.simplefilter("ignore", UnusedElaboratable)
        unit = design(self.config)
        for path, member, _ in unit.signature.flatten(unit):
            name = ".".join(map(str, path))
            self.ports[name] = Port(dut[name.replace(".", "__")], Codec(member.shape, name))
            if member.flow == In:
                self[name] = 0

    def __getitem__(self, name: str) -> Any:
        return self.ports[name].value

    def __setitem__(self, name: str, value: Any) -> None:
        self.ports[name].value = value

    async def start(self) -> Self:
        """Start the clock, and reset the unit."""
        self.dut.rst.value = 1
        Clock(self.dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
        await ClockCycles(self.dut.clk, 2)
        self.dut.rst.value = 0
        return self

    def each_cycle(self, action: Callable[[], object]) -> None:
        """Call ``action`` at every clock edge, after those that were given before it."""
        self._actions.append(action)

    async def tick(self, cycles: int = 1) -> None:
        for _ in range(cycles):
            await self._edge
            self.cycle += 1
            for action in self._actions:
                action()

    async def pulse(self, name: str) -> None:
        """Raise an input for one cycle."""
        self[name] = 1
        await self.tick()
        self[name] = 0

    async def until(self, condition: Callable[[], object], within: int = _TIMEOUT_CYCLES) -> None:
        """Tick at least once, and on until ``condition()`` holds. A hang fails the test."""
        for _ in range(within):
            await self.tick()
            if condition():
                return
        raise AssertionError(f"still waiting after {within} cycles")

    async def during(self, work: Coroutine[Any, Any, T]) -> T:
        """Tick while a coroutine that waits for the clock by itself runs, and give its result."""
        task = cocotb.start_soon(work)
        await self.until(task.done)
        return task.result()

    def pauses(self) -> Iterator[bool]:
        """Whether to pause, cycle by cycle: in spells of never, sometimes and nearly always."""
        while True:
            chance = random.choice([0, 0, 0, 0.2, 0.5, 0.9])
            for _ in range(random.randint(1, 40)):
                yield not self.calm and random.random() < chance
