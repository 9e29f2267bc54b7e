"""The checks that the reader and the writer have in common."""

import random
from collections.abc import Sequence
from math import ceil

import numpy as np
from cocotbext.axi import AxiResp

from veclane.hdl.axi import most_beats
from veclane.isa.command import Command
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.sparse import PAGE_BYTES

from ..commands.jobs import is_contiguous, operands_of
from ..commands.memory import BATCH
from .memory import MemoryBench


async def check(bench: MemoryBench, commands: Sequence[Command]) -> list[Fault]:
    """Each fault and each tile is the model's when its command is done, and so in the end is GM.

    What a faulting command would have written is unspecified. Nothing else may be written.
    """
    model, faults, unspecified = bench.model(), [], []
    tiles = {command: operands_of(command).get("dst", range(0)) for command in commands}
    if bench.is_reader:
        owned = np.zeros(bench.config.ub_bytes, bool)
        bench.ub.owned = dict.fromkeys(("tile", "direct_tile"), owned)
        owned[[place for tile in tiles.values() for place in tile]] = True
    async for command, fault in bench.run(commands):
        expected, tile, size = model.step(command), tiles[command], command.head.dtype.itemsize
        assert fault == (expected.cause if expected else Fault.NONE), command
        if not fault:
            assert bench.ub.contents[tile].tolist() == model.state.ub.bytes[tile].tolist(), command
        elif not bench.is_reader:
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


def check_line_counts(bench: MemoryBench, *, groups: int) -> None:
    """Since the last call, that many groups of elements in one line have shared a beat."""
    misses = 1 if bench.config.cache_lines else groups
    counts = [bench.activity[name] for name in ("misses", "beat", "hits", "working")]
    assert counts == [misses, misses, groups * bench.config.lanes - misses, groups]
    bench.activity.clear()


async def random_commands(bench: MemoryBench) -> None:
    """The commands of a batch overlap in GM, so that of several writes the last must win."""
    one_by_one = 0
    for _ in range(5):
        place = bench.commands.place()
        commands = [bench.commands.draw(bench.unit, place) for _ in range(BATCH)]
        scattered = [command for command in commands if not is_contiguous(command, bench.config)]
        one_by_one += sum(len(bench.commands.touched(command)) for command in scattered)
        await check(bench, commands)
    assert bench.activity["hits"] + bench.activity["misses"] == one_by_one
    assert bench.activity["beat"] == bench.bus["r" if bench.is_reader else "w"].transfers
    assert not bench.activity["failing"]


async def requests_stop_at_the_limit(bench: MemoryBench) -> None:
    config, in_flight = bench.config, []
    lines = range(0, (config.outstanding + 40) * config.bus_bytes, config.bus_bytes)
    opcode = Opcode.GATHER if bench.is_reader else Opcode.SCATTER
    ask, answer = ("ar", "r") if bench.is_reader else ("aw", "b")

    def answer_late() -> None:
        in_flight.append(bench.bus[ask].transfers - bench.bus[answer].transfers)
        is_full = config.outstanding in in_flight and bench.activity["stall_queue"] > 40
        bench.channels[answer].stopped = not is_full

    bench.each_cycle(answer_late)
    await check(bench, [bench.commands.indexed(opcode, lines, bench.commands.place())])
    assert max(in_flight) == config.outstanding
    assert bench.activity["stall_memory"] >= sum(map(bool, in_flight))


async def a_long_copy_takes_whole_bursts(bench: MemoryBench) -> None:
    opcode, ask, data = (Opcode.LOAD, "ar", "r") if bench.is_reader else (Opcode.STORE, "aw", "w")
    bench.calm, page = True, bench.commands.page()
    await check(bench, [bench.commands.copy(opcode, PAGE_BYTES + 8, page - 3)])
    beats = PAGE_BYTES // bench.config.bus_bytes
    assert bench.bus[ask].transfers == 2 + ceil(beats / most_beats(bench.config))
    assert bench.bus[data].transfers == 2 + beats


async def a_fault_belongs_to_its_own_command(bench: MemoryBench) -> None:
    commands, unit, size = bench.commands, bench.unit, bench.config.bus_bytes
    for bench.gm.error in AxiResp.SLVERR, AxiResp.DECERR:
        before, broken, after = (commands.moving(unit) for _ in range(3))
        line = random.choice(commands.touched(broken)) // size * size
        bench.gm.broken = range(line, line + size)
        bench.activity.clear()
        faulty = commands.straying(unit), commands.with_bad_index(unit)
        faults = await check(bench, [before, broken, after, *faulty, commands.draw(unit)])
        reads = bench.is_reader or broken.head.reduction
        bus_error = Fault.BUS_READ if reads else Fault.BUS_WRITE
        assert faults[:3] == [Fault.NONE, bus_error, Fault.NONE]
        assert faults[3:] == [Fault.GM_RANGE, Fault.INDEX_RANGE, Fault.NONE]
        assert bench.activity["failing"]


SCENARIOS = (
    random_commands,
    requests_stop_at_the_limit,
    a_long_copy_takes_whole_bursts,
    a_fault_belongs_to_its_own_command,
)
