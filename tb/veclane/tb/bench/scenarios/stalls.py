"""Stalls that are far longer than any queue of the lane."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import cocotb
import numpy as np

from veclane.isa.config import command_bus_bytes
from veclane.isa.faults import Fault
from veclane.isa.program import FaultRecord
from veclane.kernel import Kernel, lower
from veclane.sim.monitor import CHANNELS, VALID_TIMEOUT

from ...rules import Packet
from ..kernels import bus_kernel
from ..lane import Lane
from ..scoreboard import Scoreboard
from ..slaves import Slave
from . import scenario

_OPS = ("load", "store", "gather_out_to_ub", "scatter_ub_to_out")
#: More commands than the lane can hold.
_MANY = 40


async def _check_with_stall(
    lane: Lane, board: Scoreboard, trigger: str, channels: Collection[str], cycles: int
) -> None:
    """The stall starts at the kernel's first transfer on ``trigger``."""

    async def stall() -> None:
        await lane.traffic.after(trigger, 1)
        await lane.traffic.stall(channels, cycles)

    pushed = trigger in ("s_axil_aw", "s_axil_w", "s_axil_b")
    kernel = bus_kernel(lane.config, _OPS[:1] if pushed else _OPS)
    program = await board.fill(kernel)
    stalling = cocotb.start_soon(stall())
    fault = await lane.run(program.commands, pushed=pushed)
    await stalling
    await board.compare(kernel, fault)


@scenario
async def any_channel_may_stall_for_long(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    for channel in CHANNELS:
        await _check_with_stall(
            lane, board, channel, [channel], VALID_TIMEOUT + 1000 * lane.full + 50
        )
    await _check_with_stall(lane, board, "m_axi_w", CHANNELS, 20_000 if lane.full else 500)


@scenario
async def a_stall_fills_every_queue(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut, Slave)
    config, traffic = lane.config, lane.traffic
    count = min(config.outstanding + config.cache_lines, 400) + 16
    for channel in "m_axi_r", "m_axi_b":
        k = Kernel(strict=False, ub_bytes=config.ub_bytes)
        table = k.gm(np.arange(count * config.bus_bytes).astype(np.uint8) | 1)
        tile, small = k.ub(np.arange(count).astype(np.uint8)), k.ub(np.zeros(4, np.uint8))
        if channel == "m_axi_r":
            k.load(table[:: config.bus_bytes], dst=tile)
        else:
            k.store(table[:: config.bus_bytes], tile)
        for n in range(_MANY):
            k.load(table[n : n + 4], dst=small)

        program = await board.fill(k)
        traffic.reseed(None)
        running = cocotb.start_soon(lane.run(program.commands))
        await traffic.stall([channel], 3 * count + 2 * config.cache_lines + 400)
        in_flight = len(lane.gm.reads if channel == "m_axi_r" else lane.gm.writes)
        assert min(config.outstanding, count) // 2 <= in_flight <= config.outstanding, in_flight
        assert dut.s_axis_cmd_tready.value == 0, "the lane still takes commands"
        traffic.reseed(0)
        await board.compare(k, await running)


@scenario
async def commands_are_dropped_while_an_earlier_one_is_stalled(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    program = lower(bus_kernel(lane.config, ["store", "scatter_ub_to_out"]))
    store, scatter = program.commands
    commands = (store, Packet.of(bytes(64)), *[scatter] * _MANY)
    program = replace(program, commands=commands, origins=program.origins[:1] * len(commands))
    await board.fill(program)

    running = cocotb.start_soon(lane.run(commands))
    lane.traffic.reseed(None)
    beats = sum(len(command.encode()) for command in commands) // command_bus_bytes(lane.config)
    await lane.traffic.stall(["m_axi_aw"], beats + lane.config.cache_lines + 200)
    assert lane.axi.stream.idle(), "commands behind a fault are not being dropped"
    assert dut.irq.value == 0, "irq rose before an earlier command had ended"
    assert await running == FaultRecord(Fault.MALFORMED, 1, None)
    await board.compare(program, running.result())
    await board.check_random(50)
