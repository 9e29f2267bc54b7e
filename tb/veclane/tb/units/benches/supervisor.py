"""The supervisor: it halts at the first sign of a fault, and reports the earliest command's.

It checks faults out of order and in one cycle, across a carry into each bit and the wrap, and
clearing.
"""

import random
from typing import Any

import cocotb

from veclane.hdl.frontend.dispatcher import COMPLETIONS
from veclane.hdl.frontend.supervisor import Supervisor
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.registers import REGISTER_BITS
from veclane.tb.units.kit import Bench

SOURCES = range(COMPLETIONS.length)
CAUSES = [fault for fault in Fault if fault is not Fault.NONE]
WRAP = 1 << REGISTER_BITS


def design(config: Config) -> Supervisor:
    return Supervisor()


async def complete(bench: Bench, commands: dict[int, tuple[int, Fault]]) -> None:
    """For one cycle, each of these sources completes a command: its number and its fault."""
    completions: list[dict[str, int]] = [{"valid": 0} for _ in SOURCES]
    for source, (number, fault) in commands.items():
        completions[source] = {"valid": 1, "number": number % WRAP, "fault": fault}
    bench["completions"] = completions
    await bench.tick()
    bench["completions"] = [{"valid": 0} for _ in SOURCES]


async def expect_fault(bench: Bench, cause: Fault, number: int, source: int) -> None:
    """Let the lane drain, read the report, and clear it."""
    await bench.tick(random.randint(1, 4))
    assert (bench["halted"], bench["faulted"]) == (1, 0)
    bench["active"] = 0
    await bench.until(lambda: bench["faulted"], within=30)
    await bench.tick(random.randint(0, 2))
    assert (bench["cause"], bench["number"], bench["source"]) == (cause, number % WRAP, 1 << source)

    await bench.pulse("clear")
    assert (bench["resume"], bench["halted"], bench["faulted"]) == (1, 1, 1)
    await bench.tick()
    assert not any(bench[name] for name in ("resume", "halted", "faulted", "cause", "number"))


@cocotb.test()
async def the_earliest_fault_wins(dut: Any) -> None:
    """Among commands whose numbers carry into each bit, or wrap, and that often end together."""
    bench = await Bench(dut, design).start()
    for bit in [*range(REGISTER_BITS + 1)] * 3:
        numbers = range((1 << bit) - 4, (1 << bit) + 4)
        faults = {number: random.choice([Fault.NONE, *CAUSES]) for number in numbers}
        faults[random.choice(numbers)] = random.choice(CAUSES)
        sources = {number: random.choice(SOURCES) for number in numbers}

        bench["active"] = 1
        queues = [[number for number in numbers if sources[number] == s] for s in SOURCES]
        has_failed = False
        while any(queues):
            ending = [queue.pop(0) for queue in queues if queue and random.random() < 0.6]
            await complete(bench, {sources[number]: (number, faults[number]) for number in ending})
            assert bench["halted"] == has_failed
            has_failed |= any(faults[number] for number in ending)

        earliest = min(number for number in numbers if faults[number])
        await expect_fault(bench, faults[earliest], earliest, sources[earliest])


@cocotb.test()
async def a_failing_unit_halts_the_lane_before_it_completes(dut: Any) -> None:
    bench = await Bench(dut, design).start()
    bench["active"] = 1
    await bench.pulse("failing")
    await bench.tick()
    assert bench["halted"]

    await bench.pulse("clear")
    assert not bench["resume"], "there is no fault to clear yet"
    await bench.tick(20)
    await complete(bench, {2: (7, Fault.BUS_READ)})
    await expect_fault(bench, Fault.BUS_READ, 7, 2)


@cocotb.test()
@cocotb.parametrize(fails=[False, True])
async def an_abort_gives_way_to_a_running_commands_fault(dut: Any, fails: bool) -> None:
    bench = await Bench(dut, design).start()
    bench["active"] = 1
    await bench.pulse("abort")
    await complete(bench, {2: (7, Fault.BUS_READ if fails else Fault.NONE)})
    bench["completions"] = [{"valid": 0, "number": 8} for _ in SOURCES]
    await expect_fault(bench, *((Fault.BUS_READ, 7, 2) if fails else (Fault.ABORTED, 8, 0)))
