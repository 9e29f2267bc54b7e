"""The ring's fetcher: each byte up to the tail is read once, in order, and cut into commands.

It checks rings that wrap, the intake's room, an error in a fetch, and a fault.
"""

import random
from typing import Any

import cocotb

from veclane.hdl.frontend.ring import BLOCK_RECORDS, RingFetcher
from veclane.isa.command import Axis, Command, Head, MemoryBody
from veclane.isa.config import command_bus_bytes
from veclane.isa.ops import Opcode
from veclane.isa.registers import MIN_RING_BYTES, QUEUE_RECORDS
from veclane.isa.sparse import SparseMemory
from veclane.isa.types import MAX_RANK
from veclane.sim.ring import Ring
from veclane.tb.units.kit import Bench, Sink, Source

design = RingFetcher


def packet() -> bytes:
    axes = tuple(Axis(size=random.getrandbits(16)) for _ in range(random.randint(0, MAX_RANK)))
    body = MemoryBody(pointer=random.getrandbits(60))
    return Command(Head(opcode=Opcode.LOAD, rank=len(axes)), body, axes).encode()


class RingBench(Bench):
    """``packets`` are those that the intake has got. The read at ``broken`` gets an error."""

    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.gm, self.broken = SparseMemory(), -1
        self.requests, self.beats = Sink(self, "reads.ar", self._answer), Source(self, "reads.r")
        self.packets: list[tuple[bytes, int]] = []
        self._packet = b""
        self.each_cycle(self._take)
        self["intake.room"] = QUEUE_RECORDS - 1

    async def open(self, size: int) -> Ring:
        ring = Ring(random.randrange(0, 1 << self.config.address_bits, size), size)
        self["registers.base"], self["registers.mask"] = ring.address, size - 1
        await self.pulse("registers.restart")
        return ring

    async def submit(self, ring: Ring, packets: list[bytes]) -> None:
        ring.put(self.gm, b"".join(packets))
        self["registers.tail"] = ring.tail
        await self.pulse("registers.doorbell")
        await self.tick(2)

    async def settle(self) -> None:
        await self.until(lambda: not self["intake.request"])
        assert self.beats.is_idle()

    def _answer(self, request: Any) -> None:
        assert request.len == 0 and self["intake.grant"]
        data = int.from_bytes(self.gm.read(request.address, self.config.bus_bytes), "little")
        beat = {"data": data, "last": 1, "error": request.address == self.broken}
        self.beats.send(beat, delay=random.randint(0, 9))

    def _take(self) -> None:
        self["intake.grant"] = self["intake.request"]
        if self["intake.valid"]:
            beat = self["intake.beat"]
            self._packet += beat.bits.to_bytes(command_bus_bytes(self.config), "little")
            if beat.last:
                self.packets.append((self._packet, beat.error))
                self._packet = b""


@cocotb.test()
@cocotb.parametrize(size=[MIN_RING_BYTES, 8 * MIN_RING_BYTES])
async def commands_come_out_whole_as_the_ring_wraps(dut: Any, size: int) -> None:
    bench = await RingBench(dut).start()
    ring, sent = await bench.open(size), []
    while ring.tail < 2 * size:
        sent.append(packet())
        while ring.room(bench["registers.head"]) < len(sent[-1]):
            await bench.tick()
        await bench.submit(ring, sent[-1:])
    await bench.settle()
    assert bench.packets == [(each, 0) for each in sent]
    assert bench["registers.head"] == ring.tail


@cocotb.test()
async def nothing_is_asked_for_without_room_for_a_block(dut: Any) -> None:
    bench = await RingBench(dut).start()
    bench["intake.room"] = BLOCK_RECORDS - 1
    await bench.submit(await bench.open(MIN_RING_BYTES), [sent := packet()])
    await bench.tick(30)
    assert bench["intake.request"] and not bench.requests.transfers
    bench["intake.room"] = BLOCK_RECORDS
    await bench.settle()
    assert bench.packets == [(sent, 0)]


@cocotb.test()
async def an_error_ends_its_packet_and_a_fault_empties_the_ring(dut: Any) -> None:
    bench = await RingBench(dut).start()
    ring = await bench.open(16 * MIN_RING_BYTES)
    bench.broken = ring.address
    await bench.submit(ring, [packet() for _ in range(18)])
    await bench.until(lambda: bench.packets)
    assert [(len(data), error) for data, error in bench.packets] == [
        (command_bus_bytes(bench.config), 1)
    ]

    bench["halted"] = 1
    await bench.settle()
    assert bench["registers.head"] < ring.tail
    await bench.pulse("resume")
    bench["halted"] = 0
    await bench.tick(4)
    assert bench["registers.head"] == bench["intake.request"] == 0
