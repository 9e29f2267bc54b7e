"""The pace of the eleven channels: random pauses, long stalls, and a watchdog."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Protocol

from cocotb.triggers import ClockCycles, RisingEdge

from veclane.sim.bench.ports import Output
from veclane.sim.monitor import CHANNELS

#: A poll of STATUS is no sign of life.
_POLLED = ("s_axil_ar", "s_axil_r")


class End(Protocol):
    """The bench's end of a channel. While it pauses, it starts no transfer."""

    @property
    def pause(self) -> bool: ...
    @pause.setter
    def pause(self, value: bool, /) -> None: ...


class Traffic:
    """Pauses each of ``ends``, and fails the scenario once the lane hangs or runs on for ever.

    The lane hangs if ``patience`` cycles pass with no transfer, and with no call of `feed`.
    """

    def __init__(self, dut: Any, ends: Mapping[str, End], patience: int) -> None:
        self._clock, self._ends, self._patience = dut.clk, ends, patience
        self._valid = {name: Output(dut, f"{name}valid").bits for name in CHANNELS}
        self._ready = {name: Output(dut, f"{name}ready").bits for name in CHANNELS}
        self._last = {name: Output(dut, f"{name}last").bits for name in ("m_axi_r", "m_axi_w")}
        self._stalled: Collection[str] = ()
        self._quiet = 0
        self.cycle = 0
        self.transfers: Counter[str] = Counter()
        self.in_burst = dict.fromkeys(self._last, False)
        self.deadline: int | None = None
        """The cycle by which the commands that were sent must be over."""
        self.shy: Collection[str] = ()
        """Channels on which the bench is not ready before it has seen valid."""
        self.reseed(0)

    def reseed(self, seed: int | None) -> None:
        """Start the random pauses afresh, or with None, end them."""
        self._pauses = {name: _pauses(seed, name) for name in CHANNELS}

    def feed(self) -> None:
        self._quiet = 0

    async def after(self, channel: str, transfers: int) -> None:
        """Wait for that many more transfers."""
        target = self.transfers[channel] + transfers
        while self.transfers[channel] < target:
            await RisingEdge(self._clock)

    async def stall(self, channels: Collection[str], cycles: int) -> None:
        """Pause some channels for long. The watchdog does not count that time."""
        self._stalled = channels
        await ClockCycles(self._clock, cycles)
        self._stalled = ()

    async def run(self) -> None:
        edge = RisingEdge(self._clock)
        while True:
            await edge
            self.cycle += 1
            self._quiet += 1
            for name, valid in self._valid.items():
                offered = valid() == "1"
                if offered and self._ready[name]() == "1":
                    self._note_transfer(name)
                    offered = False
                held_back = name in self._stalled or (name in self.shy and not offered)
                self._ends[name].pause = next(self._pauses[name]) or held_back
            self._watch()

    def _note_transfer(self, channel: str) -> None:
        self.transfers[channel] += 1
        if channel in self._last:
            self.in_burst[channel] = self._last[channel]() == "0"
        if channel not in _POLLED:
            self.feed()

    def _watch(self) -> None:
        if self._stalled:
            self.feed()
            self.deadline = self.deadline and self.deadline + 1
        if self._quiet > self._patience:
            raise self._stuck(f"hung: nothing moved in {self._patience} cycles")
        if self.deadline and self.cycle > self.deadline:
            raise self._stuck("is livelocked: it has run far longer than its commands can take")

    def _stuck(self, problem: str) -> AssertionError:
        levels = (f"{n}valid={self._valid[n]()} {n}ready={self._ready[n]()}" for n in CHANNELS)
        return AssertionError("\n  ".join([f"by cycle {self.cycle}, the lane {problem}", *levels]))


def _pauses(seed: int | None, channel: str) -> Iterator[bool]:
    """Spells of no pauses, of some, and of almost nothing else."""
    rng = random.Random(f"{seed} {channel}")
    while True:
        chance = 0 if seed is None else rng.choice([0, 0, 0.2, 0.5, 0.9])
        yield from (rng.random() < chance for _ in range(rng.randint(1, 40)))
