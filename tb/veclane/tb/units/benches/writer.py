"""The writer, with an address generator and cocotbext-axi's memory, against the golden model.

It checks overlapping commands, combining, the last write winning, the limit on requests, either
order of address and data, whole bursts, and each cause of a fault.
"""

import random
from typing import Any

import cocotb

from veclane.hdl.memory.writer import Writer
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Unit
from veclane.tb.units.kit.axi import Shell
from veclane.tb.units.kit.memory import MemoryBench, with_generator
from veclane.tb.units.kit.scenarios import SCENARIOS, check, check_line_counts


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
