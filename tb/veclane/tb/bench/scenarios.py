"""The cocotb tests. `veclane.sim.icarus.run_tests` runs them, given `lane.settings`."""

import random
import re
from dataclasses import asdict, replace
from itertools import product
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiResp

from veclane.isa.command import Opcode, Unit
from veclane.isa.config import command_bus_bytes
from veclane.isa.faults import Fault
from veclane.isa.program import FaultRecord
from veclane.isa.registers import (
    COUNTERS,
    IDENTITY,
    REGISTERS,
    Control,
    config_register,
    counter_register,
)
from veclane.kernel import Kernel
from veclane.kernel.lowering import lower, read_tensor
from veclane.model import execute
from veclane.sim.protocol import PERIOD_NS

from ..rules import Packet, all_cases, program_around
from ..rules.cases import READERS, TABLE, WRITERS, example
from ..stimulus import random_kernel
from .lane import Lane

#: Ends a scenario in which the lane hangs.
scenario = cocotb.test(timeout_time=60_000 * PERIOD_NS, timeout_unit="ns")

_OUTPUT = re.compile(
    r"irq|s_axis_cmd_tready"
    r"|m_axi_((aw|w|ar)(?!ready)[a-z]+|(b|r)ready)"
    r"|s_axil_((b|r)(?!ready)[a-z]+|(aw|w|ar)ready)"
)


async def _works(lane: Lane, seed: int, *, commands: int = 5, pushed: bool = False) -> None:
    """The lane runs a random kernel correctly, whatever its mask register held."""
    program = lower(random_kernel(seed, ub_bytes=lane.config.ub_bytes, commands=commands))
    reset_mask = example(Opcode.SET_MASK, mask_low=2**64 - 1, mask_high=2**64 - 1)
    program = replace(program, commands=(reset_mask, *program.commands))
    assert await lane.check(program, pushed=pushed) is None


@scenario
async def no_output_is_unknown_after_reset(dut: Any) -> None:
    await Lane.start(dut)
    outputs = {name: port for name, port in dut._items() if _OUTPUT.fullmatch(name)}
    assert {"irq", "m_axi_wdata", "m_axi_araddr", "s_axil_rdata"} <= outputs.keys()
    for cycle in range(32):
        unknown = [name for name, port in outputs.items() if not port.value.is_resolvable]
        assert not unknown, f"{unknown} are unknown {cycle} cycles after reset"
        await RisingEdge(dut.clk)


@scenario
async def registers_describe_the_lane(dut: Any) -> None:
    lane = await Lane.start(dut)
    assert await lane.read("ID") == IDENTITY
    assert await lane.read("FAULT_CAUSE") == Fault.NONE
    for name, value in asdict(lane.config).items():
        assert await lane.read(config_register(name)) == value, name

    program = program_around(example(Opcode.GATHER), lane.config)
    for runs in 1, 2:
        await lane.check(program)
        await lane.write("CONTROL", Control.CLEAR_FAULT)
        assert await lane.read("COUNT_COMMANDS") == runs * len(program.commands)
    await lane.write("CONTROL", Control.CLEAR_COUNTERS)
    for name in COUNTERS:
        assert await lane.read(counter_register(name)) == 0, name

    # CLEAR_FAULT without a fault must not have restarted the numbering.
    assert await lane.run([Packet.of(bytes(64))]) == FaultRecord(Fault.MALFORMED, 0, None)


@scenario
async def wrong_register_accesses_are_refused(dut: Any) -> None:
    lane = await Lane.start(dut)
    access = {register.offset: register.access for register in REGISTERS.values()}
    for offset in *range(0, 0x100, 4), 0x108, 0x420, 0x804, 0xFFC:
        if access.get(offset) != "r":
            assert (await lane.registers.read(offset, 4)).resp == AxiResp.SLVERR, hex(offset)
        data = b"\xff" * (3 if access.get(offset) == "w" else 4)
        assert (await lane.registers.write(offset, data)).resp == AxiResp.SLVERR, hex(offset)
    assert (await lane.read("ID"), await lane.read("STATUS")) == (IDENTITY, 0)
    await _works(lane, 5, commands=2, pushed=True)


@scenario
async def random_kernels_match_the_model(dut: Any) -> None:
    lane = await Lane.start(dut)
    for seed in range(3):
        await _works(lane, seed, commands=12)


@scenario
async def commands_can_be_pushed_through_registers(dut: Any) -> None:
    lane = await Lane.start(dut)
    await _works(lane, 10, pushed=True)
    packet = example(Opcode.GATHER).encode()
    for wrong in packet[:4], packet[:-4], packet + bytes(4):
        fault = await lane.run([example(Opcode.SET_MASK), Packet.of(wrong)], pushed=True)
        assert fault == FaultRecord(Fault.MALFORMED, 1, None), f"{len(wrong)} bytes: {fault}"
    await _works(lane, 11, commands=2, pushed=True)
    await _works(lane, 12, commands=2)


