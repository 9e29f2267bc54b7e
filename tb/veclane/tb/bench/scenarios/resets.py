"""Reset, at any moment."""

from collections import Counter
from typing import Any

import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiResp

from veclane.isa.faults import Fault
from veclane.isa.program import FaultRecord
from veclane.isa.registers import ATTRIBUTES, REGISTERS, Mode
from veclane.isa.types import MASK_BITS
from veclane.kernel import Kernel, RepeatParams
from veclane.sim.ring import Ring

from ...rules import Packet
from ..kernels import bus_kernel
from ..lane import Lane
from ..scoreboard import Scoreboard
from . import scenario

_OPS = ("store", "load", "scatter-add", "gather_out_to_ub", "direct load")
_BROKEN = Packet.of(bytes(64))
#: The short form resets at this many moments within each direction's bursts, and as many others.
_FEW = 3


async def _require_fresh(lane: Lane) -> None:
    for register in "STATUS", "FAULT_CAUSE", "COUNT_CYCLES":
        assert await lane.read(register) == 0, f"{register} is not 0 after a reset"
    assert lane.dut.irq.value == 0, "irq is high after a reset"


@scenario
async def a_reset_in_mid_burst_leaves_nothing_behind(dut: Any) -> None:
    """The long form resets in every cycle, from a kernel's first beat to its last response."""
    lane, board = await Scoreboard.start(dut)
    traffic = lane.traffic
    kernel, next_kernel = (bus_kernel(lane.config, _OPS, size=5, seed=seed) for seed in (0, 1))

    async def begin() -> None:
        """Start the kernel, with the same timing each time."""
        program = await board.fill(kernel)
        traffic.reseed(None)
        await ClockCycles(dut.clk, 2)
        lane.send(program.commands)
        await traffic.after("s_axis_cmd_t", 1)

    def phase() -> str:
        return " and ".join(name for name, open_ in traffic.in_burst.items() if open_)

    commands = (await board.fill(kernel)).commands
    before = traffic.transfers.copy()
    assert await lane.run(commands) is None
    work = traffic.transfers - before

    await begin()
    end, moments = traffic.transfers + work, []
    while any(traffic.transfers[channel] < end[channel] for channel in ("m_axi_r", "m_axi_b")):
        moments.append(phase())
        await RisingEdge(dut.clk)
    await lane.reset(1)

    hit: Counter[str] = Counter()
    for cycles in range(len(moments)) if lane.full else _spread(moments):
        await begin()
        for _ in range(cycles):
            await RisingEdge(dut.clk)
        hit.update(phase().split(" and "))
        await lane.reset(1 + cycles % 2)
        await _require_fresh(lane)
        traffic.reseed(cycles if cycles % 4 == 0 else None)
        assert await board.check(next_kernel) is None
    assert all(hit[channel] >= 2 for channel in traffic.in_burst), f"the resets met only {hit}"


def _spread(moments: list[str]) -> list[int]:
    """A few moments of each kind, from its first to its last."""
    chosen = set()
    for kind in set(moments):
        alike = [n for n, moment in enumerate(moments) if moment == kind]
        chosen |= {alike[n * (len(alike) - 1) // (_FEW - 1)] for n in range(_FEW)}
    return sorted(chosen)


@scenario
async def a_reset_ends_a_stall_a_push_or_a_fault(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    kernel, next_kernel = (bus_kernel(lane.config, _OPS, seed=seed) for seed in (0, 1))
    for state in "m_axi_ar", "m_axi_r", "m_axi_aw", "m_axi_w", "m_axi_b", "pushing", "faulted":
        commands = (await board.fill(kernel)).commands
        lane.send([_BROKEN] if state == "faulted" else commands, pushed=state == "pushing")
        if state == "faulted":
            await RisingEdge(dut.irq)
        elif state == "pushing":
            await lane.traffic.after("s_axil_w", 11)
        else:
            await lane.traffic.stall([state], 200)
        await lane.reset(1)
        await _require_fresh(lane)
        assert await board.check(next_kernel) is None
    # Commands are numbered from the reset.
    assert await lane.run([_BROKEN], pushed=True) == FaultRecord(Fault.MALFORMED, 0, None)


@scenario
async def a_reset_restores_every_setting(dut: Any) -> None:
    """A simulator's initial values hide a missing reset, until a setting has been changed."""
    lane, board = await Scoreboard.start(dut)
    ports = [getattr(dut, f"m_axi_{name}") for name in ATTRIBUTES]
    resets = [attribute.reset for attribute in ATTRIBUTES.values()]
    ring = Ring((1 << lane.config.address_bits) - 4096, 4096)
    # The mask register keeps a count apart from its bits.
    for mask in [1, 0], 1:
        assert await board.check(_repeat_with(mask)) is None
        for register, value in ring.settings().items():
            await lane.write(register, value)
        await lane.write("AXI_ATTRIBUTES", 0x55DD)
        await lane.set_mode(~Mode(0))
        await lane.reset(1)

        await _require_fresh(lane)
        assert [int(port.value) for port in ports] == resets, "AXI_ATTRIBUTES outlasts a reset"
        doorbell = await lane.axi.registers.write(REGISTERS["RING_TAIL"].offset, bytes(4))
        assert doorbell.resp == AxiResp.SLVERR, "the ring outlasts a reset"
        assert await board.check(_repeat_with(None)) is None


def _repeat_with(mask: int | list[int] | None) -> Kernel:
    """Its result shows each bit of the mask register."""
    k = Kernel(strict=False)
    zeros, params = k.ub(np.zeros(MASK_BITS, np.int16)), RepeatParams()
    k.compares(zeros, 0, "EQ", mask=mask, repeat_time=1, repeat_params=params)
    return k
