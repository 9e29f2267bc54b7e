"""Cached lines that outlive their command."""

from dataclasses import replace
from typing import Any

import numpy as np

from veclane.isa.faults import Fault
from veclane.kernel import Kernel, read_tensor

from ...rules import Packet
from ..scoreboard import Scoreboard
from . import scenario

_INDEX = np.array([3, 4, 3, 0], np.int8)


@scenario
async def kept_lines_last_until_a_write_a_fault_or_a_reset(dut: Any) -> None:
    """The bench changes the table as another master, so a kept line shows by its old values."""
    lane, board = await Scoreboard.start(dut)
    k = Kernel(strict=False)
    table = k.gm(np.zeros(64, np.uint8))
    k.gm(np.zeros(8192, np.uint8))
    other = k.gm(np.zeros(64, np.uint8))
    index, ones = k.ub(_INDEX), k.ub(np.ones(4, np.uint8))
    picked = k.gather_out_to_ub(table, index, 64, 0)
    k.gather_out_to_ub(other, index, 64, 0)
    k.load(other)
    k.store(other[60:], ones)
    k.store(table[60:], ones)
    program = await board.fill(k)
    gather, other_gather, other_load, other_store, own_store = program.commands
    keeping = replace(gather, head=replace(gather.head, keep_lines=1))

    async def fault() -> None:
        record = await lane.run([Packet.of(bytes(64))])
        assert record and record.cause is Fault.MALFORMED
        await lane.clear_fault()

    async def reset() -> None:
        await lane.reset(1)
        await lane.fill(program)

    events = {
        "nothing": (lambda: lane.run([keeping]), True),
        "a load and a store elsewhere": (lambda: lane.run([other_load, other_store]), True),
        "a gather elsewhere": (lambda: lane.run([other_gather]), False),
        "the lane's own write": (lambda: lane.run([own_store]), False),
        "a fault": (fault, False),
        "a reset": (reset, False),
    }
    for n, (name, (event, keeps)) in enumerate(events.items()):
        old, new = (np.arange(64, dtype=np.uint8) + 2 * n + step for step in (1, 2))
        lane.gm.contents.write(table.address, old)
        assert await lane.run([gather]) is None
        await event()
        lane.gm.contents.write(table.address, new)
        assert await lane.run([keeping]) is None
        expected = old if keeps and lane.config.cache_lines else new
        found = read_tensor(picked, await lane.image())
        assert np.array_equal(found, expected[_INDEX]), f"after {name}"
