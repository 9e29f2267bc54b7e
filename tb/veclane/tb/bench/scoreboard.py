"""Setting both memories, reading them back, and holding them to the golden model."""

import random
from dataclasses import replace
from typing import Any, Self

import numpy as np

from veclane.isa.config import ram_bytes, ram_count
from veclane.isa.ops import Opcode
from veclane.isa.program import FaultRecord, Image, Program
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.kernel import Kernel, lower
from veclane.model import execute
from veclane.sim.bench.backdoor import BufferBackdoor
from veclane.sim.check import find_difference, with_guards
from veclane.sim.result import Outcome
from veclane.sim.session import whole_buffer

from ..rules.cases import example
from ..stimulus import random_kernel
from .lane import Lane
from .ram import Gm, Ram

_RESET_MASK = example(Opcode.SET_MASK, mask_low=2**64 - 1, mask_high=2**64 - 1)


class Scoreboard:
    """Checks all of GM and of UB. With no back door, it checks the UB that a program uses."""

    def __init__(self, lane: Lane) -> None:
        self._lane, config = lane, lane.config
        self._garbage = random.Random(0).randbytes(config.ub_bytes)
        self._extent = 0
        self._backdoor = None
        if lane.settings.backdoor:
            layout = {"rams": ram_count(config), "row_bytes": ram_bytes(config)}
            self._backdoor = BufferBackdoor(lane.dut, **layout)

    @classmethod
    async def start(cls, dut: Any, gm: type[Gm] = Ram) -> tuple[Lane, Self]:
        """A lane that has just come out of reset, and its scoreboard."""
        lane = await Lane.start(dut, gm)
        return lane, cls(lane)

    async def check(self, work: Kernel | Program, *, pushed: bool = False) -> FaultRecord | None:
        """Run from the work's own memories. They must end up, and it must fault, as the model."""
        program = await self.fill(work)
        fault = await self._lane.run(program.commands, pushed=pushed)
        await self.compare(work, fault)
        return fault

    async def check_random(self, seed: int, *, commands: int = 5, pushed: bool = False) -> None:
        """The lane runs a random kernel correctly, whatever its mask register held."""
        kernel = random_kernel(seed, ub_bytes=self._lane.config.ub_bytes, commands=commands)
        assert await self._lane.run([_RESET_MASK]) is None, "SET_MASK faulted"
        assert await self.check(kernel, pushed=pushed) is None

    async def fill(self, work: Kernel | Program) -> Program:
        """Set both memories of an idle lane. Returns the program, with the UB that was set."""
        program = self._program(work)
        ub = program.image.ub + self._garbage[len(program.image.ub) :]
        if self._backdoor:
            self._backdoor.fill(ub)
        else:
            # All of it the first time, so that no unknown bits are left in it.
            carrier, size = SparseMemory(), len(program.image.ub if self._extent else ub)
            carrier.write(0, np.frombuffer(ub[:size], np.uint8))
            await self._move(Opcode.LOAD, size, carrier)
        self._extent = len(program.image.ub) or 1
        self._set_gm(program.image.gm)
        return program

    async def image(self) -> Image:
        """Both memories of an idle lane."""
        gm = self._gm()
        if self._backdoor:
            return Image(self._backdoor.read(), gm)
        await self._move(Opcode.STORE, self._extent, SparseMemory())
        ub = self._gm().read(0, self._extent).tobytes()
        self._set_gm(gm)
        return Image(ub + self._garbage[len(ub) :], gm)

    async def compare(
        self, work: Kernel | Program, fault: FaultRecord | None, injected: FaultRecord | None = None
    ) -> None:
        """Hold what a run left to the model. An ``injected`` fault is one that it cannot know."""
        program = self._program(work)
        sound = replace(program, commands=program.commands[: injected and injected.command])
        image, modelled = execute(sound, self._lane.config)
        expected = Outcome(image, modelled or injected, spare_ub=self._garbage[len(image.ub) :])
        assert not fault or 0 <= fault.command < len(program.commands), f"{fault} is impossible"
        difference = find_difference(program, expected, Outcome(await self.image(), fault))
        assert difference is None, difference

    def _program(self, work: Kernel | Program) -> Program:
        return with_guards(lower(work), self._garbage) if isinstance(work, Kernel) else work

    async def _move(self, op: Opcode, size: int, gm: SparseMemory) -> None:
        self._set_gm(gm)
        fault = await self._lane.run([whole_buffer(op, size)])
        assert fault is None, f"the bench's own {op.name} gave {fault}"

    def _gm(self) -> SparseMemory:
        pages = self._lane.gm.store.segs.items()
        return SparseMemory({address // PAGE_BYTES: page.copy() for address, page in pages})

    def _set_gm(self, gm: SparseMemory) -> None:
        self._lane.gm.store.clear()
        for number, page in gm.pages.items():
            self._lane.gm.store.write(number * PAGE_BYTES, page)
