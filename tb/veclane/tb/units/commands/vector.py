"""Random commands for the vector unit, with operands at the edges of each type."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from veclane.isa.command import CmpMode, Command, Form, Head, VectorBody
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Source
from veclane.isa.types import BLOCK_BYTES, MASK_BITS, DType

Sides = Sequence[Source]

MASK_TYPES = [DType.UINT8, DType.INT16, DType.INT32]
REPEAT_TYPES = [dtype for dtype in DType if dtype.itemsize in (2, 4)]
SIDES = [(Source.TENSOR, Source.IMMEDIATE), (Source.IMMEDIATE, Source.TENSOR), (Source.TENSOR,) * 2]


def edge_values(dtype: DType) -> np.ndarray:
    """The bits of values at which an order, a sign or a class of float changes."""
    bits = 8 * dtype.itemsize
    values = [0, 1, *(1 << n for n in range(7, bits - 1, 8)), (1 << bits - 1) - 1]
    if dtype.is_float:
        infinity = int(np.array(np.inf, dtype.numpy).view(f"u{dtype.itemsize}"))
        values += [infinity - 1, infinity, infinity]
        values += [infinity | 1 << n for n in range(0, bits - 1, 3)]
        values += [infinity & ~(1 << n) | 1 for n in range(bits - 12, bits - 1)]
    return np.array(values + [v | 1 << bits - 1 for v in values], f"<u{dtype.itemsize}")


class VectorCommands:
    """Makes one command at a time, and writes its operands into ``ub``.

    Each operand has a quarter of the buffer.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self.rng = np.random.default_rng(random.getrandbits(64))
        self.room = min(config.ub_bytes // 4 - 2 * BLOCK_BYTES, max(320, 20 * config.width))
        self.ub = np.frombuffer(self.rng.bytes(config.ub_bytes), np.uint8).copy()

    def length(self, most: int) -> int:
        """From 1 to ``most``, often short, and often a multiple of a step."""
        length = int(self.rng.integers(1, random.choice([min(most, 9), most, most]) + 1))
        return max(1, length - length % random.choice([1, 1, 8, self.config.width]))

    def place(self, quarter: int, values: np.ndarray) -> int:
        address = quarter * self.config.ub_bytes // 4 + BLOCK_BYTES * random.choice([0, 1])
        self.ub[address : address + values.nbytes] = values.view(np.uint8)
        return address

    def values(self, dtype: DType, count: int) -> np.ndarray:
        noise = np.frombuffer(self.rng.bytes(count * dtype.itemsize), f"<u{dtype.itemsize}")
        edges = self.rng.choice(edge_values(dtype), count)
        return np.where(self.rng.random(count) < 0.8, edges, noise)

    def flags(self, count: int) -> np.ndarray:
        return self.rng.random(count) < random.choice([0, 0.1, 0.5, 0.5, 0.9, 1])

    def head(
        self,
        opcode: Opcode,
        dtype: DType,
        count: int,
        kinds: Sides,
        *,
        in_place: bool = False,
        **fields: Any,
    ) -> Head:
        src0, src1 = (
            self.place(n, self.values(dtype, count))
            if kind is Source.TENSOR
            else int(self.values(dtype, 1)[0])
            for n, kind in enumerate(kinds)
        )
        dst = self.place(3, np.zeros(0, np.uint8))
        if in_place and Source.TENSOR in kinds:
            dst = (src0, src1)[kinds.index(Source.TENSOR)]
        operands = {"src0": src0, "src1": src1, "src0_kind": kinds[0], "src1_kind": kinds[1]}
        return Head(opcode=opcode, dtype=dtype, dst=dst, **operands, **fields)

    def compares(self, dtype: DType | None = None, mode: CmpMode | None = None) -> Command:
        dtype = random.choice(list(DType)) if dtype is None else dtype
        mode = random.choice(list(CmpMode)) if mode is None else mode
        count = self.length(self.room // dtype.itemsize)
        in_place = dtype.itemsize == 1 and random.choice([False, True])
        sides = random.choice(SIDES)
        head = self.head(Opcode.COMPARES, dtype, count, sides, mode=mode, in_place=in_place)
        return Command(head, VectorBody(count=count))

    def mask(self) -> dict[str, int]:
        bits = self.flags(MASK_BITS) & np.repeat(self.flags(MASK_BITS // 8), 8)
        low, high = np.packbits(bits, bitorder="little").view("<u8").tolist()
        return {"mask_low": low, "mask_high": high}

    def set_mask(self) -> Command:
        return Command(Head(opcode=Opcode.SET_MASK), VectorBody(**self.mask()))

    def repeats(self, form: Form | None = None) -> Command:
        """A repeat form that stays clear of ``dst``, but may run off the end of the buffer."""
        dtype = random.choice(REPEAT_TYPES)
        form = random.choice(list(Form)[1:]) if form is None else form
        fields = {"mode": random.choice(list(CmpMode)), "form": form}
        count = self.room // dtype.itemsize
        head = self.head(Opcode.COMPARES, dtype, count, random.choice(SIDES), **fields)
        blocks = self.config.ub_bytes // BLOCK_BYTES
        far = [min(stride, 0xFFFF) for stride in (blocks // 4, blocks, 0x8000, 0xFFFF)]
        moved = {
            name: getattr(head, name) + BLOCK_BYTES
            for name in ("src0", "src1")
            if getattr(head, f"{name}_kind") is Source.TENSOR
        }
        if random.choice([False, False, True]):
            moved[random.choice(list(moved))] = (blocks - self.length(16)) * BLOCK_BYTES
        rows = self.length(max(2, min(self.config.width // 8, 20)))
        moved = {name: max(at, rows * 16 + 31 & -32) for name, at in moved.items()}
        body = VectorBody(
            rows=rows,
            block_stride=random.choice([0, 1, 1, 1, 2, 3, random.choice(far)]),
            repeat_stride=random.choice([0, 1, 5, 8, 8, 9, random.choice(far)]),
            **self.mask(),
        )
        if form is Form.MASK_COUNT:
            body = replace(body, mask_low=random.choice([0, 1, 64, 128, *[self.length(128)] * 4]))
        return Command(replace(head, dst=0, **moved), body)

    def select(self) -> Command:
        dtype, mask_type = random.choice(list(DType)), random.choice(MASK_TYPES)
        most = self.room // max(dtype.itemsize, mask_type.itemsize)
        pitch = self.length(most // random.choice([1, 3, 8]))
        count, rows = random.choice([pitch, *[self.length(pitch)] * 3]), self.length(most // pitch)
        ones = 1 << self.rng.integers(8 * mask_type.itemsize, size=rows * pitch)
        mask = (ones * self.flags(rows * pitch)).astype(f"<u{mask_type.itemsize}")
        fields = {"aux": self.place(2, mask), "aux_dtype": mask_type}
        fields["in_place"] = random.choice([False, True])
        head = self.head(Opcode.SELECT, dtype, rows * count, random.choice(SIDES), **fields)
        return Command(head, VectorBody(count=count, rows=rows, pitch=pitch))

    def _with_bits(self, opcode: Opcode, sides: Sides, room: int) -> tuple[Head, int]:
        dtype = random.choice(list(DType))
        count = self.length(room // dtype.itemsize)
        aux = self.place(2, np.packbits(self.flags(count), bitorder="little"))
        in_place = random.choice([False, True])
        return self.head(opcode, dtype, count, sides, aux=aux, in_place=in_place), count

    def select_bits(self) -> Command:
        sides = random.choice([*SIDES, (Source.IMMEDIATE,) * 2])
        head, count = self._with_bits(Opcode.SELECT_BITS, sides, self.room)
        return Command(head, VectorBody(count=count))

    def compress(self) -> Command:
        head, count = self._with_bits(Opcode.COMPRESS, SIDES[0], min(self.room, 640))
        return Command(head, VectorBody(count=count, pitch=self.config.ub_bytes - BLOCK_BYTES))

    def empty(self) -> Command:
        command = random.choice([self.compares, self.repeats, self.select, self.compress])()
        return replace(command, body=replace(command.body, count=0, rows=0))

    def kinds(self) -> list[Callable[[], Command]]:
        """A maker for each kind of command, and two for the kinds with the most cases."""
        once = [self.compares, self.select_bits, self.compress, self.set_mask, self.empty]
        return [*once, *[self.select, self.repeats] * 2]
