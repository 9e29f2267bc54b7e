"""The reader, with an address generator and cocotbext-axi's memory, against the golden model.

It checks overlapping commands, hits and misses, a line's lifetime, the limit on requests, whole
bursts, and each cause of a fault.
"""

import random
from typing import Any

import cocotb
import numpy as np

from veclane.hdl.memory.reader import Reader
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Unit
from veclane.tb.units.kit.axi import Shell
from veclane.tb.units.kit.memory import MemoryBench, with_generator
from veclane.tb.units.kit.scenarios import SCENARIOS, check, check_line_counts


def design(config: Config) -> Shell:
    return with_generator(config, Reader(config), Unit.READER)


@cocotb.test()
@cocotb.parametrize(scenario=SCENARIOS)
async def common(dut: Any, scenario: Any) -> None:
    await scenario(await MemoryBench(dut, design).start())


@cocotb.test()
async def a_line_is_fetched_once_and_lives_for_one_command(dut: Any) -> None:
    """Over more commands than a small cache has epochs, while GM changes between them."""
    bench = await MemoryBench(dut, design).start()
    config, line = bench.config, bench.commands.page()
    indices = random.choices(range(config.bus_bytes), k=4 * config.lanes)
    for _ in range(6):
        gather = bench.commands.indexed(Opcode.GATHER, indices, line)
        bench.gm.contents.write(line, np.frombuffer(random.randbytes(config.bus_bytes), np.uint8))
        await check(bench, [gather])
        check_line_counts(bench, groups=4)


@cocotb.test()
async def a_direct_load_completes_after_an_earlier_gather(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    config, commands = bench.config, bench.commands
    for size in 1, config.bus_bytes, 3 * config.bus_bytes - 1:
        indices = random.choices(range(config.bus_bytes), k=32 * config.lanes)
        gather = commands.indexed(Opcode.GATHER, indices, commands.page())
        load = commands.copy(Opcode.LOAD, size, commands.page())
        await check(bench, [gather, load])
