"""A cocotb bench for the vector unit alone, between models of the front end and the buffer.

Whatever the unit must not depend on is X: unused fields of a job, payloads that are not valid,
and bytes that belong to no operand.
"""

import json
import os
import random
from collections import deque

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from vector_cases import MASK_TYPES, SIDES, Cases, job_fields, owned_bytes

from veclane.hdl.buffer import MOST_READS, READ_LATENCY, write_port
from veclane.hdl.jobs import vector_job
from veclane.isa.command import CmpMode, Command, Form, Opcode, VectorBody
from veclane.isa.config import Config, ram_bytes
from veclane.isa.faults import Fault
from veclane.isa.program import Image
from veclane.isa.sparse import SparseMemory
from veclane.isa.types import DType
from veclane.model.machine import Machine

CONFIG = Config(**json.loads(os.environ["VECTOR_CONFIG"]))
COMMANDS = int(os.environ["VECTOR_COMMANDS"])
SEED = int(os.environ.get("VECTOR_SEED", "0"))
WIDTH = CONFIG.width
BYTE_TEXT = np.array([f"{n:08b}" for n in range(256)] + ["X" * 8], "S8")


def job_text(command):
    fields = job_fields(command)
    return "".join(
        f"{int(fields[name]):0{field.width}b}" if name in fields else "X" * field.width
        for name, field in reversed(list(vector_job(CONFIG)))
    )


class Channel:
    """The three signals of a stream. ``source`` and ``sink`` each stand for one clock edge."""

    def __init__(self, dut, name, bench):
        self.valid, self.ready, self.payload = (
            getattr(dut, f"{name}__{signal}") for signal in ("valid", "ready", "payload")
        )
        self.bench = bench
        self.offered = None
        self.accepting = False

    def source(self, offer):
        """Keep ``offer()`` on the stream until it is taken. Returns whether one just was."""
        taken = self.offered is not None and bool(self.ready.value)
        if taken or self.offered is None:
            self.offered = None if self.bench.pauses() else offer()
            if taken or self.offered is not None:
                self.valid.value = self.offered is not None
                self.payload.value = self.offered or "X" * len(self.payload)
        return taken

    def sink(self, *, room=True):
        """The bits of the payload that was just taken, if any."""
        payload = str(self.payload.value) if self.valid.value else None
        assert self.offered in (None, payload), "a payload changed while it waited"
        taken, self.offered = (payload, None) if self.accepting else (None, payload)
        accepting = room and not self.bench.pauses()
        if accepting != self.accepting:
            self.ready.value = self.accepting = accepting
        return taken


class ReadPort:
    def __init__(self, dut, name, bench):
        self.name, self.bench = name, bench
        self.address = Channel(dut, f"{name}__address", bench)
        self.word = Channel(dut, f"{name}__word", bench)
        self.address.ready.value = self.word.valid.value = 0
        self.words, self.owed = deque(), 0

    def tick(self):
        bench = self.bench
        self.owed -= self.word.source(self.next_word)
        asking = self.address.accepting and bool(self.address.valid.value)
        if address := self.address.sink(room=self.owed + asking < MOST_READS):
            assert int(address, 2) % ram_bytes(CONFIG) == 0
            at = (int(address, 2) + np.arange(WIDTH)[::-1]) % CONFIG.ub_bytes
            codes = np.where(bench.owned[self.name][at], bench.ub[at].astype(int), 256)
            self.words.append((bench.cycle + READ_LATENCY - 1, BYTE_TEXT[codes].tobytes().decode()))
            self.owed += 1

    def next_word(self):
        due = self.words and self.words[0][0] <= self.bench.cycle
        return self.words.popleft()[1] if due else None


