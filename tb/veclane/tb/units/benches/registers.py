"""The register file, behind cocotbext-axi's AXI4-Lite master.

It checks each bit of each register against the map, refused accesses, CONTROL, and pushes that
wait.
"""

import random
from dataclasses import asdict
from typing import Any

import cocotb
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

from veclane.hdl.ports import attach_registers
from veclane.hdl.registers import Registers
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.registers import (
    ADDRESS_BITS,
    COUNTERS,
    IDENTITY,
    QUEUE_RECORDS,
    REGISTER_BITS,
    REGISTERS,
    RING_COUNT_MODULUS,
    Control,
    Status,
    config_register,
    counter_register,
    features,
)
from veclane.tb.units.kit import Bench, Monitor, Sink
from veclane.tb.units.kit.axi import Channel, Shell

WORD = REGISTER_BITS // 8


def design(config: Config) -> Shell:
    unit = Registers(config)
    return Shell(
        config,
        bus="s_axil",
        parts={"unit": unit},
        ports={"unit": [name for name in unit.signature.members if name != "bus"]},
        connect=lambda m, top: attach_registers(m, top, unit.bus),
    )


class RegistersBench(Bench):
    """It shows each of ``counters`` in turn, and notes each cycle's ``control`` that is not 0."""

    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.master: Any = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        reads, writes = self.master.read_if, self.master.write_if
        for name in "ar", "r", "aw", "w", "b":
            Channel(self, getattr(reads if name in ("ar", "r") else writes, f"{name}_channel"))
        self.responses = {name: Monitor(self, f"s_axil_{name}") for name in ("r", "b")}
        self.pushes = Sink(self, "pushes")
        self.counters = [0] * len(COUNTERS)
        self.controls: list[Control] = []
        self.each_cycle(self._serve)

    def _serve(self) -> None:
        turn = self.cycle % len(COUNTERS)
        self["counter"] = {"number": turn, "value": self.counters[turn]}
        control = self["control"]
        if raised := [flag for flag in Control if control[str(flag.name).lower()]]:
            self.controls.append(Control(sum(raised)))

    async def read(self, offset: int) -> int | None:
        """The value, or None for an error."""
        answer = await self.during(self.master.read(offset, WORD))
        assert answer.resp in (AxiResp.OKAY, AxiResp.SLVERR)
        return int.from_bytes(answer.data, "little") if answer.resp == AxiResp.OKAY else None

    async def write(self, offset: int, data: bytes) -> AxiResp:
        return (await self.during(self.master.write(offset, data))).resp


def word(value: int) -> bytes:
    return value.to_bytes(WORD, "little")


@cocotb.test()
async def each_register_shows_each_bit_of_its_source(dut: Any) -> None:
    bench = await RegistersBench(dut).start()
    fixed = {config_register(name): value for name, value in asdict(bench.config).items()}
    fixed |= {"ID": IDENTITY, "FEATURES": features(bench.config)}
    noise = [random.getrandbits(REGISTER_BITS) for _ in range(len(COUNTERS) + 4)]
    for flip in 0, (1 << REGISTER_BITS) - 1:
        status, command, low, high, *bench.counters = (value ^ flip for value in noise)
        bench["status"] = status = status & sum(Status)
        bench["cause"] = cause = Fault.INDEX_RANGE if flip else Fault.MALFORMED
        bench["command"], bench["address"] = command, high << REGISTER_BITS | low
        bench["room"] = room = low % QUEUE_RECORDS
        bench["ring.head"] = head = high % RING_COUNT_MODULUS
        expected = {"STATUS": status, "FAULT_CAUSE": cause, **fixed}
        expected |= {"QUEUE_ROOM": room, "RING_HEAD": head}
        expected |= {"FAULT_COMMAND": command, "FAULT_ADDRESS_LOW": low, "FAULT_ADDRESS_HIGH": high}
        expected |= zip(map(counter_register, COUNTERS), bench.counters, strict=True)
        for name, register in REGISTERS.items():
            assert await bench.read(register.offset) == expected.get(name), name


@cocotb.test()
async def a_read_may_be_offered_while_another_is_open(dut: Any) -> None:
    """The master offers the addresses of a long read without waiting for any answer."""
    bench = await RegistersBench(dut).start()
    bench.counters = [random.getrandbits(REGISTER_BITS) for _ in COUNTERS]
    first = min(REGISTERS[counter_register(name)].offset for name in COUNTERS)
    answer = await bench.during(bench.master.read(first, WORD * len(COUNTERS)))
    assert answer.data == b"".join(map(word, bench.counters))


@cocotb.test()
async def an_access_outside_the_map_is_refused(dut: Any) -> None:
    """Every gap and wrong direction, each address bit above the map, and every part of a word."""
    bench = await RegistersBench(dut).start()
    access = {register.offset: register.access for register in REGISTERS.values()}
    bits = max(access).bit_length()
    aliased = [REGISTERS[name].offset for name in ("ID", "CONTROL", "COMMAND_LAST", "COUNT_CYCLES")]
    aliases = [offset | 1 << bit for offset in aliased for bit in range(bits, ADDRESS_BITS)]
    for offset in [*range(0, 1 << bits, WORD), *aliases]:
        if access.get(offset) != "r":
            assert await bench.read(offset) is None, offset
        if access.get(offset) != "w":
            assert await bench.write(offset, b"\xff" * WORD) == AxiResp.SLVERR, offset
    for offset in (offset for offset in access if access[offset] == "w"):
        for start, size in (0, 1), (0, 3), (1, 3), (2, 2):
            assert await bench.write(offset + start, b"\xff" * size) == AxiResp.SLVERR, offset
    assert not bench.controls and not bench.pushes.received


@cocotb.test()
async def a_control_bit_acts_for_one_cycle(dut: Any) -> None:
    bench = await RegistersBench(dut).start()
    for flags in *Control, ~Control(0), Control(0):
        assert await bench.write(REGISTERS["CONTROL"].offset, word(flags)) == AxiResp.OKAY
    assert bench.controls == [*Control, ~Control(0)]


@cocotb.test()
async def pushes_wait_for_the_intake_and_reads_go_on(dut: Any) -> None:
    bench = await RegistersBench(dut).start()
    bench.pushes.stopped = True
    pushes = [{"bits": random.getrandbits(REGISTER_BITS), "last": n % 3 == 2} for n in range(18)]
    offsets = [REGISTERS[name].offset for name in ("COMMAND_DATA", "COMMAND_LAST")]
    writes = [
        cocotb.start_soon(bench.master.write(offsets[push["last"]], word(push["bits"])))
        for push in pushes
    ]
    await bench.until(lambda: bench["pushes.valid"])
    assert await bench.read(REGISTERS["ID"].offset) == IDENTITY
    assert bench.responses["b"].transfers == 0

    bench.pushes.stopped = False
    while not writes[-1].done():
        assert await bench.read(REGISTERS["ID"].offset) == IDENTITY
        assert bench.cycle < 5000, "the writes hang"
    assert all(write.result().resp == AxiResp.OKAY for write in writes)
    for found, push in zip(bench.pushes.received, pushes, strict=True):
        found.check(push | {"short": 0})
