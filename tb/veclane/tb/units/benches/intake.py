"""The intake: packets from two senders come out whole, as records.

It checks two senders at once, short packets, a full queue, ``hold``, and a fault part of the way
through a packet.
"""

import random
from typing import Any

import cocotb

from veclane.hdl.frontend.intake import Intake
from veclane.isa.config import command_bus_bytes
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import QUEUE_RECORDS, REGISTER_BITS
from veclane.tb.units.kit import Bench, Sink, Source

SENDERS = ("beats", "pushes")


design = Intake


def cut(packet: bytes, size: int) -> list[dict[str, int]]:
    """The beats of a packet. One that is short has no known bits."""
    beats = []
    for at in range(0, len(packet), size):
        part = packet[at : at + size]
        bits = {"bits": int.from_bytes(part, "little")} if len(part) == size else {}
        beats.append({**bits, "short": not bits, "error": 0, "last": at + size >= len(packet)})
    return beats


class IntakeBench(Bench):
    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.sizes = {"beats": command_bus_bytes(self.config), "pushes": REGISTER_BITS // 8}
        self.senders = {name: Source(self, name) for name in SENDERS}
        self.records = Sink(self, "o")

    def send(self, sender: str, packet: bytes, part: slice = slice(None)) -> None:
        self.senders[sender].send(*cut(packet, self.sizes[sender])[part])

    async def expect(self, packet: bytes) -> None:
        for record in cut(packet, RECORD_BYTES):
            (await self.records.receive()).check(record)

    async def expect_nothing(self) -> None:
        await self.tick(10)
        assert not self.records.received and not self["o.valid"]
        assert (self["busy"], self["partial"]) == (0, 0)


@cocotb.test()
async def packets_of_two_senders_do_not_mix(dut: Any) -> None:
    bench = await IntakeBench(dut).start()
    packets: dict[str, list[bytes]] = {sender: [] for sender in SENDERS}
    for sender in SENDERS * 12:
        extra = random.choice([0, 0, random.randrange(0, RECORD_BYTES, bench.sizes[sender])])
        packets[sender].append(random.randbytes(random.randint(1, 3) * RECORD_BYTES + extra))
        bench.send(sender, packets[sender][-1])

    while any(packets.values()):
        await bench.until(lambda: bench.records.received)
        first = bench.records.received[0].bits.to_bytes(RECORD_BYTES, "little")
        [queue] = [queue for queue in packets.values() if queue and queue[0].startswith(first)]
        await bench.expect(queue.pop(0))
    await bench.expect_nothing()


@cocotb.test()
async def a_full_queue_loses_nothing(dut: Any) -> None:
    bench = await IntakeBench(dut).start()
    bench.calm = bench.records.stopped = True
    packet = random.randbytes((QUEUE_RECORDS + 8) * RECORD_BYTES)
    bench.send("beats", packet)
    await bench.tick(len(packet) // bench.sizes["beats"])
    held = bench.senders["beats"].transfers * bench.sizes["beats"] // RECORD_BYTES
    assert QUEUE_RECORDS <= held <= QUEUE_RECORDS + 2
    assert (bench["busy"], bench["partial"], bench["beats.ready"]) == (1, 1, 0)

    bench.calm = bench.records.stopped = False
    await bench.expect(packet)
    await bench.expect_nothing()


@cocotb.test()
@cocotb.parametrize(sender=SENDERS)
async def nothing_is_queued_while_held(dut: Any, sender: str) -> None:
    bench = await IntakeBench(dut).start()
    bench["hold"] = 1
    bench.send(sender, packet := random.randbytes(RECORD_BYTES))
    await bench.tick(60)
    assert not bench.records.received
    bench["hold"] = 0
    await bench.expect(packet)


@cocotb.test()
@cocotb.parametrize(sender=SENDERS, begun_early=[False, True])
async def a_fault_drops_a_half_sent_packet(dut: Any, sender: str, begun_early: bool) -> None:
    """The stream's is dropped up to its last beat. One that was being pushed is abandoned."""
    bench = await IntakeBench(dut).start()
    lost, kept = random.randbytes(3 * RECORD_BYTES), random.randbytes(2 * RECORD_BYTES)
    bench.records.may_withdraw = True
    bench["halted"] = not begun_early
    bench.send(sender, lost, slice(-2))
    await bench.until(bench.senders[sender].is_idle)
    await bench.tick(2)
    assert (bench["busy"], bench["partial"]) == (begun_early, 1)

    bench["halted"] = 1
    await bench.tick(2)
    await bench.until(lambda: not bench["busy"])
    await bench.pulse("resume")
    bench["halted"] = 0
    assert begun_early or not bench.records.received
    bench.records.received.clear()

    if sender == "beats":
        bench.send(sender, lost, slice(-2, None))
    bench.send(sender, kept)
    await bench.expect(kept)
    await bench.expect_nothing()
