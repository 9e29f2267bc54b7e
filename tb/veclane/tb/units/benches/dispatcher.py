"""The dispatcher: a command starts when, and only when, no running one is in its way.

It also checks scalars, units that end together, and each bit of a command's number with its wrap.
"""

import random
from collections import deque
from dataclasses import dataclass
from itertools import product
from typing import Any

import cocotb
import numpy as np

from veclane.hdl.frontend.dispatcher import FRONT_END, Dispatcher
from veclane.hdl.jobs import jobs_in_flight
from veclane.isa.faults import Fault
from veclane.isa.ops import Slot, Unit
from veclane.isa.registers import REGISTER_BITS
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import BLOCK_BYTES
from veclane.tb.rules.cases import UNIT_SLOTS
from veclane.tb.units.commands.jobs import repeated
from veclane.tb.units.kit import Bench, Sink, Source
from veclane.tb.units.kit.buffer import Buffer

#: A command meets its hazards within this many cycles.
SETTLE = 12


design = Dispatcher


@dataclass
class Command:
    """What the dispatcher needs to know of a decoded command."""

    unit: Unit
    blocks: dict[Slot, range]
    pages: range
    fetches: tuple[bool, bool] = (False, False)
    fault: Fault = Fault.NONE
    is_empty: bool = False
    direct: bool = False
    reduces: bool = False


def overlap(a: range, b: range) -> bool:
    return a.start < b.stop and b.start < a.stop


def must_wait(new: Command, old: Command) -> bool:
    units = {new.unit, old.unit}
    crosses = units == {Unit.READER, Unit.WRITER} or (new.reduces and old.unit is Unit.WRITER)
    if crosses and overlap(new.pages, old.pages):
        return True
    return any(
        overlap(new.blocks[mine], old.blocks[theirs]) and (mine.is_written or theirs.is_written)
        for mine in new.blocks
        for theirs in old.blocks
        # A reader's scalar has been fetched by now, and the writes of one path stay in order.
        if (old.unit, theirs) != (Unit.READER, Slot.SRC1)
        and not (units == {Unit.READER} and mine.is_written and new.direct == old.direct)
    )


def near(centre: int, limit: int) -> range:
    """A short range that is close to ``centre``, but for a high bit now and then."""
    flip = 1 << random.randrange(limit.bit_length() - 1) if random.random() < 0.3 else 0
    first = ((centre + random.randrange(8)) ^ flip) % limit
    return range(first, min(first + random.randint(1, 3), limit))


