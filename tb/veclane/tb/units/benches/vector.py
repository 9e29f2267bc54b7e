"""The vector unit, against the golden model.

It checks each op, type and mode, and a rate of a word each cycle. Whatever the unit must not depend
on is X: unused fields of a job, payloads that are not valid, and bytes that belong to no operand.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cocotb
import numpy as np

from veclane.hdl.vector.unit import VectorUnit
from veclane.isa.command import CmpMode, Command, Form, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Role, Slot
from veclane.isa.ops import Source as Kind
from veclane.isa.program import Image
from veclane.isa.sparse import SparseMemory
from veclane.isa.types import BLOCK_BYTES, REPEAT_BYTES, DType
from veclane.model import Machine
from veclane.tb.rules.cases import example
from veclane.tb.units.commands.jobs import operands_of, vector_job_of
from veclane.tb.units.commands.vector import VECTOR_OPS, Case, VectorCommands
from veclane.tb.units.kit import Bench, Source
from veclane.tb.units.kit.buffer import Buffer


def design(config: Config) -> VectorUnit:
    return VectorUnit(config)


def owned_bytes(command: Command, config: Config) -> dict[str, np.ndarray]:
    """For each port, which bytes of the buffer belong to its operand."""
    head, body = command.head, command.body
    owned = {name: np.zeros(config.ub_bytes, bool) for name in ("src0", "src1", "aux", "dst")}
    for name, span in operands_of(command).items():
        port = owned["dst" if name == "count" else name][span.start : span.stop]
        if isinstance(body, VectorBody) and (head.opcode.role(Slot.AUX), name) == (
            Role.MASK,
            "aux",
        ):
            port = port.reshape(body.rows, -1)[:, : body.count * head.aux_dtype.itemsize]
        port[:] = True
    return owned


class VectorBench(Bench):
    """Runs commands, and checks every write and every fault against the golden model."""

    def __init__(self, dut: Any) -> None:
        super().__init__(dut, design)
        self.commands = VectorCommands(self.config)
        self.model = Machine(Image(b"", SparseMemory()), self.config)
        self.jobs = Source(self, "control.job")
        self.ub = Buffer(self, reads=["src0", "src1", "aux"], writes=["dst"])
        self.faults = 0

    async def run(self, cases: Sequence[Case], *, calm: float = 0.4) -> None:
        """Offer commands back to back, each with its own contents of the buffer.

        By the chance ``calm``, nothing pauses during a command.
        """
        self.jobs.send(*(vector_job_of(command) for command, _ in cases))
        for command, contents in cases:
            self.calm = random.random() < calm
            try:
                await self._check(command, contents)
            except AssertionError as error:
                error.add_note(f"while running {command}")
                raise

    async def _check(self, command: Command, contents: np.ndarray) -> None:
        self.ub.contents, self.ub.owned = contents, owned_bytes(command, self.config)
        self.model.state.ub.bytes[:] = contents
        fault = self.model.step(command)
        self.ub.discarding = fault is not None
        failing = [0]

        def is_done() -> bool:
            failing.append(self["control.failing"])
            return self["control.done"]

        await self.until(is_done)
        assert self.ub.is_idle() and self.ub.last_write < self.cycle
        assert self["control.fault"] == (fault.cause if fault else Fault.NONE)
        assert failing == sorted(failing) and failing[-1] == bool(fault)
        assert not np.flatnonzero(contents != self.model.state.ub.bytes).tolist(), "wrong bytes"
        self.faults += bool(fault)
        head, body = command.head, command.body
        if fault and isinstance(body, VectorBody) and head.form is not Form.MASK_REGISTER:
            # A faulting command has loaded the mask register, like one with no repeats.
            idle = VectorBody(mask_low=body.mask_low, mask_high=body.mask_high)
            self.model.step(Command(head, idle))


@cocotb.test()
async def random_commands(dut: Any) -> None:
    """The first reads the mask register as reset leaves it. A wider unit gets fewer."""
    bench = await VectorBench(dut).start()
    commands, rounds = bench.commands, max(4, 9 - bench.config.width // 8)
    first = example(Opcode.COMPARES, dtype=DType.INT16, form=Form.MASK_REGISTER, block_stride=1)
    cases = [commands.draw(opcode) for opcode in [*VECTOR_OPS, Opcode.SELECT] * rounds]
    cases += [make() for make in (commands.repeats, commands.overrunning) * (rounds // 2)]
    random.shuffle(cases)
    await bench.run([Case(first, commands.noise()), *cases])
    while not bench.faults:
        await bench.run([commands.overrunning()])


@cocotb.test()
async def every_type_and_mode(dut: Any) -> None:
    bench = await VectorBench(dut).start()
    await bench.run([bench.commands.compares(t, mode) for t in DType for mode in CmpMode], calm=1)


@cocotb.test()
async def a_word_each_cycle(dut: Any) -> None:
    bench = await VectorBench(dut).start()
    width, quarter, ub = bench.config.width, bench.config.ub_bytes // 4, bench.commands.noise()
    words = min(24, quarter // 2 // width)
    places = {"src0": 0, "src1_kind": Kind.IMMEDIATE, "aux": 2 * quarter, "dst": 3 * quarter}

    async def overhead(command: Command, steps: int = words) -> int:
        """Cycles from the job being taken until it is done, beyond one for each step."""
        taken = bench.cycle + 2
        await bench.run([Case(replace(command, head=replace(command.head, **places)), ub)], calm=1)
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

    packed = example(Opcode.COMPRESS, (words * min(width, BLOCK_BYTES) // 4,), pitch=quarter)
    for bits in 0x00, 0x5A, 0xFF:
        ub[2 * quarter :] = bits
        assert await overhead(packed) <= 24
