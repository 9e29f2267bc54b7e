"""SLVERR and DECERR."""

from collections.abc import Sequence
from itertools import product
from typing import Any, Literal

from cocotbext.axi import AxiResp

from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.program import FaultRecord

from ...rules import Packet, program_around
from ...rules.cases import example
from ..kernels import bus_kernel
from ..lane import Lane
from ..ram import Injection
from ..scoreboard import Scoreboard
from . import scenario

_CAUSES = {"m_axi_r": Fault.BUS_READ, "m_axi_b": Fault.BUS_WRITE}


async def _sweep(
    lane: Lane, board: Scoreboard, channel: Literal["m_axi_r", "m_axi_b"], ops: Sequence[str]
) -> None:
    """Fail each transfer on ``channel`` in turn, with each code. The last op is for ``full``."""
    ops, size = (ops, 5) if lane.full else (ops[:-1], 3)
    kernel, next_kernel = (bus_kernel(lane.config, ops, size=size, seed=seed) for seed in (0, 1))

    owners: list[int] = []
    for number, command in enumerate((await board.fill(kernel)).commands):
        before = lane.traffic.transfers[channel]
        assert await lane.run([command]) is None
        owners += [number] * (lane.traffic.transfers[channel] - before)
        assert owners.count(number) >= 3, "a command has no first, middle and last transfer"

    for (position, owner), code in product(enumerate(owners), (AxiResp.SLVERR, AxiResp.DECERR)):
        program = await board.fill(kernel)
        lane.gm.inject(injection := Injection(channel, position, code))
        fault = await lane.run(program.commands)
        lane.gm.inject(None)
        expected = FaultRecord(_CAUSES[channel], owner, None)
        assert fault == expected, f"{injection} gave {fault}, not {expected}"
        await board.compare(kernel, fault, injected=expected)
        # The same addresses with other data: nothing may live on, in a cache or anywhere else.
        assert await board.check(next_kernel) is None


@scenario
async def an_error_on_any_read_beat_is_a_fault(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    readers = ["direct load", "load", "gather_out_to_ub", "index_select"]
    await _sweep(lane, board, "m_axi_r", readers)
    if lane.config.arithmetic:
        # The writer's reads may pass the reader's, so they have a kernel of their own.
        await _sweep(lane, board, "m_axi_r", ["scatter-add", "scatter-add"])


@scenario
async def an_error_in_any_write_response_is_a_fault(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    await _sweep(lane, board, "m_axi_b", ["store", "scatter_ub_to_out", "index_put"])


@scenario
async def a_late_bus_error_outranks_later_faults(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    last_beat = 63 // lane.config.bus_bytes
    errors = {
        Opcode.LOAD: Injection("m_axi_r", last_beat, AxiResp.SLVERR),
        Opcode.STORE: Injection("m_axi_b", 0, AxiResp.SLVERR),
    }
    later = Packet.of(bytes(64)), example(Opcode.GATHER, dst=4096, pointer=0, allocation_end=0)
    await board.fill(program_around(later[1], lane.config))
    for (op, injection), second in product(errors.items(), later):
        lane.gm.inject(injection)
        fault = await lane.run([example(op, (16,)), second])
        assert fault == FaultRecord(_CAUSES[injection.channel], 0, None), f"{op.name}: {fault}"
    lane.gm.inject(None)
    await board.check_random(25)
