"""The interrupt, the room in the queue, the abort and the attributes of ``m_axi``."""

import struct
from typing import Any

from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiResp

from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import ATTRIBUTES, QUEUE_RECORDS, REGISTERS, Control, Mode, Status
from veclane.kernel import lower
from veclane.sim.check import with_guards
from veclane.sim.driver import RESET_MASK

from ...rules import program_around
from ...rules.cases import example
from ..bench import Bench
from ..kernels import bus_kernel
from ..lane import Lane
from ..scoreboard import Scoreboard
from . import scenario
from .ring import open_ring, settle, submit

_OPS = ("load", "store", "gather_out_to_ub", "scatter_ub_to_out")


async def _response(lane: Lane, register: str, value: int) -> AxiResp:
    offset = REGISTERS[register].offset
    return (await lane.axi.registers.write(offset, struct.pack("<I", value))).resp


async def _block(lane: Lane, board: Scoreboard) -> None:
    """Start a store that gets no response, and a load that waits for it."""
    store = example(Opcode.STORE)
    await board.fill(program_around(store, lane.config))
    await lane.write("CONTROL", Control.CLEAR_COUNTERS)
    lane.traffic.reseed(None)
    lane.traffic.hold(["m_axi_b"])
    lane.send([store, example(Opcode.LOAD)])
    while not await lane.read("STATUS") & Status.HAZARD:
        await ClockCycles(lane.dut.clk, 8)


@scenario
async def the_interrupt_marks_the_end_of_a_job(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    kernel = bus_kernel(lane.config, _OPS[:2])
    program = await board.fill(kernel)
    ring = await open_ring(lane, 1024)
    await lane.write("MODE", Mode.DONE_IRQ)
    assert await lane.read("STATUS") == dut.irq.value == 0

    await submit(lane, ring, b"".join(command.encode() for command in program.commands))
    await RisingEdge(dut.irq)
    assert lane.traffic.open_writes == 0
    assert await lane.read("COUNT_COMMANDS") == len(program.commands)
    assert (await lane.read("STATUS"), dut.irq.value) == (Status.DONE, 1)

    await submit(lane, ring, RESET_MASK.encode())
    assert (await lane.read("STATUS") & Status.DONE, dut.irq.value) == (0, 0)
    await RisingEdge(dut.irq)
    await lane.write("CONTROL", Control.CLEAR_DONE)
    assert await lane.read("STATUS") == dut.irq.value == 0

    await submit(lane, ring, bytes(64))
    await RisingEdge(dut.irq)
    assert await lane.read("STATUS") == Status.FAULT
    await lane.write("CONTROL", Control.CLEAR_FAULT)
    assert await lane.read("STATUS") == dut.irq.value == 0
    await lane.write("MODE", 0)
    ring.remove_from(lane.gm.contents)
    await board.compare(kernel, None)


@scenario
async def pushes_within_the_room_never_wait(dut: Any) -> None:
    """With NO_WAIT, one beyond it is refused, and may be tried again."""
    lane, board = await Scoreboard.start(dut)
    await _block(lane, board)
    await lane.write("MODE", Mode.NO_WAIT)
    *first, last = (word for (word,) in struct.iter_unpack("<I", RESET_MASK.encode()))
    pushes = [*(("COMMAND_DATA", word) for word in first), ("COMMAND_LAST", last)]
    assert await lane.read("QUEUE_ROOM") == QUEUE_RECORDS - 1

    # Most of the queue fills faster from the stream.
    lane.send([RESET_MASK] * (count := QUEUE_RECORDS // 2 - 2))
    await lane.axi.stream.wait()
    room = await lane.read("QUEUE_ROOM")
    assert 3 <= room <= 8, room
    taken = 0
    while await _response(lane, *pushes[taken % len(pushes)]) == AxiResp.OKAY:
        taken += 1
        assert taken < 100, "the queue is never full"
    assert 4 * taken >= room * RECORD_BYTES
    assert await lane.read("QUEUE_ROOM") == 0

    lane.traffic.hold([])
    await lane.write("MODE", 0)
    for push in pushes[taken % len(pushes) :]:
        await lane.write(*push)
    assert await settle(lane) == (Fault.NONE, 2 + count + taken // len(pushes) + 1)


@scenario
async def an_abort_stops_between_commands(dut: Any) -> None:
    lane, _ = await Scoreboard.start(dut)
    program = with_guards(lower(bus_kernel(lane.config, _OPS)), lane.garbage)
    delays = range(1, 400, 7) if lane.full else (1, 70)
    stops = {
        await Bench(lane).abort_program(program, delay, fetched=fetched)
        for delay in delays
        for fetched in (False, True)
    }
    assert len(stops) > 1, f"every abort stopped at command {stops}"


@scenario
async def an_abort_waits_for_open_transactions(dut: Any) -> None:
    """Meanwhile the registers answer, but those that shape a transaction cannot be changed."""
    lane, board = await Scoreboard.start(dut)
    assert await _response(lane, "RING_TAIL", 64) == AxiResp.SLVERR, "there is no ring"
    await _block(lane, board)
    await lane.write("CONTROL", Control.ABORT)
    for name in (name for name, register in REGISTERS.items() if register.needs_idle):
        assert await _response(lane, name, 0xFFFF) == AxiResp.SLVERR, name
    assert (await lane.read("STATUS") & Status.BUSY, dut.irq.value) == (Status.BUSY, 0)
    lane.traffic.hold([])
    assert await settle(lane) == (Fault.ABORTED, 1)

    await lane.write("CONTROL", Control.ABORT)
    assert await settle(lane) == (Fault.ABORTED, 0)
    await board.check_random(61, commands=2)


@scenario
async def the_attributes_reach_their_ports(dut: Any) -> None:
    """The bus monitor holds each burst to what was written."""
    lane, board = await Scoreboard.start(dut)
    ports = {name: getattr(dut, f"m_axi_{name}") for name in ATTRIBUTES}
    assert [int(port.value) for port in ports.values()] == [0b0010, 0b0010, 0b010, 0b010]
    for word, expected in (0x15B7, [7, 11, 5, 1]), (0x6248, [8, 4, 2, 6]):
        await lane.write("AXI_ATTRIBUTES", word)
        assert await board.check(bus_kernel(lane.config, _OPS[:2])) is None
        assert [int(port.value) for port in ports.values()] == expected
