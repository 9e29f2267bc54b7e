"""The address generator, shared by two clients: against the golden model.

It checks addresses anywhere in GM, bursts, and the cause and address of the first fault.
"""

import random
from typing import Any

import cocotb

from veclane.hdl.memory.generator import AddressGenerator
from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit
from veclane.isa.sparse import PAGE_BYTES
from veclane.tb.units.commands.jobs import is_contiguous, memory_job_of
from veclane.tb.units.commands.memory import BATCH, MemoryCommands, allocation
from veclane.tb.units.kit import Bench, Fields, Sink, Source
from veclane.tb.units.kit.buffer import Buffer

CLIENTS = (Unit.READER, Unit.WRITER)


def design(config: Config) -> AddressGenerator:
    return AddressGenerator(config, *CLIENTS)


def elements_in(request: Fields, config: Config) -> list[int | None]:
    """The address of each element of a request, or None for one that does not touch GM."""
    item, offset, live = 1 << request.size, request.offset, request.live
    if request.beat:
        start = request.address[0] // config.bus_bytes * config.bus_bytes + offset
        assert not live and offset + request.bytes <= config.bus_bytes
        return list(range(start, start + request.bytes, item))
    lanes = range(offset // item, (offset + request.bytes) // item)
    assert not live & ~sum(1 << lane for lane in lanes)
    return [request.address[lane] if live >> lane & 1 else None for lane in lanes]


def check_bursts(beats: list[Fields], config: Config) -> None:
    """Each burst has the beats that it announces, one after another, within a page."""
    while beats:
        length = beats[0].burst.len + 1
        burst, beats = beats[:length], beats[length:]
        marks = [(beat.burst.first, beat.burst.last) for beat in burst]
        assert marks == [(n == 0, n == length - 1) for n in range(length)]
        lines = [beat.address[0] // config.bus_bytes for beat in burst]
        assert lines == list(range(lines[0], lines[0] + length))
        assert burst[0].address[0] // PAGE_BYTES == burst[-1].address[0] // PAGE_BYTES


class GeneratorBench(Bench):
    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.commands = MemoryCommands(self.config)
        self.ub = Buffer(self, reads=["index"], writes=[])
        self.ub.contents = self.commands.ub
        self.jobs = {unit: Source(self, f"clients.{n}.job") for n, unit in enumerate(CLIENTS)}
        self.requests = {unit: Sink(self, f"clients.{n}.request") for n, unit in enumerate(CLIENTS)}

    async def check(self, commands: list[Command]) -> None:
        """Overlap as many commands as the front end could, and check the requests of each."""
        most = self.config.commands_in_flight
        running: list[Command] = []
        for command in commands:
            unit = command.head.opcode.unit
            while sum(other.head.opcode.unit is unit for other in running) == most:
                await self._check_requests(running.pop(0))
            self.jobs[unit].send(memory_job_of(command, self.config))
            await self.until(self.jobs[unit].is_idle)
            running.append(command)
        for command in running:
            await self._check_requests(command)
        assert self.ub.is_idle()

    async def _check_requests(self, command: Command) -> None:
        requests = []
        while not (request := await self.requests[command.head.opcode.unit].receive()).end:
            requests.append(request)
        expected, fault = self.commands.addresses(command), self.commands.fault(command)
        inside, last = allocation(command), command.head.dtype.itemsize - 1
        touched = self.commands.touched(command)
        outside = {at for at in touched if at not in inside or at + last not in inside}
        # One element outside the allocation takes all of a contiguous row with it.
        step = command.axes[-1].size if is_contiguous(command, self.config) else 1
        for at in range(0, len(expected), step):
            if outside & set(expected[at : at + step]):
                expected[at : at + step] = [None] * step

        found = [address for request in requests for address in elements_in(request, self.config)]
        assert found == expected, command
        assert request.fault == (fault.cause if fault else Fault.NONE), command
        check_bursts([request for request in requests if request.beat], self.config)


@cocotb.test()
async def random_tiles(dut: Any) -> None:
    bench = await GeneratorBench(dut).start()
    for _ in range(7):
        await bench.check([bench.commands.draw(random.choice(CLIENTS)) for _ in range(BATCH)])
    assert not bench["failing"]


@cocotb.test()
async def the_first_fault_is_kept_until_resume(dut: Any) -> None:
    """It is an address outside the allocation, a bad index, or the earlier of both."""
    bench = await GeneratorBench(dut).start()
    commands = bench.commands

    def both(unit: Unit) -> Command:
        return commands.cut_short(commands.with_bad_index(unit))

    kinds = [commands.straying, commands.with_bad_index, both]
    for make in kinds * 5:
        first, second = make(random.choice(CLIENTS)), random.choice(kinds)(random.choice(CLIENTS))
        await bench.check([first, commands.draw(Unit.READER), second])
        fault = commands.fault(first)
        assert fault and bench["failing"] and bench["fault_address"] == fault.address, first
        await bench.pulse("resume")
        await bench.tick()
        assert not bench["failing"]


@cocotb.test()
async def a_long_row_is_cut_into_bursts_at_a_beat_each_cycle(dut: Any) -> None:
    bench = await GeneratorBench(dut).start()
    bench.calm, size = True, PAGE_BYTES + 512
    await bench.check([bench.commands.copy(Opcode.LOAD, size, bench.commands.place() + 3)])
    assert bench.cycle < size // bench.config.bus_bytes + 40
