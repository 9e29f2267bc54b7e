"""Sound kernels, on cocotbext-axi's RAM and on each awkward slave."""

from typing import Any

import numpy as np

from veclane.kernel import Kernel, read_tensor

from .. import slaves
from ..kernels import bus_kernel
from ..lane import Lane
from ..ram import Ram
from ..scoreboard import Scoreboard
from . import scenario

_EVERY_OP = (
    *("load", "store", "gather_out_to_ub", "direct load", "scatter_ub_to_out", "scatter-add"),
    *("index_put", "index_select"),
)
#: Far more than it takes for a read to pass a write, and a write a read.
_MOST_ROUNDS = 20


def _chain() -> Kernel:
    """Reads and writes of one table, which give the right result only in their own order."""
    k = Kernel(strict=False, ub_bytes=1024)
    table = k.gm(np.arange(24, dtype=np.uint32))
    for n in range(1, 4):
        k.load(table[::3])
        k.store(table[::2], k.ub(np.full(12, 100 * n, np.uint32)))
    k.load(table)
    return k


async def _exercise(lane: Lane, board: Scoreboard, first_seed: int) -> None:
    assert await board.check(bus_kernel(lane.config, _EVERY_OP)) is None
    assert await board.check(_chain()) is None
    for seed in range(first_seed, first_seed + (4 if lane.full else 0)):
        await board.check_random(seed, commands=10)


async def _serve(dut: Any, gm: type[slaves.Slave], first_seed: int) -> None:
    lane, board = await Scoreboard.start(dut, gm)
    await _exercise(lane, board, first_seed)


@scenario
async def random_kernels_match_the_model(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut, Ram)
    for seed in range(8 if lane.full else 3):
        await board.check_random(seed, commands=12)


@scenario
async def no_valid_waits_for_ready(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut, slaves.ReadyAfterValid)
    lane.traffic.ready_after_valid = ("s_axil_b", "s_axil_r")
    await _exercise(lane, board, 100)
    assert await board.check(bus_kernel(lane.config, ["store"]), pushed=True) is None


@scenario
async def a_slave_takes_an_address_only_with_its_data(dut: Any) -> None:
    await _serve(dut, slaves.AddressWithData, 110)


@scenario
async def a_slave_takes_an_address_only_after_its_data(dut: Any) -> None:
    await _serve(dut, slaves.DataFirst, 120)


@scenario
async def a_slave_has_one_transaction_in_flight(dut: Any) -> None:
    await _serve(dut, slaves.OneAtATime, 130)


@scenario
async def a_slave_reorders(dut: Any) -> None:
    """The lane has one ID, so all that can pass each other are a read and a write."""
    lane, board = await Scoreboard.start(dut, slaves.Reordering)
    await _exercise(lane, board, 140)
    both_ways = {"read before write", "write before read"}
    for seed in range(_MOST_ROUNDS):
        if both_ways <= lane.gm.overtakes.keys():
            return
        assert await board.check(bus_kernel(lane.config, ["load", "store"] * 3, seed=seed)) is None
    raise AssertionError(f"the lane's reads and writes overlapped only as {lane.gm.overtakes}")


@scenario
async def another_masters_write_is_seen(dut: Any) -> None:
    lane, board = await Scoreboard.start(dut)
    index = np.array([3, 40, 3, 4, 41, 3, 63, 0], np.int32)
    k = Kernel(strict=False)
    table = k.gm(np.zeros(64, np.uint32))
    picked = k.gather_out_to_ub(table, k.ub(index), 64, 0)
    program = await board.fill(k)

    # Enough rounds for a cache that tells commands apart by a small counter to wrap it.
    for round_ in range(40):
        contents = np.arange(64, dtype=np.uint32) + 100 * round_
        lane.gm.contents.write(table.address, contents.view(np.uint8))
        assert await lane.run(program.commands) is None
        assert np.array_equal(read_tensor(picked, await lane.image()), contents[index])
