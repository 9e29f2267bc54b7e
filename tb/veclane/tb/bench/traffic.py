"""A monitor of the eleven channels, which also pauses them: at random, or for long on request."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge

from veclane.sim.errors import SimulationError
from veclane.sim.monitor import CHANNELS

from .ports import Output

_REGISTER_READS = ("s_axil_ar", "s_axil_r")


class Traffic:
    """Counts that are also in an `Activity` mean the same here.

    ``channels`` has the bench's end of each, which starts no transfer while its ``pause`` is set.
    """

    def __init__(self, dut: Any, channels: Mapping[str, Any], seed: int | None) -> None:
        self._clock, self._channels = dut.clk, channels
        self._valid = {name: Output(dut, f"{name}valid").bits for name in CHANNELS}
        self._ready = {name: Output(dut, f"{name}ready").bits for name in CHANNELS}
        self._last = {name: Output(dut, f"{name}last").bits for name in ("m_axi_r", "m_axi_w")}
        self._reset, self._write_length = Output(dut, "rst").bits, Output(dut, "m_axi_awlen")
        self._stalled: Collection[str] = ()
        self.transfers: Counter[str] = Counter()
        self.free_cycles = 0
        """All cycles but those of a `stall`."""
        self.ready_after_valid: Collection[str] = ()
        """Channels on which the bench is not ready before it has seen valid."""
        self.timeout: int | None = None
        """Fail the test after this many free cycles in which not even a register is read."""
        self._restart()
        self.reseed(seed)
        cocotb.start_soon(self._run())

    def reseed(self, seed: int | None) -> None:
        """Start the random pauses afresh, or with None, end them."""
        self._pauses = {name: _pauses(seed, name) for name in CHANNELS}

    async def after(self, channel: str, transfers: int) -> None:
        """Wait for that many more transfers."""
        target = self.transfers[channel] + transfers
        while self.transfers[channel] < target:
            await RisingEdge(self._clock)

    async def stall(self, channels: Collection[str], cycles: int) -> None:
        """Pause some channels, such as ``["m_axi_r"]``. No timeout counts that time."""
        self.hold(channels)
        await ClockCycles(self._clock, cycles)
        self.hold(())

    def hold(self, channels: Collection[str]) -> None:
        """Pause these channels until the next call."""
        if unknown := set(channels) - set(CHANNELS):
            raise ValueError(f"unknown channel {min(unknown)!r}: choose from {', '.join(CHANNELS)}")
        self._stalled = channels

    def _restart(self) -> None:
        self.cycle = self.idle_cycles = self.first_command = self.last_transfer = 0
        self.open_reads = self.open_writes = self.beats_without_address = 0
        self.in_burst = dict.fromkeys(self._last, False)
        self._silent_since = self.free_cycles

    async def _run(self) -> None:
        edge = RisingEdge(self._clock)
        while True:
            await edge
            self.cycle += 1
            self.free_cycles += not self._stalled
            self.idle_cycles = 0 if self._stalled else self.idle_cycles + 1
            for name, valid in self._valid.items():
                offered = valid() == "1"
                if offered and self._ready[name]() == "1":
                    self._note_transfer(name)
                    offered = False
                held_back = name in self._stalled or (
                    name in self.ready_after_valid and not offered
                )
                self._channels[name].pause = next(self._pauses[name]) or held_back
            if self._reset() == "1":
                self._restart()
            if self.timeout and self.free_cycles - self._silent_since > self.timeout:
                raise SimulationError(
                    f"by cycle {self.cycle}, the test hung: nothing moved in {self.timeout} cycles"
                )

    def _note_transfer(self, channel: str) -> None:
        self.transfers[channel] += 1
        self._silent_since = self.free_cycles
        if channel not in _REGISTER_READS:
            self.idle_cycles, self.last_transfer = 0, self.cycle
        if channel in self._last:
            self.in_burst[channel] = self._last[channel]() == "0"
        match channel:
            case "s_axis_cmd_t":
                self.first_command = self.first_command or self.cycle
            case "m_axi_ar":
                self.open_reads += 1
            case "m_axi_r":
                self.open_reads -= not self.in_burst[channel]
            case "m_axi_aw":
                self.open_writes += 1
                self.beats_without_address -= self._write_length.read() + 1
            case "m_axi_w":
                self.beats_without_address += 1
            case "m_axi_b":
                self.open_writes -= 1


def _pauses(seed: int | None, channel: str) -> Iterator[bool]:
    """Spells of no pauses, of some, and of almost nothing else."""
    rng = random.Random(f"{seed} {channel}")
    while True:
        chance = 0 if seed is None else rng.choice([0, 0, 0.2, 0.5, 0.9])
        yield from (rng.random() < chance for _ in range(rng.randint(1, 40)))
