"""The unified buffer, against a dict of bytes.

It checks five ports at once, each address bit, the wrap, latency, a stalled port and bank
conflicts.
"""

import random
from collections import deque
from functools import partial
from typing import Any

import cocotb

from veclane.hdl.buffer import MOST_READS, READ_LATENCY, UnifiedBuffer, alignment
from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.tb.units.kit import Bench, Sink, Source

READERS, WRITERS = ("read_a", "read_b", "read_c"), ("write_a", "write_b")


def sizes(config: Config) -> dict[str, int]:
    """Ports of both sizes, as in the lane."""
    bus, width = config.bus_bytes, config.width
    return dict(zip(READERS + WRITERS, (width, width, bus, bus, width), strict=True))


def design(config: Config) -> UnifiedBuffer:
    readers, writers = ({n: sizes(config)[n] for n in names} for names in (READERS, WRITERS))
    return UnifiedBuffer(config, readers=readers, writers=writers)


class BufferBench(Bench):
    """Each word must hold what was written before its address was accepted."""

    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.sizes = sizes(self.config)
        self.row = ram_bytes(self.config) * ram_count(self.config)
        self.model: dict[int, int] = {}
        self.expected: dict[str, deque[bytes]] = {name: deque() for name in READERS}
        self.reads = {n: Source(self, f"{n}.address", partial(self._asked, n)) for n in READERS}
        self.words = {n: Sink(self, f"{n}.word", partial(self._answered, n)) for n in READERS}
        self.writes = {n: Source(self, n, partial(self._written, n)) for n in WRITERS}
        self.conflicts = 0
        self.each_cycle(self._watch)

    def anywhere(self, port: str, start: int) -> int:
        return start + random.randrange(0, 4 * self.row, alignment(self.sizes[port]))

    def read(self, port: str, *addresses: int) -> None:
        self.reads[port].send(*(address % self.config.ub_bytes for address in addresses))

    def write(self, port: str, address: int, *, whole: bool = True) -> None:
        size = self.sizes[port]
        strobe = (1 << size) - 1 if whole else random.getrandbits(size)
        word = {"data": random.getrandbits(8 * size), "strobe": strobe}
        self.writes[port].send(word | {"address": address % self.config.ub_bytes})

    async def fill(self, start: int, size: int) -> None:
        for address in range(start, start + size, self.sizes["write_a"]):
            self.write("write_a", address)
        await self.drain()

    async def drain(self) -> None:
        sources = [*self.reads.values(), *self.writes.values()]
        await self.until(lambda: all(s.is_idle() for s in sources))
        await self.until(lambda: not any(self.expected.values()))

    def _places(self, port: str, address: int) -> list[int]:
        return [(address + n) % self.config.ub_bytes for n in range(self.sizes[port])]

    def _written(self, port: str, write: dict[str, int]) -> None:
        for n, place in enumerate(self._places(port, write["address"])):
            if write["strobe"] >> n & 1:
                self.model[place] = write["data"] >> 8 * n & 0xFF

    def _asked(self, port: str, address: int) -> None:
        self.expected[port].append(bytes(self.model[p] for p in self._places(port, address)))

    def _answered(self, port: str, word: int) -> None:
        assert word.to_bytes(self.sizes[port], "little") == self.expected[port].popleft(), port

    def _watch(self) -> None:
        assert self["write_a.ready"], "the first writer never waits"
        self.conflicts += self["conflict"]


@cocotb.test()
async def all_ports_at_once(dut: Any) -> None:
    """They read one region while they write another. One of the two wraps round the end."""
    bench = await BufferBench(dut).start()
    regions = [-2 * bench.row, bench.config.ub_bytes // 2 - 2 * bench.row]
    for start in regions:
        await bench.fill(start, 5 * bench.row)
    for _ in range(6):
        for _ in range(25):
            for port in READERS:
                bench.read(port, bench.anywhere(port, regions[0]))
            for port in WRITERS:
                bench.write(port, bench.anywhere(port, regions[1]), whole=False)
        await bench.drain()
        regions.reverse()
    assert bench.conflicts


@cocotb.test()
async def each_address_bit_counts(dut: Any) -> None:
    bench = await BufferBench(dut).start()
    step = alignment(max(bench.sizes.values()))
    bits = range(step.bit_length() - 1, bench.config.ub_bytes.bit_length() - 1)
    addresses = [0, *(1 << bit for bit in bits)]
    for writer in WRITERS:
        for address in addresses:
            for offset in range(0, max(bench.sizes.values()), bench.sizes[writer]):
                bench.write(writer, address + offset)
        await bench.drain()
        for reader in READERS:
            bench.read(reader, *addresses)
        await bench.drain()


@cocotb.test()
async def a_read_sees_the_write_of_the_cycle_before(dut: Any) -> None:
    bench = await BufferBench(dut).start()
    bench.calm = True
    await bench.fill(0, bench.row)
    bench.write("write_b", 0)
    await bench.tick()
    bench.read("read_a", 0)
    await bench.until(bench.reads["read_a"].is_idle)
    asked = bench.cycle
    await bench.until(lambda: bench.words["read_a"].transfers)
    assert bench.cycle - asked == READ_LATENCY


@cocotb.test()
async def a_stalled_port_holds_up_no_other(dut: Any) -> None:
    bench = await BufferBench(dut).start()
    await bench.fill(0, 2 * bench.row)
    bench.calm = bench.words["read_a"].stopped = True
    for port in "read_a", "read_b":
        bench.read(
            port, *(random.randrange(0, bench.row, alignment(bench.sizes[port])) for _ in range(20))
        )
    await bench.tick(60)
    assert (bench.reads["read_a"].transfers, bench.words["read_b"].transfers) == (MOST_READS, 20)
    bench.calm = bench.words["read_a"].stopped = False
    await bench.drain()


@cocotb.test()
async def streams_collide_once_and_then_move_a_word_each_cycle(dut: Any) -> None:
    bench = await BufferBench(dut).start()
    bench.calm, words, size = True, 24, bench.config.width
    await bench.fill(0, words * size)
    for port in "read_a", "read_b":
        bench.read(port, *range(0, words * size, size))
    await bench.until(lambda: bench.words["read_b"].transfers == words, words + READ_LATENCY + 2)
    assert (bench.words["read_a"].transfers, bench.conflicts) == (words, 1)
