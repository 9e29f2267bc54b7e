"""The decoder: the golden model's verdict on each packet, and the job and ranges of a good one.

It checks both sides of each rule, wrong lengths, and a halt in each of a command's first cycles.
"""

import random
from typing import Any

import cocotb

from veclane.hdl.frontend.decoder import Decoder
from veclane.isa import command as isa
from veclane.isa.command import Command, Form
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.footprint import element_count, has_repeats
from veclane.isa.ops import Opcode, Slot, Unit
from veclane.isa.program import Image
from veclane.isa.record import RECORD_BYTES
from veclane.isa.sparse import SparseMemory
from veclane.isa.types import BLOCK_BYTES
from veclane.kernel import lower
from veclane.model import Machine
from veclane.tb.rules import Packet, all_cases
from veclane.tb.rules.cases import changed, example
from veclane.tb.stimulus import random_kernel
from veclane.tb.units.commands import jobs
from veclane.tb.units.commands.memory import MemoryCommands
from veclane.tb.units.kit import Bench, Fields, Sink, Source

design = Decoder


def verdict(packet: bytes, config: Config) -> Fault:
    """The model's fault, unless it is one that only a unit can find."""
    model = Machine(Image(b"", SparseMemory()), config)
    fault = model.step(Packet.of(packet))
    is_past_the_end = fault and fault.cause is Fault.UB_RANGE
    if is_past_the_end and has_repeats(command := Command.decode(packet)):
        # The vector unit checks the blocks of the sources, so try without any.
        fault = model.step(changed(command, form=Form.MASK_BITS, mask_low=0, mask_high=0))
    return fault.cause if fault and not fault.cause.has_address else Fault.NONE


def check_command(decoded: Fields, command: Command, config: Config) -> None:
    head, elements, operands = command.head, element_count(command), jobs.operands_of(command)
    decoded.check({"unit": head.opcode.unit, "is_empty": not elements}, command)
    if elements and head.opcode.unit is not Unit.VECTOR:
        decoded.memory.check(jobs.memory_job_of(command, config, scalars=False), command)
    elif elements or not head.opcode.operands:
        decoded.vector.check(jobs.vector_job_of(command, scalars=False), command)

    assert decoded.size == jobs.size_code(head.dtype), command
    for source, name in zip(decoded.sources, ("src0", "src1"), strict=True):
        fetch = name in operands and getattr(head, f"{name}_kind") is isa.Source.ELEMENT
        is_scalar = getattr(head, f"{name}_kind") is not isa.Source.TENSOR
        source.check({"word": getattr(head, name), "is_scalar": is_scalar, "fetch": fetch}, command)

    for operand, extent in zip(Slot, decoded.ranges, strict=True):
        span = operands.get(operand.name.lower())
        assert extent.used == bool(span), (operand, command)
        if span:
            first, last = (min(span[n], config.ub_bytes - 1) // BLOCK_BYTES for n in (0, -1))
            assert extent.first == first, (operand, command)
            may_be_more = has_repeats(command) and operand is not Slot.DST
            assert extent.last >= last if may_be_more else extent.last == last, (operand, command)


class DecoderBench(Bench):
    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.records, self.decoded = Source(self, "i"), Sink(self, "o")

    def send(self, packet: bytes) -> None:
        for at in range(0, len(packet), RECORD_BYTES):
            part = packet[at : at + RECORD_BYTES]
            ending = {"last": at + RECORD_BYTES >= len(packet), "short": len(part) < RECORD_BYTES}
            self.records.send({"bits": int.from_bytes(part, "little"), "error": 0, **ending})

    async def check(self, packets: list[bytes]) -> None:
        """Send packets back to back, and check what comes out for each."""
        for packet in packets:
            self.send(packet)
        for packet in packets:
            decoded = await self.decoded.receive()
            assert decoded.fault == verdict(packet, self.config), packet.hex()
            if decoded.fault == Fault.NONE:
                check_command(decoded, Command.decode(packet), self.config)

    async def halt(self) -> None:
        """As the supervisor does at a fault. Whatever has been sent is dropped."""
        self["halted"] = self.decoded.may_withdraw = True
        await self.until(self.records.is_idle)
        await self.until(lambda: not self["busy"])
        self["halted"] = self.decoded.may_withdraw = False
        self.decoded.received.clear()


@cocotb.test()
async def random_commands_become_jobs(dut: Any) -> None:
    bench = await DecoderBench(dut).start()
    config, memory = bench.config, MemoryCommands(bench.config)
    kernel = random_kernel(
        random.getrandbits(64),
        ub_bytes=config.ub_bytes,
        address_bits=config.address_bits,
        commands=50,
        arithmetic=config.arithmetic,
    )
    commands = [*lower(kernel).commands, *map(memory.draw, (Unit.READER, Unit.WRITER) * 10)]
    random.shuffle(commands)
    await bench.check([command.encode() for command in commands])


@cocotb.test()
async def both_sides_of_each_rule(dut: Any) -> None:
    bench = await DecoderBench(dut).start()
    bench.calm = True
    for case in all_cases(bench.config):
        await bench.check([case.command.encode()])
        if case.fault:
            await bench.halt()


@cocotb.test()
async def a_packet_of_the_wrong_length_is_malformed(dut: Any) -> None:
    bench = await DecoderBench(dut).start()
    for command in example(Opcode.SELECT), MemoryCommands(bench.config).draw(Unit.READER):
        good = command.encode()
        for size in range(RECORD_BYTES // 2, len(good) + RECORD_BYTES + 1, RECORD_BYTES // 2):
            await bench.check([good.ljust(size, b"\0")[:size]])
            await bench.halt()


@cocotb.test()
async def a_halt_in_any_cycle_leaves_nothing_behind(dut: Any) -> None:
    bench = await DecoderBench(dut).start()
    bench.calm, memory = True, MemoryCommands(bench.config)
    for cycles in range(1, 20):
        bench.send(memory.draw(Unit.WRITER).encode())
        await bench.tick(cycles)
        await bench.halt()
        await bench.check([memory.draw(Unit.READER).encode()])
