"""Scenarios for counter wraparound. Such counts take hours, so they are written into the design.

They need the names of two signals inside it, which keeps them apart from the other scenarios.
"""

from typing import Any

from cocotb.triggers import ClockCycles, FallingEdge

from veclane.isa.ops import Opcode
from veclane.isa.registers import COUNTERS, REGISTER_BITS, counter_register

from ..rules.cases import TABLE, example, program_around
from .scenarios import scenario
from .scoreboard import Scoreboard

_WRAP = 1 << REGISTER_BITS
#: Between them, each bit is both 0 and 1, and a carry passes through all bits.
_COUNTS = (0x5555_5555, 0xAAAA_AAAA, _WRAP - 2)
#: More than the cycles from reading a counter's total to writing it back.
_WRITE_BACK_CYCLES = 4


@scenario
async def commands_are_numbered_modulo_2_to_the_32(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    stray: dict[str, Any] = {"pointer": TABLE.stop}
    late_load, malformed = example(Opcode.LOAD, **stray), example(Opcode.STORE, rank=0)
    sound = (await board.fill(program_around(malformed, lane.config))).commands[:2]
    for first in _COUNTS:
        for faulting in [malformed], [example(Opcode.STORE, **stray)], [late_load, malformed]:
            _inner(dut, "dispatcher.number").value = lane.next_number = first
            fault = await lane.run([*sound, *faulting])
            assert fault and fault.command == len(sound), f"{fault} after {first:#x}"


@scenario
async def counters_count_modulo_2_to_the_32(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    program = await board.fill(program_around(example(Opcode.GATHER), lane.config))
    await ClockCycles(dut.clk, 2 * len(COUNTERS))
    totals = _inner(_inner(dut, "counters.totals"), "mem")
    for total in _COUNTS:
        for _ in range(_WRITE_BACK_CYCLES):
            await FallingEdge(dut.clk)
            for row in range(len(COUNTERS)):
                totals[row].value = total
        for name in COUNTERS:
            assert await lane.read(counter_register(name)) == total, name
        assert await lane.run(program.commands) is None
        assert await lane.read("COUNT_COMMANDS") == (total + len(program.commands)) % _WRAP


def _inner(scope: Any, path: str) -> Any:
    """In a flattened design, the whole path is one name, which only a listing finds."""
    children = {name.strip("\\ "): child for name, child in scope._items()}
    block, _, rest = path.partition(".")
    return children[path] if path in children else _inner(children[block], rest)
