"""Commands that the lane fetches from a ring in GM."""

from typing import Any

from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiResp

from veclane.isa.config import command_bus_bytes
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import MAX_RING_BYTES, MIN_RING_BYTES, QUEUE_RECORDS, Control, Status
from veclane.sim.driver import RESET_MASK
from veclane.sim.ring import Ring

from ...rules import program_around
from ...rules.cases import example
from ..bench import Bench
from ..kernels import bus_kernel
from ..lane import Lane
from ..ram import Injection
from ..scoreboard import Scoreboard
from . import scenario

_NOTHING = RESET_MASK.encode()


async def open_ring(lane: Lane, size: int) -> Ring:
    """The highest in GM, with the counters cleared."""
    ring = Ring((1 << lane.config.address_bits) - size, size)
    for register, value in ring.settings().items():
        await lane.write(register, value)
    await lane.write("CONTROL", Control.CLEAR_COUNTERS)
    return ring


async def submit(lane: Lane, ring: Ring, data: bytes) -> None:
    ring.put(lane.gm.contents, data)
    await lane.write("RING_TAIL", ring.tail)


async def settle(lane: Lane) -> tuple[Fault, int]:
    """Wait for an idle lane, and clear its fault. Returns FAULT_CAUSE and COUNT_COMMANDS."""
    while await lane.read("STATUS") & Status.BUSY:
        await ClockCycles(lane.dut.clk, 8)
    assert lane.traffic.open_reads == lane.traffic.open_writes == 0
    cause, completed = await lane.read("FAULT_CAUSE"), await lane.read("COUNT_COMMANDS")
    assert not cause or await lane.read("FAULT_COMMAND") == completed
    await lane.write("CONTROL", Control.CLEAR_FAULT | Control.CLEAR_COUNTERS)
    return Fault(cause), completed


@scenario
async def commands_can_be_fetched_from_a_ring(dut: Any) -> None:
    lane, _ = await Scoreboard.start(dut)
    ops = ["load", "gather_out_to_ub", "store", "index_put"]
    await Bench(lane).run(bus_kernel(lane.config, ops), fetched=True)

    # A full ring is not an empty one, and a command may lie across the ring's end.
    ring = await open_ring(lane, MIN_RING_BYTES)
    empty_load = example(Opcode.LOAD, (0,)).encode()
    for data, count in (4 * _NOTHING, 4), (2 * empty_load, 2), (2 * empty_load + _NOTHING, 3):
        await submit(lane, ring, data)
        assert await settle(lane) == (Fault.NONE, count)
        assert await lane.read("RING_HEAD") == ring.tail


@scenario
async def a_bad_command_in_a_ring_is_a_fault(dut: Any) -> None:
    lane, _ = await Scoreboard.start(dut)
    gather = example(Opcode.GATHER, (2, 2)).encode()
    cut_short = [gather[:size] for size in range(RECORD_BYTES, len(gather), RECORD_BYTES)]
    ring = await open_ring(lane, MAX_RING_BYTES)
    for bad in *cut_short, bytes(64) + _NOTHING, b"\xff" * 64 + 5 * _NOTHING:
        await submit(lane, ring, _NOTHING + bad)
        assert await settle(lane) == (Fault.MALFORMED, 1), bad.hex()
        assert await lane.read("RING_HEAD") == 0, "CLEAR_FAULT did not empty the ring"
        ring.tail = 0
    await submit(lane, ring, _NOTHING)
    assert await settle(lane) == (Fault.NONE, 1)


@scenario
async def an_error_in_any_fetch_is_a_fault(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    beats = len(_NOTHING) // command_bus_bytes(lane.config)
    for position in range(0, 3 * beats, 1 if lane.full or beats < 3 else 3):
        ring = await open_ring(lane, MIN_RING_BYTES)
        response = AxiResp.DECERR if position % 2 else AxiResp.SLVERR
        lane.gm.inject(Injection("m_axi_r", position, response))
        await submit(lane, ring, 3 * _NOTHING)
        assert await settle(lane) == (Fault.BUS_READ, position // beats), position
    lane.gm.inject(None)
    await board.check_random(60, commands=2)


@scenario
async def a_ring_waits_for_room_and_shares_the_queue(dut: Any) -> None:
    """It holds more than the queue, behind a stalled store, between packets of the stream."""
    lane, board = await Scoreboard.start(dut)
    store = example(Opcode.STORE)
    await board.fill(program_around(store, lane.config))
    ring = await open_ring(lane, 4 * QUEUE_RECORDS * RECORD_BYTES)
    reload = example(Opcode.LOAD)
    await ClockCycles(dut.clk, lane.config.cache_lines)  # A cache is cleared a line a cycle.

    lane.traffic.reseed(None)
    lane.send([store, *[RESET_MASK] * 6])
    lane.traffic.hold(["m_axi_b"])
    await submit(lane, ring, reload.encode() + (QUEUE_RECORDS - 2) * _NOTHING)
    fetched = None
    while fetched != (fetched := lane.traffic.transfers["m_axi_r"]):
        await ClockCycles(dut.clk, 150)
    assert 0 < await lane.read("RING_HEAD") < ring.tail
    assert await lane.read("QUEUE_ROOM") == lane.traffic.open_reads == 0

    lane.traffic.hold([])
    assert await settle(lane) == (Fault.NONE, 7 + QUEUE_RECORDS - 1)