class Bench:
    """Runs commands, and checks every write and every fault against the golden model."""

    def __init__(self, dut, seed):
        self.dut, self.cases = dut, Cases(CONFIG, [SEED, seed])
        self.random, self.stall, self.cycle = random.Random(seed), 0, 0
        self.model = Machine(Image(b"", SparseMemory()), CONFIG)
        self.job, self.dst = Channel(dut, "control__job", self), Channel(dut, "dst", self)
        self.job.valid.value = self.dst.ready.value = 0
        self.ports = [ReadPort(dut, name, self) for name in ("src0", "src1", "aux")]
        self.faults = 0

    def pauses(self):
        return self.stall and self.random.random() < self.stall

    async def reset(self):
        Clock(self.dut.clk, 2, "ns", impl="gpi").start(start_high=False)
        self.dut.rst.value = 1
        await ClockCycles(self.dut.clk, 2)
        self.dut.rst.value = 0

    async def run(self, makers, *, stalls=(0, 0, 0.2, 0.6)):
        """Offer the commands back to back. Returns the cycle in which each was done."""
        cases = [(make(), self.cases.ub.copy()) for make in makers]
        jobs = deque(job_text(command) for command, _ in cases)
        done = []
        for command, ub in cases:
            self.stall = self.random.choice(stalls)
            await self._finish(command, ub, lambda: jobs.popleft() if jobs else None)
            done.append(self.cycle)
        return done

    async def _finish(self, command, ub, next_job):
        state, dut = self.model.state, self.dut
        self.ub, self.owned = ub, owned_bytes(command, CONFIG.ub_bytes)
        state.ub.bytes[:] = ub
        fault = self.model.step(command)
        self.failed, failing = fault is not None, False
        for _ in range(20_000):
            await RisingEdge(dut.clk)
            self.cycle += 1
            self.job.source(next_job)
            for port in self.ports:
                port.tick()
            write = self.dst.sink()
            assert dut.control__failing.value in ((1,) if failing else (0, self.failed)), command
            failing = bool(dut.control__failing.value)
            if dut.control__done.value:
                assert write is None, command
                break
            if write:
                self._write(write, command)
        else:
            raise AssertionError(f"hung on {command}")
        assert not any(port.owed for port in self.ports), command
        assert dut.control__fault.value == (fault.cause if fault else Fault.NONE), command
        if fault:
            assert failing, command
            self.faults += 1
            if command.head.form is not Form.MASK_REGISTER:
                # A faulting command has loaded the mask register, like one with no repeats.
                body = command.body
                idle = VectorBody(mask_low=body.mask_low, mask_high=body.mask_high)
                self.model.step(Command(command.head, idle))
        else:
            wrong = np.flatnonzero(ub != state.ub.bytes)
            assert not wrong.size, f"bytes {wrong} are wrong after {command}"

    def _write(self, text, command):
        layout = write_port(CONFIG, WIDTH).members["payload"].shape
        bits = {name: text[::-1][f.offset :][: f.width] for name, f in layout}
        address = int(bits["address"][::-1], 2)
        assert address % ram_bytes(CONFIG) == 0 and "X" not in bits["strobe"], command
        for n in (n for n, strobe in enumerate(bits["strobe"]) if strobe == "1"):
            assert self.owned["dst"][address + n], f"stray write to {address + n} by {command}"
            if not self.failed:
                byte = bits["data"][8 * n : 8 * n + 8][::-1]
                assert "X" not in byte, f"X written to {address + n} by {command}"
                self.ub[address + n] = int(byte, 2)


@cocotb.test()
async def random_commands(dut):
    bench = Bench(dut, 1)
    await bench.reset()
    cases = bench.cases
    kinds = [cases.compares, cases.select, cases.select_bits, cases.compress, cases.repeats]
    kinds += [cases.select, cases.repeats, cases.set_mask, cases.empty]
    makers = [kinds[n % len(kinds)] for n in range(COMMANDS)]
    bench.random.shuffle(makers)
    await bench.run([lambda: cases.repeats(Form.MASK_REGISTER), *makers])
    assert bench.faults


@cocotb.test(skip=WIDTH > 8)
async def every_type_and_mode(dut):
    bench = Bench(dut, 2)
    await bench.reset()
    compares = bench.cases.compares
    makers = [lambda t=t, mode=mode: compares(t, mode) for t in DType for mode in CmpMode]
    await bench.run(makers, stalls=[0])


@cocotb.test()
async def a_word_each_cycle(dut):
    bench = Bench(dut, 3)
    await bench.reset()
    cases, steps = bench.cases, min(24, CONFIG.ub_bytes // 8 // WIDTH)

    async def overhead(opcode, dtype, body, steps=steps, **fields):
        """Cycles from the job being taken until it is done, beyond one for each step."""
        head = cases.head(opcode, dtype, 0, SIDES[0], aux=CONFIG.ub_bytes // 2, **fields)
        begun = bench.cycle + 2
        [done] = await bench.run([lambda: Command(head, body)], stalls=[0])
        return done - begun - steps

    words = VectorBody(count=steps * WIDTH // 4)
    assert await overhead(Opcode.COMPARES, DType.FLOAT32, words) == 14
    assert await overhead(Opcode.SELECT_BITS, DType.FLOAT32, words) == 13
    repeats = VectorBody(rows=3, block_stride=1, repeat_stride=1)
    form = Form.MASK_REGISTER
    assert await overhead(Opcode.COMPARES, DType.INT16, repeats, 768 // WIDTH, form=form) == 14
    for mask in MASK_TYPES:
        count = WIDTH // 4
        rows = VectorBody(count=count, rows=steps // 4, pitch=count + 32 // mask.itemsize)
        assert await overhead(Opcode.SELECT, DType.INT32, rows, steps // 4, aux_dtype=mask) == 13

    narrow = min(WIDTH, 32)
    packed = VectorBody(count=steps * narrow // 4, pitch=CONFIG.ub_bytes - 32)
    for bits in (0x00, 0x5A, 0xFF):
        cases.ub[CONFIG.ub_bytes // 2 :] = bits
        assert await overhead(Opcode.COMPRESS, DType.INT32, packed) <= 24
