"""The awkward slaves without a lane: cocotbext-axi's master drives them, with four IDs."""

import random
from collections import defaultdict

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiBus, AxiMaster

from veclane.tb.bench import slaves

REQUEST = {"id": 2, "addr": 16, "len": 8, "size": 3, "burst": 2}
CHANNELS = {
    "ar": REQUEST,
    "aw": REQUEST,
    "w": {"data": 64, "strb": 8, "last": 1},
    "r": {"id": 2, "data": 64, "resp": 2, "last": 1},
    "b": {"id": 2, "resp": 2},
}
BURSTS = 12


def wires():
    ports = [
        f"input [{width - 1}:0] m_axi_{channel}{name}"
        for channel, payload in CHANNELS.items()
        for name, width in (payload | {"valid": 1, "ready": 1}).items()
    ]
    return f"module veclane (input clk, input rst, {', '.join(ports)});\nendmodule\n"


async def record(dut, cycles):
    """By channel: the cycles of ``ready`` without valid, of transfers, and of bursts' ends."""

    def level(name):
        return getattr(dut, f"m_axi_{name}").value == 1

    for cycle in range(1 << 30):
        await RisingEdge(dut.clk)
        for channel, payload in CHANNELS.items():
            if level(f"{channel}ready") and not level(f"{channel}valid"):
                cycles[f"{channel} eager"].append(cycle)
            elif level(f"{channel}ready"):
                cycles[channel].append(cycle)
                if "id" in payload:
                    cycles[f"{channel} ids"].append(int(getattr(dut, f"m_axi_{channel}id").value))
                if "last" in payload and level(f"{channel}last"):
                    cycles[f"{channel} last"].append(cycle)


async def exercise(dut, kind):
    """Reads and writes at once, whose data must be right. So bursts of one ID kept their order."""
    rng, cycles = random.Random(0), defaultdict(list)
    slave, master = kind(dut), AxiMaster(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst)
    master.read_if.log.disabled = master.write_if.log.disabled = True
    dut.rst.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    cocotb.start_soon(record(dut, cycles))

    source, written = rng.randbytes(32 * BURSTS), bytearray(32 * 4)
    slave.contents.write(0, np.frombuffer(source, np.uint8))
    reads, writes = [], []
    for n in range(BURSTS):
        data, at = rng.randbytes(29 - n), 32 * (n % 4)
        written[at : at + len(data)] = data
        writes.append(cocotb.start_soon(master.write(0x1000 + at, data, awid=n % 4)))
        reads.append(cocotb.start_soon(master.read(32 * n, 32, arid=n % 4)))
    assert b"".join([(await read).data for read in reads]) == source
    for write in writes:
        await write
    assert slave.contents.read(0x1000, len(written)).tobytes() == written
    await RisingEdge(dut.clk)
    return slave, cycles


def traits(slave, cycles):
    firsts = [cycles["w"][0]] + [
        cycles["w"][cycles["w"].index(c) + 1] for c in cycles["w last"][:-1]
    ]
    spans = sorted(
        [
            *zip(cycles["ar"], cycles["r last"], strict=True),
            *zip(cycles["aw"], cycles["b"], strict=True),
        ]
    )
    read_ids = [id_ for id_ in cycles["ar ids"] for _ in range(4)]
    found = {
        "ready after valid": not any(cycles[f"{channel} eager"] for channel in ("ar", "aw", "w")),
        "together": cycles["aw"] == firsts,
        "data first": all(aw > w for aw, w in zip(cycles["aw"], cycles["w last"], strict=True)),
        "single": all(spans[n][1] < spans[n + 1][0] for n in range(len(spans) - 1)),
        "reorders reads": cycles["r ids"] != read_ids and "read before read" in slave.overtakes,
        "reorders writes": cycles["b ids"] != cycles["aw ids"],
    }
    return {trait for trait, holds in found.items() if holds}


@cocotb.test(timeout_time=100, timeout_unit="us")
@cocotb.parametrize(
    (
        ("kind", "expected"),
        [
            (slaves.Slave, set()),
            (slaves.ReadyAfterValid, {"ready after valid"}),
            (slaves.AddressWithData, {"together"}),
            (slaves.DataFirst, {"data first"}),
            (slaves.OneAtATime, {"single"}),
            (slaves.Reordering, {"reorders reads", "reorders writes"}),
        ],
    )
)
async def slave_has_its_traits(dut, kind, expected):
    assert (found := traits(*await exercise(dut, kind))) == expected, f"{kind.__name__}: {found}"
