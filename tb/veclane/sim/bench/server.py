"""The cocotb test that answers the requests of `veclane.sim.protocol`, in one coroutine."""

import os
import sys

import cocotb
from cocotb.clock import Clock
from cocotb.handle import HierarchyObject
from cocotb.triggers import RisingEdge, Timer

from veclane.isa.program import BusError
from veclane.isa.sparse import SparseMemory

from .. import protocol
from .axi import MOVED, OWING, ReadPort, WritePort
from .backdoor import BufferBackdoor
from .drivers import CommandSource, RegisterWriter
from .pauses import pauses
from .ports import Input, Output, Violation, lookup

_IDLE_INPUTS = ("m_axi_bid", "m_axi_rid", "s_axil_awprot", "s_axil_arprot")
_OTHER_HANDSHAKES = tuple(f"s_axil_{name}" for name in ("awready", "wready", "bvalid"))


class Bench:
    """Clock, reset and the three buses. Each request is the method of its name."""

    def __init__(self, dut: HierarchyObject) -> None:
        self._dut = dut
        self._edge = RisingEdge(lookup(dut, "clk"))
        self._reset = Input(dut, "rst")
        self._commands = CommandSource(dut)
        self._register_writes = RegisterWriter(dut)
        self._register_address = Input(dut, "s_axil_araddr")
        self._register_asked = Input(dut, "s_axil_arvalid")
        self._register_wanted = Input(dut, "s_axil_rready")
        self._register_taken = Output(dut, "s_axil_arready")
        self._register_valid = Output(dut, "s_axil_rvalid")
        self._register_data = Output(dut, "s_axil_rdata")
        self._register_response = Output(dut, "s_axil_rresp")
        self._watched = [Output(dut, name) for name in protocol.WATCHED + _OTHER_HANDSHAKES]
        for name in _IDLE_INPUTS:
            Input(dut, name)
        self._gm = SparseMemory()
        self.now = self._quiet = self._effort = self._last_transfer = 0

    async def start(self, latency: int, threshold: int, seed: int) -> list[int]:
        self._reads = ReadPort(self._dut, self._gm, latency)
        self._writes = WritePort(self._dut, self._gm, latency)
        self._pauses = pauses(seed, threshold)
        self._reset.write(1)
        clock = Clock(lookup(self._dut, "clk"), protocol.PERIOD_NS, "ns", impl="gpi")
        clock.start(start_high=False)
        for _ in range(protocol.RESET_CYCLES):
            await self._edge
        self._reset.write(0)
        self._register_wanted.write(1)
        return []

    async def fill(self, rams: int, row_bytes: int) -> list[int]:
        self._buffer = BufferBackdoor(self._dut, rams=rams, row_bytes=row_bytes)
        self._buffer.fill(protocol.UB_FILE.read_bytes())
        return []

    async def dump(self) -> list[int]:
        protocol.UB_FILE.write_bytes(self._buffer.read())
        return []

    async def load(self, start: int, stop: int, response: int) -> list[int]:
        self._gm.pages.clear()
        self._gm.pages.update(protocol.read_pages(protocol.GM_FILE).pages)
        self._reads.error = self._writes.error = BusError(range(start, stop), response)
        return []

    async def save(self) -> list[int]:
        protocol.write_pages(protocol.GM_FILE, self._gm)
        return []

    async def send(self) -> list[int]:
        self._commands.queue(protocol.COMMANDS_FILE.read_bytes())
        self._effort = self._reads.beats = self._writes.beats = 0
        return []

    async def advance(self, cycles: int, patience: int) -> protocol.Activity:
        for done in range(1, cycles + 1):
            await self._edge
            self._step()
            if self._quiet >= patience and done >= patience:
                break
        levels = [port.read() for port in self._watched]
        return protocol.Activity(
            cycle=self.now,
            quiet=self._quiet,
            effort=self._effort,
            commands_sent=self._commands.sent,
            first_command=self._commands.first_cycle,
            last_transfer=self._last_transfer,
            open_reads=self._reads.open,
            open_writes=self._writes.open,
            beats_without_address=self._writes.beats_without_address,
            open_register_writes=len(self._register_writes.queue),
            read_beats=self._reads.beats,
            write_beats=self._writes.beats,
            levels=sum(levels[n] << n for n in range(len(protocol.WATCHED))),
        )

    async def read(self, offset: int) -> list[int]:
        self._register_address.write(offset)
        self._register_asked.write(1)
        for _ in range(protocol.REGISTER_PATIENCE):
            await self._edge
            self._step()
            if self._register_asked.value:
                self._register_asked.write(not self._register_taken.read())
            elif self._register_valid.read():
                return [self._register_data.read(), self._register_response.read()]
        raise Violation(f"no answer to an AXI4-Lite read of offset {offset:#x}")

    async def write(self, offset: int, value: int) -> list[int]:
        self._register_writes.queue.append((offset, value))
        return []

    def _step(self) -> None:
        now = self.now = self.now + 1
        paused = next(self._pauses)
        spent = self._commands.step(now)
        if self._register_writes.queue:
            spent |= self._register_writes.step(paused)
        spent |= self._reads.step(now, paused) | self._writes.step(now, paused)
        self._quiet = 0 if spent else self._quiet + 1
        self._effort += spent != OWING
        if spent & MOVED:
            self._last_transfer = now


@cocotb.test()
async def serve(dut: HierarchyObject) -> None:
    bench = None
    with os.fdopen(int(os.environ[protocol.REPLY_SETTING]), "w", buffering=1) as replies:
        for request in sys.stdin:
            name, *arguments = request.split()
            try:
                bench = bench or Bench(dut)
                numbers = await getattr(bench, name)(*map(int, arguments))
                print("ok", *map(int, numbers), file=replies)
            except Violation as violation:
                print("error", bench.now if bench else 0, violation, file=replies)
    # The monitor has yet to see the last edge.
    await Timer(1, "step")
