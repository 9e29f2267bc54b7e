"""A lane under cocotb: the driver, with the clock, the reset and the other side of each bus."""

from typing import Any, Self

from cocotb import simtime
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from veclane.isa.config import Config
from veclane.sim.clock import PERIOD_NS, RESET_CYCLES
from veclane.sim.driver import Driver
from veclane.sim.harness import Harness
from veclane.sim.memory import Memory
from veclane.sim.registers import identify

from .axi_buses import AxiBuses
from .harness_link import CocotbLink
from .ram import Gm, Ram
from .settings import Settings
from .traffic import Traffic

_NANOSECOND = -9


class Lane(Driver):
    def __init__(
        self,
        dut: Any,
        buses: AxiBuses | Harness,
        config: Config,
        garbage: bytes,
        settings: Settings,
    ) -> None:
        super().__init__(buses, config, garbage, backdoor=settings.backdoor)
        self.dut, self.full = dut, settings.full

    @classmethod
    async def start(
        cls,
        dut: Any,
        memory: type[Gm] | Memory = Ram,
        *,
        seed: int | None = 0,
        settings: Settings | None = None,
    ) -> Self:
        """See `Bench.start`."""
        settings = settings or Settings.from_plusargs()
        if isinstance(memory, Memory):
            link = CocotbLink(dut)
            await power_on(dut)
            buses, timing = Harness(link, memory), memory
        else:
            buses, timing = AxiBuses(dut, memory, seed), Memory()
            await power_on(dut)
        config = await identify(buses, settings.config)
        return cls(dut, buses, config, timing.garbage(config), settings)

    async def reset(self, cycles: int) -> None:
        """Reset the lane and its buses. GM keeps its contents, and no more commands are sent."""
        self.axi.abandon()
        await _hold_reset(self.dut, cycles)
        self.next_number = 0

    @property
    def axi(self) -> AxiBuses:
        """The bus models, for a test that drives a bus by itself."""
        if not isinstance(self.buses, AxiBuses):
            raise TypeError("a lane with a timed Memory has no cocotbext-axi models")
        return self.buses

    @property
    def gm(self) -> Any:
        """The memory on ``m_axi``, of the class that the bench was started with."""
        return self.axi.gm

    @property
    def traffic(self) -> Traffic:
        return self.axi.traffic


async def power_on(dut: Any) -> None:
    """Start the clock, and reset. Without a timescale, a time step stands for a nanosecond."""
    unit = "ns" if simtime.time_precision <= _NANOSECOND else "step"
    Clock(dut.clk, PERIOD_NS, unit, impl="gpi").start(start_high=False)
    await _hold_reset(dut, RESET_CYCLES)


async def _hold_reset(dut: Any, cycles: int) -> None:
    dut.rst.value = 1
    await ClockCycles(dut.clk, cycles)
    dut.rst.value = 0
