"""The reader, with an address generator and cocotbext-axi's memory, against the golden model.

It checks overlapping commands, hits and misses, a line's lifetime, the limit on requests, whole
bursts, and each cause of a fault.
"""

import random
from math import ceil
from typing import Any

import cocotb
import numpy as np
from cocotbext.axi import AxiResp

from veclane.hdl.axi import LEN_BITS
from veclane.hdl.memory.reader import Reader
from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit
from veclane.isa.sparse import PAGE_BYTES
from veclane.tb.units.commands.jobs import is_contiguous, operands_of
from veclane.tb.units.commands.memory import BATCH
from veclane.tb.units.kit.axi import Shell
from veclane.tb.units.kit.memory import MemoryBench, with_generator


def design(config: Config) -> Shell:
    return with_generator(config, Reader(config), Unit.READER)


async def check(bench: MemoryBench, commands: list[Command]) -> list[Fault]:
    """When a command is done, its tile and its fault are the model's. Nothing else is written."""
    model, faults = bench.model(), []
    bench.ub.owned["tile"] = owned = np.zeros(bench.config.ub_bytes, bool)
    for command in commands:
        owned[operands_of(command)["dst"]] = True
    async for command, fault in bench.run(commands):
        expected, tile = model.step(command), operands_of(command)["dst"]
        assert fault == (expected.cause if expected else Fault.NONE), command
        if not fault:
            assert bench.ub.contents[tile].tolist() == model.state.ub.bytes[tile].tolist(), command
        faults.append(fault)
    return faults


@cocotb.test()
async def random_commands(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    one_by_one = 0
    for _ in range(5):
        place = bench.commands.place()
        commands = [bench.commands.draw(Unit.READER, place) for _ in range(BATCH)]
        scattered = [command for command in commands if not is_contiguous(command, bench.config)]
        one_by_one += sum(len(bench.commands.touched(command)) for command in scattered)
        await check(bench, commands)
    assert bench.activity["hits"] + bench.activity["misses"] == one_by_one
    assert bench.activity["beat"] == bench.bus["r"].transfers
    assert not bench.activity["failing"]


@cocotb.test()
async def a_line_is_fetched_once_and_lives_for_one_command(dut: Any) -> None:
    """Over more commands than a small cache has epochs, while GM changes between them."""
    bench = await MemoryBench(dut, design).start()
    config, line = bench.config, bench.commands.page()
    indices = random.choices(range(config.bus_bytes), k=4 * config.lanes)
    for _ in range(6):
        gather = bench.commands.indexed(Opcode.GATHER, indices, line)
        bench.gm.contents.write(line, np.frombuffer(random.randbytes(config.bus_bytes), np.uint8))
        bench.activity.clear()
        await check(bench, [gather])
        misses = 1 if config.cache_lines else 4
        counts = [bench.activity[name] for name in ("misses", "beat", "hits", "working")]
        assert counts == [misses, misses, len(indices) - misses, 4]


@cocotb.test()
async def requests_stop_at_the_limit(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    config, in_flight = bench.config, []
    lines = range(0, (config.outstanding + 40) * config.bus_bytes, config.bus_bytes)

    def answer_late() -> None:
        in_flight.append(bench.bus["ar"].transfers - bench.bus["r"].transfers)
        is_full = config.outstanding in in_flight and bench.activity["stall_queue"] > 40
        bench.channels["r"].stopped = not is_full

    bench.each_cycle(answer_late)
    await check(bench, [bench.commands.indexed(Opcode.GATHER, lines, bench.commands.place())])
    assert max(in_flight) == config.outstanding
    assert bench.activity["stall_memory"] >= sum(map(bool, in_flight))


@cocotb.test()
async def a_long_load_takes_whole_bursts(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    bench.calm, page = True, bench.commands.page()
    await check(bench, [bench.commands.copy(Opcode.LOAD, PAGE_BYTES + 8, page - 3)])
    beats = PAGE_BYTES // bench.config.bus_bytes
    assert bench.bus["ar"].transfers == 2 + ceil(beats / 2**LEN_BITS)
    assert bench.bus["r"].transfers == 2 + beats


@cocotb.test()
async def a_fault_belongs_to_its_own_command(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    commands, size = bench.commands, bench.config.bus_bytes
    for bench.gm.error in AxiResp.SLVERR, AxiResp.DECERR:
        before, broken, after = (commands.moving(Unit.READER) for _ in range(3))
        line = random.choice(commands.touched(broken)) // size * size
        bench.gm.broken = range(line, line + size)
        bench.activity.clear()
        faulty = commands.straying(Unit.READER), commands.with_bad_index(Unit.READER)
        faults = await check(bench, [before, broken, after, *faulty, commands.draw(Unit.READER)])
        assert faults[:3] == [Fault.NONE, Fault.BUS_READ, Fault.NONE]
        assert faults[3:] == [Fault.GM_RANGE, Fault.INDEX_RANGE, Fault.NONE]
        assert bench.activity["failing"]
