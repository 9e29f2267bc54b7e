"""The other side of the lane's buses, from cocotbext-axi's models. They need only its ports."""

import logging
from collections.abc import Sequence
from typing import Any

import cocotb
from cocotb.task import Task
from cocotb.triggers import RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiStreamBus, AxiStreamSource

from veclane.isa.config import Config
from veclane.isa.program import BusError
from veclane.isa.registers import REGISTER_BITS
from veclane.isa.sparse import SparseMemory
from veclane.sim.buses import REGISTER_TIMEOUT, WATCHED, Activity

from .backdoor import BufferBackdoor
from .ports import Output
from .ram import Ram
from .slaves import Slave
from .traffic import Traffic

#: What serves ``m_axi``. Each has GM's ``contents``, and its five ``channels`` by name.
Gm = Ram | Slave

_REGISTER_BYTES = REGISTER_BITS // 8
#: How many times longer the random pauses and the slowest slave may make a run.
_SLOWDOWN = 4


class AxiBuses:
    """The driver's `Buses`. `traffic` pauses them, and counts what they carry."""

    streams_without_gaps = False

    def __init__(self, dut: Any, gm: type[Gm], seed: int | None) -> None:
        for bus in "m_axi", "s_axil", "s_axis_cmd":
            logging.getLogger(f"cocotb.{dut._name}.{bus}").setLevel(logging.ERROR)
        self._dut, self._edge = dut, RisingEdge(dut.clk)
        self.gm = gm(dut)
        self.stream = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis_cmd"), dut.clk, dut.rst)
        self.registers: Any = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        reads, writes = self.registers.read_if, self.registers.write_if
        channels = {
            **self.gm.channels,
            "s_axis_cmd_t": self.stream,
            "s_axil_ar": reads.ar_channel,
            "s_axil_r": reads.r_channel,
            "s_axil_aw": writes.aw_channel,
            "s_axil_w": writes.w_channel,
            "s_axil_b": writes.b_channel,
        }
        self.traffic = Traffic(dut, channels, seed)
        self._watched = [Output(dut, port).bits for port in WATCHED]
        self._writers: list[Task[None]] = []
        self._open_writes = self._write_error = 0
        self.send([])

    def send(self, packets: Sequence[bytes]) -> None:
        traffic = self.traffic
        self._transfers_before, self._cycles_before = traffic.transfers.copy(), traffic.free_cycles
        traffic.first_command = 0
        for packet in packets:
            self.stream.send_nowait(packet)

    def post_writes(self, writes: Sequence[tuple[int, int]]) -> None:
        async def write_each() -> None:
            for offset, value in writes:
                data = value.to_bytes(_REGISTER_BYTES, "little")
                self._write_error |= (await self.registers.write(offset, data)).resp
                self._open_writes -= 1

        self._open_writes, self._write_error = self._open_writes + len(writes), 0
        self._writers = [task for task in self._writers if not task.done()]
        self._writers.append(cocotb.start_soon(write_each()))

    def abandon(self) -> None:
        """Drop the commands and the writes that have not been sent."""
        for task in self._writers:
            task.cancel()
        self._open_writes = 0
        self.stream.clear()

    async def read(self, offset: int) -> tuple[int, int] | None:
        reading = cocotb.start_soon(self.registers.read(offset, _REGISTER_BYTES))
        deadline = self.traffic.free_cycles + REGISTER_TIMEOUT
        while not reading.done():
            if self.traffic.free_cycles > deadline:
                return None
            await self._edge
        answer = reading.result()
        return int.from_bytes(answer.data, "little"), int(answer.resp)

    async def poll(self, offset: int, mask: int, cycles: int) -> tuple[int, int] | None:
        """One read at most, since Python sees each cycle anyway."""
        await self.advance(cycles, 1)
        seen = self.activity()
        if seen.commands_left or seen.open_register_writes or not seen.idle_cycles:
            return mask, 0
        return await self.read(offset)

    async def advance(self, cycles: int, idle_limit: int) -> None:
        for elapsed in range(1, cycles + 1):
            await self._edge
            if min(elapsed, self.traffic.idle_cycles) >= idle_limit:
                return

    def activity(self) -> Activity:
        traffic = self.traffic
        transfers = traffic.transfers - self._transfers_before
        return Activity(
            cycle=traffic.cycle,
            idle_cycles=traffic.idle_cycles,
            active_cycles=(traffic.free_cycles - self._cycles_before) // _SLOWDOWN,
            commands_left=self.stream.count() + self.stream.active,
            first_command=traffic.first_command,
            last_transfer=traffic.last_transfer,
            open_reads=traffic.open_reads,
            open_writes=traffic.open_writes,
            beats_without_address=max(traffic.beats_without_address, 0),
            open_register_writes=self._open_writes,
            register_write_error=self._write_error,
            read_beats=transfers["m_axi_r"],
            write_beats=transfers["m_axi_w"],
            levels=sum((bits() == "1") << n for n, bits in enumerate(self._watched)),
        )

    def load_gm(self, gm: SparseMemory, error: BusError) -> None:
        self.gm.contents = gm.copy()
        if isinstance(self.gm, Ram):
            self.gm.broken, self.gm.error = error.place, error.response
        elif error.place:
            raise ValueError(f"{type(self.gm).__name__} cannot answer with an error")

    def read_gm(self) -> SparseMemory:
        return self.gm.contents.copy()

    def backdoor(self, config: Config) -> BufferBackdoor | None:
        return BufferBackdoor.find(self._dut, config)
