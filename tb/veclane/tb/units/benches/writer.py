"""The writer, with an address generator and cocotbext-axi's memory, against the golden model.

It checks overlapping commands, combining, the last write winning, the limit on requests, either
order of address and data, whole bursts, reads beside stalled writes, and each cause of a fault.
"""

import random
from typing import Any

import cocotb

from veclane.hdl.memory.writer import Writer
from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit
from veclane.isa.sparse import PAGE_BYTES
from veclane.tb.rules.cases import changed
from veclane.tb.units.kit.axi import Shell
from veclane.tb.units.kit.memory import MemoryBench, with_generator
from veclane.tb.units.kit.scenarios import SCENARIOS, check, check_line_counts

#: More cycles than any queue of the writer takes to fill.
_LONG_STALL = 1000


def design(config: Config) -> Shell:
    return with_generator(config, Writer(config), Unit.WRITER)


@cocotb.test()
@cocotb.parametrize(scenario=SCENARIOS)
async def common(dut: Any, scenario: Any) -> None:
    await scenario(await MemoryBench(dut, design).start())


@cocotb.test()
async def elements_of_one_line_share_a_beat_and_the_last_wins(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    config, line = bench.config, bench.commands.page()
    for spread in 1, 3, config.bus_bytes:
        indices = random.choices(range(spread), k=4 * config.lanes)
        await check(bench, [bench.commands.indexed(Opcode.SCATTER, indices, line)])
        check_line_counts(bench, groups=4)


@cocotb.test()
@cocotb.parametrize((("first", "second"), [("aw", "w"), ("w", "aw")]))
async def address_and_data_do_not_wait_for_each_other(dut: Any, first: str, second: str) -> None:
    bench = await MemoryBench(dut, design).start()

    def take_in_order() -> None:
        bench.channels[second].stopped = not bench.bus[first].transfers

    bench.each_cycle(take_in_order)
    await check(bench, [bench.commands.copy(Opcode.STORE, 100, bench.commands.place())])


@cocotb.test()
async def read_data_never_waits_for_a_write(dut: Any) -> None:
    """Else a slave that serves one transaction at a time would deadlock."""
    bench = await MemoryBench(dut, design).start()
    lines = range(0, PAGE_BYTES, bench.config.bus_bytes)
    scatter = bench.commands.indexed(Opcode.SCATTER, lines, bench.commands.page())
    if bench.config.arithmetic:
        scatter = changed(scatter, reduce=Reduce.ADD)

    def hold_writes_at_first() -> None:
        bench.channels["w"].stopped = bench.cycle < bench.config.cache_lines + _LONG_STALL
        assert not bench["m_axi_rvalid"] or bench["m_axi_rready"]

    bench.each_cycle(hold_writes_at_first)
    assert await check(bench, [scatter]) == [Fault.NONE]
