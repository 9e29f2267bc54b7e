"""Commands that are pushed, broken, cut short, or random bits."""

import random
from dataclasses import replace
from typing import Any

from cocotb.triggers import ClockCycles, RisingEdge

from veclane.isa.config import command_bus_bytes
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.program import FaultRecord
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import Control
from veclane.model import execute

from ...rules import Packet, all_cases, program_around
from ...rules.cases import READERS, TABLE, WRITERS, example
from ..scoreboard import Scoreboard
from . import scenario


@scenario
async def commands_can_be_pushed_through_registers(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    await board.check_random(10, pushed=True)
    packet = example(Opcode.GATHER).encode()
    for wrong in packet[:4], packet[:-4], packet + bytes(4):
        fault = await lane.run([example(Opcode.SET_MASK), Packet.of(wrong)], pushed=True)
        assert fault == FaultRecord(Fault.MALFORMED, 1, None), f"{len(wrong)} bytes: {fault}"
    await board.check_random(11, commands=2, pushed=True)
    await board.check_random(12, commands=2)


@scenario
async def clearing_a_fault_abandons_a_half_sent_command(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    for pushed in True, False:
        await lane.axi.stream.send(bytes(64))
        await RisingEdge(dut.irq)
        if pushed:
            for _ in range(11):
                await lane.write("COMMAND_DATA", 0xFFFFFFFF)
        else:
            await lane.axi.stream.send(b"\xff" * 4096)
            await ClockCycles(dut.clk, 40)
        await lane.write("CONTROL", Control.CLEAR_FAULT)
        assert pushed or not lane.axi.stream.idle(), "the packet ended before the fault was cleared"
        await board.check_random(15, commands=2, pushed=pushed)


@scenario
async def each_rule_faults_and_the_lane_recovers(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    broken = {case.rule: case for case in all_cases(lane.config) if case.fault}
    for case in broken.values():
        fault = await board.check(program_around(case.command, lane.config))
        assert fault == FaultRecord(case.fault, 2, None), case
    await board.check_random(30)

    for op in READERS + WRITERS:
        program = program_around(example(op, allocation_start=TABLE.start + 64), lane.config)
        await board.fill(program)
        fault = await lane.run(program.commands[2:3] * 3)
        assert fault and (fault.cause, fault.command) == (Fault.GM_RANGE, 0), f"{op.name}: {fault}"
        assert fault.address in range(TABLE.start, TABLE.start + 64)
        assert await board.check(program_around(example(op), lane.config)) is None
    await board.check_random(31)


@scenario
async def wrong_lengths_and_random_bits_never_hang(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    rng, beat = random.Random(0), command_bus_bytes(lane.config)
    packet = example(Opcode.SCATTER, (2, 2)).encode()
    wrong = [(packet * 9)[:size] for size in (beat, 2 * beat, len(packet) - beat)]
    wrong += [packet + bytes(beat), packet * 9]
    wrong += [rng.randbytes(beat * rng.randint(1, 30)) for _ in range(60 if lane.full else 10)]
    for data in wrong:
        fault = await lane.run([Packet.of(data), example(Opcode.STORE)])
        assert fault == FaultRecord(Fault.MALFORMED, 0, None), f"{data.hex()}: {fault}"
    assert not lane.traffic.transfers["m_axi_aw"], "a command after a broken one wrote to GM"
    await board.check_random(40)


@scenario
async def commands_with_random_bits_stay_in_their_allocation(dut: Any) -> None:
    """Such a command may be legal, so the model says which fault is due."""
    lane, board = await Scoreboard.start(dut)
    rng = random.Random(0)
    await board.fill(program_around(example(Opcode.LOAD), lane.config))
    image, causes = await lane.image(), set()
    for op in rng.choices(list(Opcode), k=150 if lane.full else 30):
        data = bytearray(example(op, (2, 4)).encode())
        if op in READERS + WRITERS and rng.random() < 0.5:
            # Any stride, start or end is well formed, and may send addresses anywhere.
            at = rng.choice([2, 3]) * RECORD_BYTES + rng.randrange(8, RECORD_BYTES, 8)
            data[at : at + 8] = rng.randbytes(rng.choice([1, 2, 8])).ljust(8, b"\0")
        else:
            data[rng.choice([rng.randrange(6), rng.randrange(len(data))])] ^= 1 << rng.randrange(8)
        program = replace(program_around(Packet.of(bytes(data)), lane.config), image=image)
        _, expected = execute(program, lane.config)
        fault = await lane.run(program.commands)
        assert (fault and fault.cause) == (expected and expected.cause), f"{data.hex()}: {fault}"
        image = await lane.image()
        causes.add(fault and fault.cause)
    assert causes >= {None, Fault.MALFORMED, Fault.GM_RANGE}, f"the stimulus gave only {causes}"
    await board.check_random(41)
