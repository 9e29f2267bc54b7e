"""Commands for the vector unit, each with the whole buffer that it starts from."""

import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from veclane.isa.command import CmpMode, Command
from veclane.isa.config import Config
from veclane.isa.footprint import element_count, has_repeats
from veclane.isa.ops import Opcode, Slot, Unit
from veclane.isa.types import BLOCK_BYTES, DType
from veclane.tb.rules.cases import SRC0, SRC1, example
from veclane.tb.stimulus import Rng

from .draw import moved, random_command, tensors_of

VECTOR_OPS = [opcode for opcode in Opcode if opcode.unit is Unit.VECTOR]


class Case(NamedTuple):
    command: Command
    ub: np.ndarray


class VectorCommands:
    def __init__(self, config: Config) -> None:
        self._config, self._rng = config, Rng(random.getrandbits(64))

    def noise(self) -> np.ndarray:
        return self._rng.noise(self._config.ub_bytes)

    def draw(self, opcode: Opcode) -> Case:
        """Its operands lie anywhere in the buffer, and may be some 20 words long."""
        config, ub = self._config, self.noise()
        room = min(config.ub_bytes, 16 * max(512, 20 * config.width))
        command, image = random_command(self._rng, [opcode], config, ub_bytes=room)
        base = self._rng.randrange(0, config.ub_bytes - image.size, BLOCK_BYTES)
        ub[base : base + image.size] = image
        return Case(
            moved(command, {s: base + at.start for s, at in tensors_of(command).items()}), ub
        )

    def repeats(self) -> Case:
        """A repeat form that has elements."""
        while True:
            case = self.draw(Opcode.COMPARES)
            if has_repeats(case.command) and element_count(case.command):
                return case

    def overrunning(self) -> Case:
        """A repeat form with blocks past the end of the buffer. It faults if one is active."""
        rng, end = self._rng, self._config.ub_bytes
        command, ub = self.repeats()
        tensors, start = tensors_of(command), end - BLOCK_BYTES * rng.length(16)
        if tensors.pop(Slot.DST).stop <= start and rng.chance(0.5):
            return Case(moved(command, {rng.choice([*tensors]): start}), ub)
        far = min(0xFFFF, rng.choice([end // BLOCK_BYTES, 0x8000, 0xFFFF]))
        stride = {rng.choice(["block_stride", "repeat_stride"]): far}
        return Case(replace(command, body=replace(command.body, **stride)), ub)

    def compares(self, dtype: DType, mode: CmpMode) -> Case:
        """Of two tensors in which special and nearly equal values are common."""
        count, ub = 16, self.noise()
        for address in SRC0, SRC1:
            values = self._rng.values(count, dtype.numpy).view(np.uint8)
            ub[address : address + values.size] = values
        return Case(example(Opcode.COMPARES, (count,), dtype=dtype, mode=mode), ub)
