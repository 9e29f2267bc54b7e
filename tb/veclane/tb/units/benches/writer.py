"""The writer, with an address generator and cocotbext-axi's memory, against the golden model.

It checks overlapping commands, combining, the last write winning, the limit on requests, either
order of address and data, whole bursts, and each cause of a fault.
"""

import random
from math import ceil
from typing import Any

import cocotb
from cocotbext.axi import AxiResp

from veclane.hdl.axi import LEN_BITS
from veclane.hdl.memory.writer import Writer
from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit
from veclane.isa.sparse import PAGE_BYTES
from veclane.tb.units.commands.jobs import is_contiguous
from veclane.tb.units.commands.memory import BATCH
from veclane.tb.units.kit.axi import Shell
from veclane.tb.units.kit.memory import MemoryBench, with_generator


def design(config: Config) -> Shell:
    return with_generator(config, Writer(config), Unit.WRITER)


async def check(bench: MemoryBench, commands: list[Command]) -> list[Fault]:
    """Each fault is the model's, and so in the end is GM, but for a faulting command's elements."""
    model, faults, unspecified = bench.model(), [], []
    async for command, fault in bench.run(commands):
        expected = model.step(command)
        assert fault == (expected.cause if expected else Fault.NONE), command
        if fault:
            size = command.head.dtype.itemsize
            unspecified += [(address, size) for address in bench.commands.touched(command)]
        faults.append(fault)
    assert bench.bus["b"].transfers == bench.bus["aw"].transfers, "done before the last response"

    found, wanted = bench.gm.contents, model.image().gm
    for address, size in unspecified:
        wanted.write(address, found.read(address, size))
    assert found.pages.keys() == wanted.pages.keys()
    wrong = [hex(n * PAGE_BYTES) for n, page in wanted.pages.items() if found.pages[n] != page]
    assert not wrong, commands
    return faults


@cocotb.test()
async def random_commands(dut: Any) -> None:
    """The commands of a batch write over each other, and the last must win."""
    bench = await MemoryBench(dut, design).start()
    one_by_one = 0
    for _ in range(5):
        place = bench.commands.place()
        commands = [bench.commands.draw(Unit.WRITER, place) for _ in range(BATCH)]
        scattered = [command for command in commands if not is_contiguous(command, bench.config)]
        one_by_one += sum(len(bench.commands.touched(command)) for command in scattered)
        await check(bench, commands)
    assert bench.activity["hits"] + bench.activity["misses"] == one_by_one
    assert bench.activity["beat"] == bench.bus["w"].transfers
    assert not bench.activity["failing"]


@cocotb.test()
async def elements_of_one_line_share_a_beat_and_the_last_wins(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    config, line = bench.config, bench.commands.page()
    for spread in 1, 3, config.bus_bytes:
        indices = random.choices(range(spread), k=4 * config.lanes)
        bench.activity.clear()
        await check(bench, [bench.commands.indexed(Opcode.SCATTER, indices, line)])
        misses = 1 if config.cache_lines else 4
        counts = [bench.activity[name] for name in ("misses", "beat", "hits", "working")]
        assert counts == [misses, misses, len(indices) - misses, 4]


@cocotb.test()
async def requests_stop_at_the_limit(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    config, in_flight = bench.config, []
    lines = range(0, (config.outstanding + 40) * config.bus_bytes, config.bus_bytes)

    def answer_late() -> None:
        in_flight.append(bench.bus["aw"].transfers - bench.bus["b"].transfers)
        is_full = config.outstanding in in_flight and bench.activity["stall_queue"] > 40
        bench.channels["b"].stopped = not is_full

    bench.each_cycle(answer_late)
    await check(bench, [bench.commands.indexed(Opcode.SCATTER, lines, bench.commands.place())])
    assert max(in_flight) == config.outstanding
    assert bench.activity["stall_memory"] >= sum(map(bool, in_flight))


@cocotb.test()
@cocotb.parametrize((("first", "second"), [("aw", "w"), ("w", "aw")]))
async def address_and_data_do_not_wait_for_each_other(dut: Any, first: str, second: str) -> None:
    bench = await MemoryBench(dut, design).start()

    def take_in_order() -> None:
        bench.channels[second].stopped = not bench.bus[first].transfers

    bench.each_cycle(take_in_order)
    await check(bench, [bench.commands.copy(Opcode.STORE, 100, bench.commands.place())])


@cocotb.test()
async def a_long_store_takes_whole_bursts(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    bench.calm, page = True, bench.commands.page()
    await check(bench, [bench.commands.copy(Opcode.STORE, PAGE_BYTES + 8, page - 3)])
    beats = PAGE_BYTES // bench.config.bus_bytes
    assert bench.bus["aw"].transfers == 2 + ceil(beats / 2**LEN_BITS)
    assert bench.bus["w"].transfers == 2 + beats


@cocotb.test()
async def a_fault_belongs_to_its_own_command(dut: Any) -> None:
    bench = await MemoryBench(dut, design).start()
    commands, size = bench.commands, bench.config.bus_bytes
    for bench.gm.error in AxiResp.SLVERR, AxiResp.DECERR:
        before, broken, after = (commands.moving(Unit.WRITER) for _ in range(3))
        line = random.choice(commands.touched(broken)) // size * size
        bench.gm.broken = range(line, line + size)
        bench.activity.clear()
        faulty = commands.straying(Unit.WRITER), commands.with_bad_index(Unit.WRITER)
        faults = await check(bench, [before, broken, after, *faulty, commands.draw(Unit.WRITER)])
        assert faults[:3] == [Fault.NONE, Fault.BUS_WRITE, Fault.NONE]
        assert faults[3:] == [Fault.GM_RANGE, Fault.INDEX_RANGE, Fault.NONE]
        assert bench.activity["failing"]
