"""The vector unit, against the golden model.

Whatever the unit must not depend on is X: unused fields of a job, payloads that are not valid,
and bytes that belong to no operand.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cocotb
import numpy as np

from veclane.hdl.vector.unit import VectorUnit
from veclane.isa.command import CmpMode, Command, Form, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.program import Image
from veclane.isa.sparse import SparseMemory
from veclane.isa.types import BLOCK_BYTES, REPEAT_BYTES, DType
from veclane.model import Machine
from veclane.tb.units.commands.jobs import operands_of, vector_job_of
from veclane.tb.units.commands.vector import MASK_TYPES, SIDES, VectorCommands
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
        if isinstance(body, VectorBody) and (head.opcode, name) == (Opcode.SELECT, "aux"):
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

    async def run(self, makers: Sequence[Callable[[], Command]], *, calm: float = 0.4) -> None:
        """Offer commands back to back, each with the buffer as its maker left it.

        By the chance ``calm``, nothing pauses during a command.
        """
        cases = [(make(), self.commands.ub.copy()) for make in makers]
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
    makers = bench.commands.kinds() * max(5, 18 - bench.config.width // 5)
    random.shuffle(makers)
    await bench.run([partial(bench.commands.repeats, Form.MASK_REGISTER), *makers])
    while not bench.faults:
        await bench.run([bench.commands.repeats])


@cocotb.test()
async def every_type_and_mode(dut: Any) -> None:
    bench = await VectorBench(dut).start()
    compares = bench.commands.compares
    await bench.run([partial(compares, dtype, mode) for dtype in DType for mode in CmpMode], calm=1)


@cocotb.test()
async def a_word_each_cycle(dut: Any) -> None:
    bench = await VectorBench(dut).start()
    commands, width, ub_bytes = bench.commands, bench.config.width, bench.config.ub_bytes
    words = min(24, ub_bytes // 8 // width)

    async def overhead(
        opcode: Opcode, dtype: DType, body: VectorBody, steps: int = words, **fields: Any
    ) -> int:
        """Cycles from the job being taken until it is done, beyond one for each step."""
        head = commands.head(opcode, dtype, 0, SIDES[0], aux=ub_bytes // 2, **fields)
        taken = bench.cycle + 2
        await bench.run([lambda: Command(head, body)], calm=1)
        return bench.cycle - taken - steps

    flat = VectorBody(count=words * width // 4)
    assert await overhead(Opcode.COMPARES, DType.FLOAT32, flat) == 14
    assert await overhead(Opcode.SELECT_BITS, DType.FLOAT32, flat) == 13
    repeats, steps = VectorBody(rows=3, block_stride=1, repeat_stride=1), 3 * REPEAT_BYTES // width
    assert (
        await overhead(Opcode.COMPARES, DType.INT16, repeats, steps, form=Form.MASK_REGISTER) == 14
    )
    for mask in MASK_TYPES:
        count = width // 4
        rows = VectorBody(count=count, rows=words // 4, pitch=count + BLOCK_BYTES // mask.itemsize)
        assert await overhead(Opcode.SELECT, DType.INT32, rows, words // 4, aux_dtype=mask) == 13

    packed = VectorBody(count=words * min(width, BLOCK_BYTES) // 4, pitch=ub_bytes - BLOCK_BYTES)
    for bits in 0x00, 0x5A, 0xFF:
        commands.ub[ub_bytes // 2 :] = bits
        assert await overhead(Opcode.COMPRESS, DType.INT32, packed) <= 24