@scenario
async def clearing_a_fault_abandons_a_half_sent_command(dut: Any) -> None:
    lane = await Lane.start(dut)
    for pushed in True, False:
        await lane.stream.send(bytes(64))
        await RisingEdge(dut.irq)
        if pushed:
            for _ in range(11):
                await lane.write("COMMAND_DATA", 0xFFFFFFFF)
        else:
            await lane.stream.send(b"\xff" * 4096)
            await ClockCycles(dut.clk, 40)
        await lane.write("CONTROL", Control.CLEAR_FAULT)
        assert pushed or not lane.stream.idle(), "the packet ended before the fault was cleared"
        await _works(lane, 15, commands=2, pushed=pushed)


@scenario
async def error_responses_are_faults(dut: Any) -> None:
    lane = await Lane.start(dut)
    for op, error in product(READERS + WRITERS, (AxiResp.SLVERR, AxiResp.DECERR)):
        program = program_around(example(op, (16,)), lane.config)
        lane.fill(program.image)
        # Every example touches the first element of the table, and the eighth.
        first = TABLE.start + (0 if error is AxiResp.SLVERR else 28)
        lane.memory.broken, lane.memory.error = range(first, first + 4), error
        cause = Fault.BUS_READ if op.unit is Unit.READER else Fault.BUS_WRITE
        fault = await lane.run(program.commands)
        assert fault == FaultRecord(cause, 2, None), f"{error!r} in {op.name}: {fault}"

        # Nothing of the failed beat may live on, in a cache or anywhere else.
        lane.memory.broken = range(0)
        assert await lane.check(program) is None
    await _works(lane, 20)


@scenario
async def a_late_bus_error_outranks_later_faults(dut: Any) -> None:
    lane = await Lane.start(dut)
    lane.memory.broken = range(TABLE.start + 60, TABLE.start + 64)
    later = Packet.of(bytes(64)), example(Opcode.GATHER, dst=4096, pointer=0, allocation_end=0)
    for (op, cause), second in product(
        [(Opcode.LOAD, Fault.BUS_READ), (Opcode.STORE, Fault.BUS_WRITE)], later
    ):
        lane.fill(program_around(second, lane.config).image)
        fault = await lane.run([example(op, (16,)), second])
        assert fault == FaultRecord(cause, 0, None), f"{op.name}: {fault}"
    lane.memory.broken = range(0)
    await _works(lane, 25)


@scenario
async def each_rule_faults_and_the_lane_recovers(dut: Any) -> None:
    lane = await Lane.start(dut)
    broken = {case.rule: case for case in all_cases(lane.config) if case.fault}
    for case in broken.values():
        fault = await lane.check(program_around(case.command, lane.config))
        assert fault == FaultRecord(case.fault, 2, None), case
    await _works(lane, 30)

    for op in READERS + WRITERS:
        program = program_around(example(op, allocation_start=TABLE.start + 64), lane.config)
        lane.fill(program.image)
        fault = await lane.run(program.commands[2:3] * 3)
        assert fault and (fault.cause, fault.command) == (Fault.GM_RANGE, 0), f"{op.name}: {fault}"
        assert fault.address in range(TABLE.start, TABLE.start + 64)
        assert await lane.check(program_around(example(op), lane.config)) is None
    await _works(lane, 31)


@scenario
async def wrong_lengths_and_random_bits_never_hang(dut: Any) -> None:
    lane = await Lane.start(dut)
    rng, beat = random.Random(0), command_bus_bytes(lane.config)
    image = program_around(example(Opcode.LOAD), lane.config).image
    lane.fill(image)

    packet = example(Opcode.SCATTER, (2, 2)).encode()
    wrong = [(packet * 9)[:size] for size in (beat, 2 * beat, len(packet) - beat)]
    wrong += [packet + bytes(beat), packet * 9]
    for data in wrong + [rng.randbytes(beat * rng.randint(1, 30)) for _ in range(10)]:
        fault = await lane.run([Packet.of(data), example(Opcode.STORE)])
        assert fault == FaultRecord(Fault.MALFORMED, 0, None), f"{data.hex()}: {fault}"

    # A flipped bit may leave a command legal, so the model says which fault is due.
    for op in rng.choices(list(Opcode), k=60):
        data = bytearray(example(op, (2, 4)).encode())
        data[rng.choice([rng.randrange(6), rng.randrange(len(data))])] ^= 1 << rng.randrange(8)
        program = replace(program_around(Packet.of(bytes(data)), lane.config), image=lane.image())
        _, expected = execute(program, lane.config)
        fault = await lane.run(program.commands)
        assert (fault and fault.cause) == (expected and expected.cause), f"{data.hex()}: {fault}"
    await _works(lane, 40)


@scenario
async def another_masters_write_is_seen(dut: Any) -> None:
    lane = await Lane.start(dut)
    index = np.array([3, 40, 3, 4, 41, 3, 63, 0], np.int32)
    k = Kernel(strict=False)
    table = k.gm(np.zeros(64, np.uint32))
    picked = k.gather_out_to_ub(table, k.ub(index), 64, 0)
    program = lower(k)
    lane.fill(program.image)

    # Enough rounds for a cache that tells commands apart by a small counter to wrap it.
    for round_ in range(40):
        contents = np.arange(64, dtype=np.uint32) + 100 * round_
        lane.memory.contents.write(table.address, contents.view(np.uint8))
        assert await lane.run(program.commands) is None
        assert np.array_equal(read_tensor(picked, lane.image()), contents[index])
