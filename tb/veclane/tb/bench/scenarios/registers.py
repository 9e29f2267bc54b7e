"""The ports after reset, and the register map."""

import re
from typing import Any

from cocotb.triggers import RisingEdge
from cocotbext.axi import AxiResp

from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.program import FaultRecord
from veclane.isa.registers import (
    COUNTERS,
    IDENTITY,
    REGISTERS,
    Control,
    counter_register,
)

from ...rules import Packet, program_around
from ...rules.cases import example
from ..axi_buses import AxiBuses
from ..lane import power_on
from ..ram import Ram
from ..scoreboard import Scoreboard
from . import scenario

_OUTPUT = re.compile(
    r"irq|s_axis_cmd_tready"
    r"|m_axi_((aw|w|ar)(?!ready)[a-z]+|(b|r)ready)"
    r"|s_axil_((b|r)(?!ready)[a-z]+|(aw|w|ar)ready)"
)


@scenario
async def no_output_is_unknown_after_reset(dut: Any) -> None:
    AxiBuses(dut, Ram, seed=0)
    await power_on(dut)
    outputs = {name: port for name, port in dut._items() if _OUTPUT.fullmatch(name)}
    assert {"irq", "m_axi_wdata", "m_axi_araddr", "s_axil_rdata"} <= outputs.keys()
    for cycle in range(32):
        unknown = [name for name, port in outputs.items() if not port.value.is_resolvable]
        assert not unknown, f"{unknown} are unknown {cycle} cycles after reset"
        await RisingEdge(dut.clk)


@scenario
async def registers_describe_the_lane(dut: Any) -> None:
    """The bench's start has held each CONFIG register to the configuration that it was given."""
    lane, board = await Scoreboard.start(dut)
    assert await lane.read("ID") == IDENTITY
    assert await lane.read("FAULT_CAUSE") == Fault.NONE
    assert await lane.read("CONFIG_BUS_BYTES") == len(dut.m_axi_wstrb)
    assert await lane.read("CONFIG_ADDRESS_BITS") == len(dut.m_axi_araddr)

    program = await board.fill(program_around(example(Opcode.GATHER), lane.config))
    await lane.write("CONTROL", Control.CLEAR_COUNTERS)
    for runs in 1, 2:
        assert await lane.run(program.commands) is None
        await lane.write("CONTROL", Control.CLEAR_FAULT)
        assert await lane.read("COUNT_COMMANDS") == runs * len(program.commands)
    await lane.write("CONTROL", Control.CLEAR_COUNTERS)
    for name in COUNTERS:
        assert await lane.read(counter_register(name)) == 0, name

    # CLEAR_FAULT without a fault must not have restarted the numbering.
    assert await lane.run([Packet.of(bytes(64))]) == FaultRecord(Fault.MALFORMED, 0, None)


@scenario
async def wrong_register_accesses_are_refused(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    access = {register.offset: register.access for register in REGISTERS.values()}
    # A decoder that ignores one bit of the address takes an alias for the register.
    aliases = {offset | high for offset in access for high in (0x100, 0x200, 0x400, 0x800)}
    for offset in *range(0, 0x100, 4), *sorted(aliases), 0xFFC:
        if access.get(offset) != "r":
            assert (await lane.axi.registers.read(offset, 4)).resp == AxiResp.SLVERR, hex(offset)
        data = b"\xff" * (3 if access.get(offset) == "w" else 4)
        assert (await lane.axi.registers.write(offset, data)).resp == AxiResp.SLVERR, hex(offset)
    assert (await lane.read("ID"), await lane.read("STATUS")) == (IDENTITY, 0)
    await board.check_random(5, commands=2, pushed=True)
