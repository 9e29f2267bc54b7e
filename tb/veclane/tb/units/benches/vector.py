"""The vector unit, against the golden model.

It checks each op, type and mode, and a rate of a word each cycle. Whatever the unit must not depend
on is X: unused fields of a job, payloads that are not valid, and bytes that belong to no operand.
Commands that share no bytes are offered back to back, so that they overlap.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import Any

import cocotb
import numpy as np

from veclane.hdl.vector.unit import VectorUnit
from veclane.isa.arithmetic import CAST_TYPES, INTEGERS, Operation
from veclane.isa.command import CmpMode, Command, Form, VectorBody
from veclane.isa.config import Config, pipelines_commands
from veclane.isa.faults import Fault
from veclane.isa.footprint import element_count, has_repeats
from veclane.isa.ops import Opcode, Role, Slot, Unit
from veclane.isa.ops import Source as Kind
from veclane.isa.program import Image
from veclane.isa.sparse import SparseMemory
from veclane.isa.types import BLOCK_BYTES, REPEAT_BYTES, DType
from veclane.model import Machine
from veclane.tb.rules.cases import changed, example, opcodes_of
from veclane.tb.stimulus import Rng
from veclane.tb.units.commands.draw import random_command, tensors_of
from veclane.tb.units.commands.jobs import operands_of, vector_job_of
from veclane.tb.units.kit import Bench, Source
from veclane.tb.units.kit.buffer import Buffer

design = VectorUnit

#: A command, and the whole buffer that it starts from.
Case = tuple[Command, np.ndarray]


def owned_bytes(command: Command, config: Config) -> dict[str, np.ndarray]:
    """For each port, which bytes of the buffer belong to its operand."""
    head, body = command.head, command.body
    has_mask = head.opcode.role(Slot.AUX) is Role.MASK
    owned = {name: np.zeros(config.ub_bytes, bool) for name in ("src0", "src1", "aux", "dst")}
    for name, span in operands_of(command).items():
        port = owned["dst" if name == "count" else name][span.start : span.stop]
        if name == "aux" and has_mask and isinstance(body, VectorBody):
            port = port.reshape(body.rows, -1)[:, : body.count * head.aux_dtype.itemsize]
        port[:] = True
    return owned


class VectorBench(Bench):
    """Runs commands, and checks every write and every fault against the golden model."""

    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.rng = Rng(random.getrandbits(64))
        self.model = Machine(Image(b"", SparseMemory()), self.config)
        self.jobs = Source(self, "control.job")
        self.ub = Buffer(self, reads=["src0", "src1", "aux"], writes=["dst"])
        self.faults = 0

    def noise(self) -> np.ndarray:
        return self.rng.noise(self.config.ub_bytes)

    def draw(self, opcode: Opcode) -> Case:
        """Its operands lie anywhere in the buffer, and may be some 20 words long."""
        config, ub = self.config, self.noise()
        room = min(config.ub_bytes, 16 * max(512, 20 * config.width))
        command, image = random_command(self.rng, [opcode], config, ub_bytes=room)
        base = random.randrange(0, config.ub_bytes - image.size, BLOCK_BYTES)
        ub[base : base + image.size] = image
        addresses = {field: base + place.start for field, place in tensors_of(command).items()}
        return changed(command, **addresses), ub

    def repeats(self) -> Case:
        """A repeat form that has elements."""
        while True:
            command, ub = self.draw(Opcode.COMPARES)
            if has_repeats(command) and element_count(command):
                return command, ub

    def overrunning(self) -> Case:
        """A repeat form with blocks past the end of the buffer. It faults if one is active."""
        (command, ub), end = self.repeats(), self.config.ub_bytes
        tensors, start = tensors_of(command), end - BLOCK_BYTES * self.rng.length(16)
        if tensors.pop("dst").stop <= start and self.rng.chance(0.5):
            return changed(command, **{random.choice([*tensors]): start}), ub
        far = min(0xFFFF, random.choice([end // BLOCK_BYTES, 0x8000, 0xFFFF]))
        return changed(command, **{random.choice(["block_stride", "repeat_stride"]): far}), ub

    def of_values(self, opcode: Opcode, dtype: DType, count: int = 16, **fields: Any) -> Case:
        """On tensors in which special and nearly equal values are common."""
        ub, room = self.noise(), -(-count // 4) * BLOCK_BYTES
        src0, src1, dst = random.sample(range(0, ub.size - room, room), 3)
        for address in src0, src1:
            values = self.rng.values(count, dtype.numpy).view(np.uint8)
            ub[address : address + values.size] = values
        if opcode is Opcode.IOTA:
            src0, src1 = random.getrandbits(64), random.getrandbits(64)
        return example(opcode, (count,), dtype=dtype, src0=src0, src1=src1, dst=dst, **fields), ub

    async def run(self, cases: Sequence[Case], *, calm: float = 0.4) -> None:
        """Each command has its own contents of the buffer. By the chance ``calm``, none pauses."""
        for commands, contents, owned in self._batches(cases):
            self.ub.contents, self.ub.owned = contents, owned
            self.model.state.ub.bytes[:] = contents
            self.jobs.send(*map(vector_job_of, commands))
            for command in commands:
                self.calm = random.random() < calm
                try:
                    await self._check(command)
                except AssertionError as error:
                    error.add_note(f"while running {command}")
                    raise
            assert self.ub.is_idle()

    def _batches(self, cases: Sequence[Case]) -> Iterator[tuple[list[Command], np.ndarray, Any]]:
        """Runs of commands that share no bytes, with the buffer and `owned_bytes` of them all."""
        pending = [(*case, owned_bytes(case[0], self.config)) for case in reversed(cases)]
        while pending:
            command, contents, owned = pending.pop()
            commands, contents = [command], contents.copy()
            while pending and not (_used(pending[-1][2]) & _used(owned)).any():
                command, its_contents, its_own = pending.pop()
                commands.append(command)
                np.copyto(contents, its_contents, where=_used(its_own))
                owned = {port: owned[port] | its_own[port] for port in owned}
            yield commands, contents, owned

    async def _check(self, command: Command) -> None:
        fault = self.model.step(command)
        self.ub.discarding = fault is not None
        failing = [0]

        def is_done() -> bool:
            failing.append(self["control.failing"])
            return self["control.done"]

        await self.until(is_done)
        assert self.ub.last_write < self.cycle
        assert self["control.fault"] == (fault.cause if fault else Fault.NONE)
        assert failing == sorted(failing) and failing[-1] == bool(fault)
        wrong = np.flatnonzero(self.ub.contents != self.model.state.ub.bytes)
        assert not wrong.tolist(), "wrong bytes"
        self.faults += bool(fault)
        head, body = command.head, command.body
        if fault and isinstance(body, VectorBody) and head.form is not Form.MASK_REGISTER:
            # A faulting command has loaded the mask register, like one with no repeats.
            idle = VectorBody(mask_low=body.mask_low, mask_high=body.mask_high)
            self.model.step(Command(head, idle))


def _used(owned: dict[str, np.ndarray]) -> np.ndarray:
    return np.any([*owned.values()], axis=0)


@cocotb.test()
async def random_commands(dut: Any) -> None:
    """The first reads the mask register as reset leaves it. A wider unit gets fewer."""
    bench = await VectorBench(dut).start()
    rounds = max(4, 9 - bench.config.width // 8)
    opcodes = [opcode for opcode in opcodes_of(bench.config) if opcode.unit is Unit.VECTOR]
    first = example(Opcode.COMPARES, dtype=DType.INT16, form=Form.MASK_REGISTER, block_stride=1)
    cases = [bench.draw(opcode) for opcode in [*opcodes, Opcode.SELECT] * rounds]
    cases += [make() for make in (bench.repeats, bench.overrunning) * (rounds // 2)]
    random.shuffle(cases)
    # Only commands of one op overlap in a datapath.
    half = len(cases) // 2
    cases[half:] = sorted(cases[half:], key=lambda case: case[0].head.opcode)
    await bench.run([(first, bench.noise()), *cases])
    while not bench.faults:
        await bench.run([bench.overrunning()])


@cocotb.test()
async def every_type_and_mode(dut: Any) -> None:
    bench = await VectorBench(dut).start()
    cases = [bench.of_values(Opcode.COMPARES, t, mode=mode) for t in DType for mode in CmpMode]
    await bench.run(random.sample(cases, len(cases)), calm=1)


@cocotb.test()
async def every_operation_and_pair_of_types(dut: Any) -> None:
    bench = await VectorBench(dut).start()

    def case(opcode: Opcode, dtype: DType, **fields: Any) -> Case:
        return bench.of_values(opcode, dtype, bench.rng.length(bench.config.width + 4), **fields)

    groups = [[case(Opcode.IOTA, dtype) for dtype in INTEGERS]]
    if bench.config.arithmetic:
        pairs = product(CAST_TYPES, repeat=2)
        groups += [
            [case(Opcode.ELEMENTWISE, t, operation=op) for op in Operation for t in op.types],
            [case(Opcode.CAST, source, aux_dtype=target) for source, target in pairs],
        ]
    for cases in groups:
        await bench.run(random.sample(cases, len(cases)), calm=0.8)


@cocotb.test()
async def short_commands_follow_each_other_closely(dut: Any) -> None:
    """A command of eight words takes no longer than the dispatcher needs for it."""
    bench = await VectorBench(dut).start()
    length, ub = 8 * bench.config.width, bench.noise()

    async def cycles(opcode: Opcode, commands: int) -> int:
        first, cases = bench.cycle, []
        for at in range(0, 3 * length * commands, 3 * length):
            places = {"src0": at, "aux": at + length, "dst": at + 2 * length}
            command = example(opcode, (length // 4,), src1_kind=Kind.IMMEDIATE, **places)
            cases.append((command, ub))
        await bench.run(cases, calm=1)
        return bench.cycle - first

    for opcode in Opcode.COMPARES, Opcode.SELECT_BITS, Opcode.ELEMENTWISE:
        is_folded = opcode.op.arithmetic and bench.config.arithmetic_width < bench.config.width
        if opcode in opcodes_of(bench.config) and not is_folded:
            each = (await cycles(opcode, 6) - await cycles(opcode, 2)) / 4
            assert (each <= 11) == pipelines_commands(bench.config), (opcode, each)


@cocotb.test()
async def a_word_each_cycle(dut: Any) -> None:
    bench = await VectorBench(dut).start()
    width, quarter, ub = bench.config.width, bench.config.ub_bytes // 4, bench.noise()
    words = min(24, quarter // 2 // width)
    places = {"src0": 0, "src1_kind": Kind.IMMEDIATE, "aux": 2 * quarter, "dst": 3 * quarter}

    async def overhead(command: Command, steps: int = words) -> int:
        """Cycles from the job being taken until it is done, beyond one for each step."""
        taken = bench.cycle + 2
        await bench.run([(changed(command, **places), ub)], calm=1)
        return bench.cycle - taken - steps

    assert await overhead(example(Opcode.COMPARES, (words * width // 4,))) == 14
    assert await overhead(example(Opcode.SELECT_BITS, (words * width // 4,))) == 13
    repeats = example(
        Opcode.COMPARES, (3, 0), form=Form.MASK_REGISTER, block_stride=1, repeat_stride=1
    )
    assert await overhead(repeats, 3 * REPEAT_BYTES // width) == 14
    for mask in (dtype for dtype in DType if dtype.is_mask):
        pitch = width // 4 + BLOCK_BYTES // mask.itemsize
        rows = example(Opcode.SELECT, (words // 4, width // 4), pitch=pitch, aux_dtype=mask)
        assert await overhead(rows, words // 4) == 13

    # Its set-up takes a cycle for each bit of an element's place in a word.
    iota = example(Opcode.IOTA, (words * width // 4,))
    assert await overhead(iota) == 3 + (width // 4).bit_length()
    if bench.config.arithmetic:
        # A narrower datapath takes each word in parts.
        steps = words * max(1, width // bench.config.arithmetic_width)
        folding = 2 * (steps > words)
        sums = example(Opcode.ELEMENTWISE, (words * width // 4,))
        assert await overhead(sums, steps) == 14 + folding
        for source, target in permutations((DType.INT8, DType.FLOAT32)):
            cast = example(Opcode.CAST, (words * width // 4,), dtype=source, aux_dtype=target)
            assert await overhead(cast, steps) == 15 + folding

    packed = example(Opcode.COMPRESS, (words * min(width, BLOCK_BYTES) // 4,), pitch=quarter)
    for bits in 0x00, 0x5A, 0xFF:
        ub[2 * quarter :] = bits
        assert await overhead(packed) <= 24
