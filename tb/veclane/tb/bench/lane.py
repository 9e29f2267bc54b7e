"""A lane under cocotb: the driver, with the clock, the reset and the other side of each bus."""

from typing import Any, Self

from cocotb import simtime
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from veclane.isa.config import Config
from veclane.isa.registers import Mode
from veclane.sim.clock import PERIOD_NS, RESET_CYCLES
from veclane.sim.driver import Driver
from veclane.sim.memory import Memory
from veclane.sim.registers import identify

from .axi_buses import AxiBuses, Gm
from .ram import Ram
from .settings import Settings

_NANOSECOND = -9


class Lane(Driver):
    def __init__(self, dut: Any, axi: AxiBuses, config: Config, settings: Settings) -> None:
        super().__init__(axi, config, Memory().garbage(config), backdoor=settings.backdoor)
        self.dut, self.full, self.traffic = dut, settings.full, axi.traffic
        self.axi = axi
        """The bus models, for a test that drives a bus by itself."""
        self.gm: Any = axi.gm
        """The memory on ``m_axi``, of the class that the bench was started with."""

    @classmethod
    async def start(cls, dut: Any, gm: type[Gm] = Ram, *, seed: int | None = 0) -> Self:
        """See `Bench.start`."""
        if isinstance(gm, Memory):
            raise ValueError("a timed Memory is only for `run`: pass Ram or one of the slaves")
        settings, axi = Settings.from_plusargs(), AxiBuses(dut, gm, seed)
        await power_on(dut)
        return cls(dut, axi, await identify(axi, settings.config), settings)

    async def reset(self, cycles: int) -> None:
        """Reset the lane and its buses. GM keeps its contents, and no more commands are sent."""
        self.axi.abandon()
        await _hold_reset(self.dut, cycles)
        self.next_number, self.mode = 0, Mode(0)


async def power_on(dut: Any) -> None:
    """Start the clock, and reset. Without a timescale, a time step stands for a nanosecond."""
    unit = "ns" if simtime.time_precision <= _NANOSECOND else "step"
    Clock(dut.clk, PERIOD_NS, unit, impl="gpi").start(start_high=False)
    await _hold_reset(dut, RESET_CYCLES)


async def _hold_reset(dut: Any, cycles: int) -> None:
    dut.rst.value = 1
    await ClockCycles(dut.clk, cycles)
    dut.rst.value = 0
