"""The bench: it owns clock, reset and the three buses, and drives the lane as software would."""

import json
import logging
import os
import random
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Self

from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSource

from veclane.isa.command import Command, MemoryBody
from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.isa.faults import Fault
from veclane.isa.program import FaultRecord, Image, Program
from veclane.isa.registers import REGISTER_BITS, REGISTERS, Control, Status
from veclane.model import execute
from veclane.sim.bench.backdoor import BufferBackdoor
from veclane.sim.protocol import PERIOD_NS, RESET_CYCLES

from .memory import GuardedMemory

_CONFIG_SETTING = "VECLANE_BENCH_CONFIG"
_REGISTER_BYTES = REGISTER_BITS // 8

warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"cocotbext\.axi")


def settings(config: Config) -> dict[str, str]:
    """The environment that tells the bench which lane it drives."""
    return {_CONFIG_SETTING: json.dumps(asdict(config))}


class Lane:
    """Every channel of every bus pauses at random."""

    def __init__(self, dut: Any) -> None:
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        self.dut = dut
        self.config = config = Config(**json.loads(os.environ[_CONFIG_SETTING]))
        self.memory = GuardedMemory(dut)
        self._buffer = BufferBackdoor(dut, rams=ram_count(config), row_bytes=ram_bytes(config))
        self.stream = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis_cmd"), dut.clk, dut.rst)
        self.registers: Any = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        self._next_number = 0

        reads, writes = self.registers.read_if, self.registers.write_if
        channels = [self.stream, *self.memory.channels, reads.ar_channel, reads.r_channel]
        channels += [writes.aw_channel, writes.w_channel, writes.b_channel]
        for seed, channel in enumerate(channels):
            channel.set_pause_generator(_pauses(seed))

    @classmethod
    async def start(cls, dut: Any) -> Self:
        """A bench whose lane has just come out of reset."""
        lane = cls(dut)
        dut.rst.value = 1
        Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
        await ClockCycles(dut.clk, RESET_CYCLES)
        dut.rst.value = 0
        return lane

    async def read(self, register: str) -> int:
        answer = await self.registers.read(REGISTERS[register].offset, _REGISTER_BYTES)
        assert answer.resp == AxiResp.OKAY, f"reading {register} gave {answer.resp!r}"
        return int.from_bytes(answer.data, "little")

    async def write(self, register: str, value: int) -> None:
        data = value.to_bytes(_REGISTER_BYTES, "little")
        answer = await self.registers.write(REGISTERS[register].offset, data)
        assert answer.resp == AxiResp.OKAY, f"writing {register} gave {answer.resp!r}"

    def fill(self, image: Image) -> None:
        self._buffer.fill(image.ub.ljust(self.config.ub_bytes, b"\xa5"))
        self.memory.contents = image.gm.copy()

    def image(self) -> Image:
        return Image(self._buffer.read(), self.memory.contents)

    async def run(self, commands: Sequence[Command], *, pushed: bool = False) -> FaultRecord | None:
        """Send commands on the stream, or ``pushed`` through AXI4-Lite, and wait for their end.

        A fault is cleared, and returned with its command numbered within ``commands``.
        """
        self.memory.allowed = list(_allocations(commands))
        for command in commands:
            await (self._push if pushed else self.stream.send)(command.encode())
        await self.stream.wait()
        while Status.BUSY in (status := Status(await self.read("STATUS"))):
            pass
        assert not self.memory.strays, f"outside every allocation: {self.memory.strays}"
        assert status in (Status(0), Status.FAULT), f"an idle lane has STATUS {status!r}"
        assert self.dut.irq.value == (status == Status.FAULT)
        if status:
            return await self._clear_fault()
        self._next_number += len(commands)
        return None

    async def check(self, program: Program, *, pushed: bool = False) -> FaultRecord | None:
        """Run a program, which must leave all of UB and GM as the golden model does."""
        self.fill(program.image)
        expected, expected_fault = execute(
            Program(program.commands, program.origins, self.image()), self.config
        )
        fault = await self.run(program.commands, pushed=pushed)
        assert fault == expected_fault, f"{fault}, but the model gives {expected_fault}"
        assert self.image().ub == expected.ub, "UB differs from the model"
        assert _used(self.image()) == _used(expected), "GM differs from the model"
        return fault

    async def _push(self, packet: bytes) -> None:
        for at in range(0, len(packet), _REGISTER_BYTES):
            word = int.from_bytes(packet[at : at + _REGISTER_BYTES], "little")
            is_last = at + _REGISTER_BYTES == len(packet)
            await self.write("COMMAND_LAST" if is_last else "COMMAND_DATA", word)

    async def _clear_fault(self) -> FaultRecord:
        cause = Fault(await self.read("FAULT_CAUSE"))
        command = await self.read("FAULT_COMMAND") - self._next_number
        address = None
        if cause is Fault.GM_RANGE:
            high, low = await self.read("FAULT_ADDRESS_HIGH"), await self.read("FAULT_ADDRESS_LOW")
            address = high << REGISTER_BITS | low
        assert self.dut.irq.value == 1, "irq fell before CLEAR_FAULT"

        await self.write("CONTROL", Control.CLEAR_FAULT)
        assert await self.read("STATUS") == 0, "STATUS is not 0 after CLEAR_FAULT"
        assert self.dut.irq.value == 0, "irq is still high after CLEAR_FAULT"
        self._next_number = 0
        return FaultRecord(cause, command, address)


def _pauses(seed: int) -> Iterator[bool]:
    """Spells of no pauses, of some, and of almost nothing else."""
    rng = random.Random(seed)
    while True:
        chance = rng.choice([0, 0, 0.2, 0.5, 0.9])
        yield from (rng.random() < chance for _ in range(rng.randint(1, 40)))


def _allocations(commands: Sequence[Command]) -> Iterator[range]:
    for command in commands:
        with suppress(ValueError):
            if isinstance(body := Command.decode(command.encode()).body, MemoryBody):
                yield range(body.allocation_start, body.allocation_end)


def _used(image: Image) -> dict[int, bytearray]:
    return {number: page for number, page in image.gm.pages.items() if any(page)}