class DispatcherBench(Bench):
    """Stands for the decoder, the buffer and the three units, which finish only when told to."""

    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.commands = Source(self, "i")
        self.jobs = {unit: Sink(self, f"{unit.name.lower()}.job") for unit in Unit}
        self.ub = Buffer(self, reads=["aux"], writes=[])
        self.ub.contents[:] = np.frombuffer(random.randbytes(self.config.ub_bytes), np.uint8)
        self.running: dict[Unit, deque[tuple[int, Command]]] = {unit: deque() for unit in Unit}
        self.number = self._offered = 0
        self._centre = random.getrandbits(64)

    def command(self, unit: Unit) -> Command:
        config, operands = self.config, [op for op in UNIT_SLOTS[unit] if random.random() < 0.6]
        blocks = {op: near(self._centre, config.ub_bytes // BLOCK_BYTES) for op in operands}
        pages = near(self._centre, (1 << config.address_bits) // PAGE_BYTES)
        first, second = (op in blocks and random.random() < 0.3 for op in (Slot.SRC0, Slot.SRC1))
        direct, reduces = (
            unit is of and random.random() < 0.4 for of in (Unit.READER, Unit.WRITER)
        )
        return Command(unit, blocks, pages, (first, second), direct=direct, reduces=reduces)

    def offer(self, command: Command) -> dict[str, Any]:
        """As the decoder does. Returns the decoded command."""
        size, sources = random.randrange(4), []
        for slot, fetch in zip((Slot.SRC0, Slot.SRC1), command.fetches, strict=True):
            word = random.getrandbits(64)
            if fetch:
                word = command.blocks[slot][0] * BLOCK_BYTES
                word += random.randrange(0, BLOCK_BYTES, 1 << size)
            is_scalar = fetch or random.random() < 0.7
            sources.append({"word": word, "is_scalar": is_scalar, "fetch": fetch})
        ranges: list[dict[str, int]] = [{"used": 0} for _ in Slot]
        for operand, blocks in command.blocks.items():
            ranges[operand] = {"used": 1, "first": blocks[0], "last": blocks[-1]}
        start = command.pages[0] * PAGE_BYTES + random.choice([0, PAGE_BYTES // 2 - 1])
        end = command.pages[-1] * PAGE_BYTES + random.choice([PAGE_BYTES // 2, PAGE_BYTES])
        rules = {
            "allocation_start": start,
            "allocation_end": min(end, (1 << self.config.address_bits) - 1),
        }
        vector = {"mask": random.getrandbits(64)}
        memory = {"rules": rules, "direct": command.direct, "tile": {"reduce": command.reduces}}

        decoded = {name: getattr(command, name) for name in ("unit", "fault", "is_empty")}
        decoded |= {"size": size, "sources": sources, "ranges": ranges}
        decoded |= {"vector": vector, "memory": memory}
        self.commands.send(decoded)
        self._offered += 1
        return decoded

    async def dispatch(self, command: Command) -> None:
        """Offer a command, and finish running ones at random for as long as it has to wait."""
        decoded, unit = self.offer(command), command.unit
        room = jobs_in_flight(self.config, unit)
        # The last command may still be on offer, and the source may pause after it.
        await self.until(lambda: self.commands.transfers >= self._offered - 1)
        await self.tick()
        await self.until(lambda: self["i.valid"] or self.commands.is_idle())
        while (hazard := self._has_hazard(command)) or len(self.running[unit]) == room:
            await self.tick(SETTLE)
            assert not self[f"{unit.name.lower()}.job.valid"], (command, self.running)
            assert (self["hazard"], self["busy"]) == (hazard, 1), (command, self.running)
            busy = [unit for unit in Unit if self.running[unit]]
            await self.finish(random.sample(busy, random.choice([1, 1, len(busy)])))
        await self.expect(command, decoded)

    async def expect(self, command: Command, decoded: dict[str, Any]) -> None:
        """The command starts, with the scalars that the buffer now holds."""
        unit = command.unit
        (await self.jobs[unit].receive()).check(self._job_of(decoded))
        assert not any(sink.received for sink in self.jobs.values())
        self.running[unit].append((self._next_number(), command))

    async def skip(self, command: Command) -> None:
        """Offer a command that must complete without reaching a unit."""
        self.offer(command)
        await self.until(lambda: self["completions"][FRONT_END].valid)
        completion = {"valid": 1, "fault": command.fault, "number": self._next_number()}
        self["completions"][FRONT_END].check(completion)
        assert not any(sink.received for sink in self.jobs.values())

    async def finish(self, units: list[Unit], *, at_once: bool = False) -> None:
        """Each of these units completes its oldest command, all in one cycle."""
        if not at_once:
            await self.tick(max(jobs_in_flight(self.config, unit) for unit in units))
            assert self["running"] == sum(1 << unit for unit in Unit if self.running[unit])
        expected: list[dict[str, int]] = [{"valid": 0} for _ in range(len(Unit) + 1)]
        for unit in units:
            fault, (number, command) = random.choice(list(Fault)), self.running[unit].popleft()
            self._write(command)
            self[f"{unit.name.lower()}.done"], self[f"{unit.name.lower()}.fault"] = 1, fault
            expected[unit] = {"valid": 1, "fault": fault, "number": number}
        await self.tick()
        self["completions"].check(expected)
        for unit in units:
            self[f"{unit.name.lower()}.done"] = 0

    def _has_hazard(self, command: Command) -> bool:
        return any(must_wait(command, old) for queue in self.running.values() for _, old in queue)

    def _write(self, command: Command) -> None:
        """A command's writes take effect as late as they may."""
        for slot, blocks in command.blocks.items():
            if slot.is_written:
                place = self.ub.contents[blocks.start * BLOCK_BYTES : blocks.stop * BLOCK_BYTES]
                place[:] = np.frombuffer(random.randbytes(place.size), np.uint8)

    def _job_of(self, decoded: dict[str, Any]) -> dict[str, Any]:
        itemsize, scalars = 1 << decoded["size"], {}
        for n, source in enumerate(decoded["sources"]):
            scalar = source["word"]
            if source["fetch"]:
                scalar = int.from_bytes(self.ub.contents[scalar:][:itemsize].tobytes(), "little")
            if source["is_scalar"]:
                scalars[n] = repeated(scalar, itemsize)
        if decoded["unit"] is Unit.VECTOR:
            return decoded["vector"] | {f"scalar{n}": scalar for n, scalar in scalars.items()}
        used = int(decoded["unit"] is Unit.READER)
        return decoded["memory"] | {"tile": {"scalar": scalars[used]} if used in scalars else {}}

    def _next_number(self) -> int:
        number, self.number = self.number, (self.number + 1) % (1 << REGISTER_BITS)
        return number


@cocotb.test()
async def commands_wait_for_conflicts_and_for_room(dut: Any) -> None:
    bench = await DispatcherBench(dut).start()
    for _ in range(120):
        await bench.dispatch(bench.command(random.choice(list(Unit))))


@cocotb.test()
async def numbers_carry_into_each_bit_and_wrap(dut: Any) -> None:
    bench = await DispatcherBench(dut).start()
    bench.calm = True
    for bit in range(1, REGISTER_BITS + 1):
        await bench.tick(2)
        dut.number.value = bench.number = (1 << bit) - 1
        await bench.skip(Command(Unit.VECTOR, {}, range(1), fault=Fault.UB_RANGE))
        for unit in Unit:
            await bench.dispatch(Command(unit, {}, range(unit, unit + 1)))
        await bench.finish(list(Unit))


@cocotb.test()
async def only_the_vector_unit_gets_an_empty_command(dut: Any) -> None:
    bench = await DispatcherBench(dut).start()
    for unit in Unit.READER, Unit.WRITER:
        await bench.skip(Command(unit, {}, range(1), is_empty=True))
    await bench.dispatch(Command(Unit.VECTOR, {}, range(1), is_empty=True))


@cocotb.test()
async def nothing_starts_while_halted(dut: Any) -> None:
    bench = await DispatcherBench(dut).start()
    await bench.dispatch(Command(Unit.READER, {}, range(1)))
    bench.offer(Command(Unit.WRITER, {}, range(1)))
    await bench.until(lambda: bench["hazard"])
    bench["halted"] = 1
    await bench.finish([Unit.READER])
    await bench.tick(SETTLE)
    assert not (bench["busy"] or bench["writer.job.valid"] or bench.jobs[Unit.WRITER].transfers)

    await bench.pulse("resume")
    bench["halted"] = bench.number = 0
    await bench.skip(Command(Unit.READER, {}, range(1), fault=Fault.MALFORMED))


@cocotb.test()
async def a_scalar_is_current_whenever_its_writer_finishes(dut: Any) -> None:
    bench = await DispatcherBench(dut).start()
    bench.calm = True
    for delay, slot in product(range(SETTLE), (Slot.SRC0, Slot.SRC1)):
        await bench.dispatch(Command(Unit.READER, {Slot.DST: range(1)}, range(1)))
        await bench.tick(SETTLE)
        fetches = (slot is Slot.SRC0, slot is Slot.SRC1)
        command = Command(Unit.VECTOR, {slot: range(1)}, range(1), fetches)
        decoded = bench.offer(command)
        await bench.tick(delay)
        await bench.finish([Unit.READER], at_once=True)
        await bench.expect(command, decoded)
        await bench.finish([Unit.VECTOR])


@cocotb.test()
async def scalars_and_the_vector_unit_share_a_port(dut: Any) -> None:
    bench = await DispatcherBench(dut).start()
    addresses, words = Source(bench, "vector_aux.address"), Sink(bench, "vector_aux.word")
    width = bench.config.width
    places = random.choices(range(0, bench.config.ub_bytes, width), k=200)
    addresses.send(*places)
    while not addresses.is_idle():
        blocks = {slot: range(slot, slot + 1) for slot in (Slot.SRC0, Slot.SRC1)}
        await bench.dispatch(Command(Unit.VECTOR, blocks, range(1), fetches=(True, True)))
        await bench.finish([Unit.VECTOR])
    for place in places:
        word = await words.receive()
        assert word.to_bytes(width, "little") == bench.ub.contents[place:][:width].tobytes()
