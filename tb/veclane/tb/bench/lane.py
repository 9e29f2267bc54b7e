"""The bench: it owns clock, reset and the three buses, and drives the lane as software would."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any, Self

import cocotb
from cocotb.clock import Clock
from cocotb.task import Task
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSource

from veclane.isa.command import Command
from veclane.isa.faults import Fault
from veclane.isa.program import FaultRecord
from veclane.isa.registers import REGISTER_BITS, REGISTERS, Control, Status
from veclane.sim.host import most_cycles
from veclane.sim.protocol import PERIOD_NS, RESET_CYCLES

from .ram import Gm, Ram
from .settings import Settings
from .traffic import Traffic

_REGISTER_BYTES = REGISTER_BITS // 8
#: How much longer than `most_cycles` the pauses and the slowest slave may make a run.
_SLOWDOWN = 4
#: The cycles between two looks at whether the lane is at work inside UB.
_WORK_CYCLES = 256

warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"cocotbext\.axi")


class Lane:
    """Every channel of every bus pauses at random."""

    def __init__(self, dut: Any, gm: type[Gm]) -> None:
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        self.dut = dut
        self.settings = Settings.received()
        self.config, self.full = self.settings.config, self.settings.full
        assert len(dut.m_axi_wstrb) == self.config.bus_bytes, "the Verilog has another bus_bytes"
        self.gm: Any = gm(dut)
        self.stream = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis_cmd"), dut.clk, dut.rst)
        self.registers: Any = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        self.next_number = 0
        self._pushes: Task[None] | None = None

        reads, writes = self.registers.read_if, self.registers.write_if
        ends = {
            **self.gm.ends,
            "s_axis_cmd_t": self.stream,
            "s_axil_ar": reads.ar_channel,
            "s_axil_r": reads.r_channel,
            "s_axil_aw": writes.aw_channel,
            "s_axil_w": writes.w_channel,
            "s_axil_b": writes.b_channel,
        }
        self.traffic = Traffic(dut, ends, patience=most_cycles([], self.config))

    @classmethod
    async def start(cls, dut: Any, gm: type[Gm] = Ram) -> Self:
        """A bench whose lane has just come out of reset."""
        lane = cls(dut, gm)
        Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
        cocotb.start_soon(lane.traffic.run())
        await lane.reset(RESET_CYCLES)
        return lane

    async def reset(self, cycles: int) -> None:
        """Reset the lane and its buses. GM keeps its contents, and no more commands are sent."""
        if self._pushes:
            self._pushes.cancel()
        self.stream.clear()
        self.dut.rst.value = 1
        await ClockCycles(self.dut.clk, cycles)
        self.dut.rst.value = 0
        self.next_number, self._pushes, self.traffic.deadline = 0, None, None
        self.traffic.in_burst = dict.fromkeys(self.traffic.in_burst, False)
        self.traffic.feed()

    async def read(self, register: str) -> int:
        answer = await self.registers.read(REGISTERS[register].offset, _REGISTER_BYTES)
        assert answer.resp == AxiResp.OKAY, f"reading {register} gave {answer.resp!r}"
        return int.from_bytes(answer.data, "little")

    async def write(self, register: str, value: int) -> None:
        data = value.to_bytes(_REGISTER_BYTES, "little")
        answer = await self.registers.write(REGISTERS[register].offset, data)
        assert answer.resp == AxiResp.OKAY, f"writing {register} gave {answer.resp!r}"

    def send(self, commands: Sequence[Command], *, pushed: bool = False) -> None:
        """Start to send commands on the stream, or ``pushed`` through AXI4-Lite."""
        self.traffic.deadline = self.traffic.cycle + _SLOWDOWN * most_cycles(commands, self.config)
        packets = [command.encode() for command in commands]
        if pushed:
            self._pushes = cocotb.start_soon(self._push(packets))
        for packet in () if pushed else packets:
            self.stream.send_nowait(packet)

    async def run(self, commands: Sequence[Command], *, pushed: bool = False) -> FaultRecord | None:
        """`send` commands, and wait for their end.

        A fault is cleared, and returned with its command numbered within ``commands``.
        """
        self.send(commands, pushed=pushed)
        status = await self._wait()
        self.traffic.deadline = None
        self.traffic.feed()
        assert status in (Status(0), Status.FAULT), f"an idle lane has STATUS {status!r}"
        assert self.dut.irq.value == (status == Status.FAULT), f"irq does not match {status!r}"
        if status:
            return await self._clear_fault()
        self.next_number += len(commands)
        return None

    async def _push(self, packets: Sequence[bytes]) -> None:
        for packet in packets:
            for at in range(0, len(packet), _REGISTER_BYTES):
                word = int.from_bytes(packet[at : at + _REGISTER_BYTES], "little")
                is_last = at + _REGISTER_BYTES == len(packet)
                await self.write("COMMAND_LAST" if is_last else "COMMAND_DATA", word)

    async def _wait(self) -> Status:
        work, looked_at = None, self.traffic.cycle
        while True:
            all_sent = self.stream.idle() and (self._pushes is None or self._pushes.done())
            if all_sent and Status.BUSY not in (status := Status(await self.read("STATUS"))):
                return status
            await ClockCycles(self.dut.clk, 8)
            # Work inside UB shows on no port, but it does in this counter.
            if self.traffic.cycle > looked_at + _WORK_CYCLES:
                looked_at = self.traffic.cycle
                if work != (work := await self.read("COUNT_WORKING")):
                    self.traffic.feed()

    async def _clear_fault(self) -> FaultRecord:
        cause = Fault(await self.read("FAULT_CAUSE"))
        command = (await self.read("FAULT_COMMAND") - self.next_number) % (1 << REGISTER_BITS)
        address = None
        if cause.has_address:
            high, low = await self.read("FAULT_ADDRESS_HIGH"), await self.read("FAULT_ADDRESS_LOW")
            address = high << REGISTER_BITS | low
        assert self.dut.irq.value == 1, "irq fell before CLEAR_FAULT"

        await self.write("CONTROL", Control.CLEAR_FAULT)
        assert await self.read("STATUS") == 0, "STATUS is not 0 after CLEAR_FAULT"
        assert self.dut.irq.value == 0, "irq is still high after CLEAR_FAULT"
        self.next_number = 0
        return FaultRecord(cause, command, address)
