"""The counters: every value that they show is the sum of the events so far.

It checks them at the highest rates and across a clear, and each bit of each counter with its wrap.
"""

import random
from collections import deque
from typing import Any

import cocotb

from veclane.hdl.counters import Counters
from veclane.hdl.frontend.dispatcher import COMPLETIONS
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.registers import COUNTERS, CYCLE_CLASSES, REGISTER_BITS
from veclane.tb.units.kit import Bench

NAMES = list(COUNTERS)
#: ``shown`` has a counter's value of this many cycles ago.
AGE = 3

Events = dict[str, Any]


design = Counters


def events(config: Config, *, stalls: float, traffic: float) -> Events:
    """A busy cycle's inputs. Each one that decides its class is high by the chance ``stalls``."""

    def flags(chance: float, *names: str) -> Events:
        return {name: random.random() < chance for name in names}

    def activity() -> Events:
        hits = sum(random.random() < traffic for _ in range(config.lanes))
        reasons = flags(stalls, "stall_bank", "stall_queue", "stall_memory")
        return {"hits": hits, **flags(traffic, "misses", "beat"), **reasons}

    def completion() -> Events:
        fault = Fault.NONE if random.random() < traffic else random.choice(list(Fault))
        return {**flags(traffic, "valid"), "fault": fault}

    units = {"reader_activity": activity(), "writer_activity": activity()}
    completions = [completion() for _ in range(COMPLETIONS.length)]
    reasons = flags(stalls, "working", "bank_conflict", "hazard")
    return {"busy": 1, **reasons, **units, "completions": completions}


def increments(cycle: Events) -> dict[str, int]:
    reader, writer = cycle["reader_activity"], cycle["writer_activity"]
    applies = {
        "working": cycle["working"],
        "stall_bank": cycle["bank_conflict"] or writer["stall_bank"],
        "stall_queue": reader["stall_queue"] or writer["stall_queue"],
        "stall_memory": reader["stall_memory"] or writer["stall_memory"],
        "stall_hazard": cycle["hazard"],
        "stall_setup": True,
    }
    counts = {
        "cycles": cycle["busy"],
        next(name for name in CYCLE_CLASSES if applies[name]): cycle["busy"],
        "commands": sum(c["valid"] and c["fault"] is Fault.NONE for c in cycle["completions"]),
    }
    for side, unit in ("read", reader), ("write", writer):
        counts |= {f"{side}_{name}": unit[name] for name in ("hits", "misses")}
        counts[f"{side}_beats"] = unit["beat"]
    return counts


class CountersBench(Bench):
    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.totals = dict.fromkeys(NAMES, 0)
        self.history: deque[dict[str, int]] = deque(maxlen=AGE + 1)
        self.quiet = events(self.config, stalls=0, traffic=0) | {"busy": 0}
        self.inputs: Events = {}

    async def count(self, cycle: Events) -> str:
        """Apply one cycle's events. Returns the counter that was shown, and checked."""
        for name, value in cycle.items():
            if self.inputs.get(name) != value:
                self[name] = self.inputs[name] = value
        self.history.append(dict(self.totals))
        for name, amount in increments(cycle).items():
            self.totals[name] = (self.totals[name] + amount) % (1 << REGISTER_BITS)
        await self.tick()
        name = NAMES[self["shown"].number]
        if len(self.history) > AGE:
            assert self["shown"].value == self.history[0][name], name
        return name

    async def check_all(self) -> None:
        shown = [await self.count(self.quiet) for _ in range(AGE + 1 + len(NAMES))]
        assert set(shown[AGE + 1 :]) == set(NAMES)

    async def preload(self, value: int) -> None:
        """Write each total into the RAM just after its turn, when no sum is on its way there."""
        for _ in NAMES:
            name = await self.count(self.quiet)
            self.dut.totals.mem[NAMES.index(name)].value = self.totals[name] = value


@cocotb.test()
async def random_events_are_counted_and_cleared(dut: Any) -> None:
    """A ``traffic`` of 1 gives each counter the most that it can get between two turns."""
    bench = await CountersBench(dut).start()
    for stalls, traffic in (0, 1), (1, 1), (0.2, 0.5), (0.1, 0.2), (0.4, 0.8):
        for _ in range(random.randint(3 * len(NAMES), 5 * len(NAMES))):
            busy = {"busy": traffic == 1 or random.random() < 0.9}
            await bench.count(events(bench.config, stalls=stalls, traffic=traffic) | busy)
        await bench.count(events(bench.config, stalls=stalls, traffic=1) | {"clear": 1})
        bench.totals = dict.fromkeys(NAMES, 0)
        bench.history.clear()
        await bench.count(events(bench.config, stalls=stalls, traffic=1) | {"clear": 0})
    await bench.check_all()


@cocotb.test()
async def each_counter_carries_into_each_bit_and_wraps(dut: Any) -> None:
    bench = await CountersBench(dut).start()
    busy = events(bench.config, stalls=0, traffic=1)
    one_of_each_class = [busy]
    one_of_each_class += [busy | {name: 1} for name in ("working", "bank_conflict", "hazard")]
    for name in "stall_queue", "stall_memory":
        one_of_each_class.append(busy | {"reader_activity": busy["reader_activity"] | {name: 1}})
    await bench.check_all()
    for bit in range(1, REGISTER_BITS + 1):
        await bench.preload(ones := (1 << bit) - 1)
        for cycle in one_of_each_class:
            await bench.count(cycle)
        await bench.check_all()
        assert ones not in bench.totals.values()
