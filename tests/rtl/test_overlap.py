"""Independent commands run side by side; dependent ones give the result of running in order."""

from itertools import permutations, product

import numpy as np
import pytest

from .lanes import put, take

COUNT = 1024
DATA = np.arange(1, COUNT + 1, dtype=np.uint32)
SPREAD = np.random.default_rng(0).integers(0, 2**16, COUNT, np.int32)

#: Each takes about a thousand cycles on the default preset.
JOBS = {
    "compares": lambda k: k.compares(k.ub(np.tile(DATA, 8)), 5, "LT"),
    "select": lambda k: k.select(k.ub(np.tile(DATA, 8)), 5, k.ub(np.ones(8 * COUNT, bool))),
    "load": lambda k: k.load(k.gm(np.tile(DATA, 8))),
    "gather": lambda k: take(k, "gather_out_to_ub", k.gm(np.tile(DATA, 64)), SPREAD, 2**16),
    "store": lambda k: k.store(k.gm(np.tile(DATA, 8)), k.ub(np.tile(DATA[::-1], 8))),
    "scatter": lambda k: put(k, "scatter_ub_to_out", k.gm(np.tile(DATA, 64)), SPREAD, DATA, 2**16),
}


def cycles(lane, *jobs):
    k = lane.kernel()
    for job in jobs:
        JOBS[job](k)
    return lane.run(k).cycles


@pytest.mark.parametrize(
    "jobs",
    list(product(["compares", "select"], ["load", "gather"], ["store", "scatter"])),
    ids="+".join,
)
def test_the_three_units_work_at_once(default, jobs):
    alone = [cycles(default, job) for job in jobs]
    for order in jobs, jobs[::-1]:
        assert cycles(default, *order) < 0.5 * sum(alone)


@pytest.mark.parametrize("op", ["load", "store", "gather_out_to_ub", "scatter_ub_to_out"])
def test_back_to_back_commands_share_the_latency(lane, op):
    k, commands, latency = lane.kernel(), 16, 200
    for _ in range(commands):
        table = k.gm(DATA[:8])
        if op == "load":
            k.load(table)
        elif op == "store":
            k.store(table, k.ub(DATA[8:16]))
        elif op == "gather_out_to_ub":
            take(k, op, table, [3, 1], 8)
        else:
            put(k, op, table, [3, 1], DATA[:2], 8)
    round_trips = commands / lane.config.commands_in_flight
    assert lane.run(k, latency=latency).cycles < 1.5 * round_trips * latency


def test_every_order_of_commands_that_share_one_buffer(lane):
    """A long command and a short one meet on the long one's last block, in every hazard."""
    size = 256

    def steps(k, buffer, table, part):
        """Each returns what it observed, if anything, and acts on NumPy copies in step."""
        (ub, ub_copy), (gm, gm_copy) = ((t[part], copy[part]) for t, copy in (buffer, table))
        everything = k.ub(np.full(size // 8, 0xFF, np.uint8))

        def fill():
            k.select_bits(7, 0, everything, dst=ub)
            ub_copy[:] = 7

        def load():
            k.load(gm, dst=ub)
            ub_copy[:] = gm_copy

        def store():
            k.store(gm, ub)
            gm_copy[:] = ub_copy

        def copy():
            return k.select_bits(ub, 0, everything), ub_copy.copy()

        def last_element():
            return k.select_bits(ub[-1], k.ub(DATA[:1]), everything), ub_copy[-1:].copy()

        def as_index():
            return k.gather_out_to_ub(k.gm(DATA), ub, COUNT, 0), DATA[ub_copy]

        return [fill, load, store, copy, last_element, as_index]

    def case(k, pair, parts):
        ub_copy, gm_copy = DATA[:size].copy(), DATA[size : 2 * size].copy()
        buffer, table = (k.ub(ub_copy), ub_copy), (k.gm(gm_copy), gm_copy)
        for number, part in zip(pair, parts, strict=True):
            if observed := steps(k, buffer, table, part)[number]():
                yield observed
        yield from (buffer, table)

    lane.check(case, permutations(range(6), 2), permutations([slice(None), slice(size - 8, None)]))
