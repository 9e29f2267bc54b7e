"""Programs that write elements all over the address space, and read them back.

Their allocation is all of GM, so that any stride is legal, and every bit of a product counts.
"""

from collections.abc import Iterator
from itertools import cycle, product
from math import prod
from random import Random
from typing import Any

import numpy as np

from veclane.isa.command import Axis
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import Program
from veclane.isa.types import BLOCK_BYTES, MAX_BOUNDARY, MAX_RANK, DType

from ...rules.cases import AUX, program_of, scalar, tile, with_aux

_PAIRS = (
    (Opcode.SCATTER, Opcode.GATHER),
    (Opcode.INDEX_PUT, Opcode.INDEX_SELECT),
    (Opcode.STORE, Opcode.LOAD),
)
#: What an index out of bounds reads, unlike GM that was never written.
_OTHER = 0xA5
_INDEX_BITS = 32
#: Such an index and its tile just fit in the least buffer of the directed programs.
_LONGEST_INDEX_BITS = 10


def address_space_programs(config: Config) -> Iterator[tuple[str, Program]]:
    """Each program, after its purpose."""
    random = Random(0)

    def any_axis(size: int) -> Axis:
        start, stride = (random.getrandbits(config.address_bits) for _ in range(2))
        return Axis(size=size, stride=stride, start=start // 2, end=start // 2 + size)

    for ops, dim in product(_PAIRS, range(MAX_RANK)):
        axes = tuple(any_axis(4 if axis == (dim + 1) % MAX_RANK else 2) for axis in range(MAX_RANK))
        indices = [random.getrandbits(_INDEX_BITS) for _ in range(prod(a.size for a in axes))]
        yield "strides of any size", _write_and_read(config, ops, axes, indices, dim=dim)

    for ops, bit in product(_PAIRS[:2], range(_INDEX_BITS)):
        edge, axes = 1 << bit, (Axis(size=8, stride=1, end=8),)
        indices = [0, edge - 1, edge, edge, edge + 1, 0, edge - 1, edge + 1]
        for boundary in edge, edge + 1:
            program = _write_and_read(config, ops, axes, indices, boundary=boundary)
            yield "each bit of an index and its boundary", program

    # A last stride of 1 makes bursts, and one that differs from it in any bit must not.
    for ops, bit in zip(cycle(_PAIRS[1:]), range(config.address_bits), strict=False):
        axes = (Axis(size=1, stride=1, end=1), Axis(size=3, stride=1 ^ 1 << bit, end=3))
        yield "each bit of a stride", _write_and_read(config, ops, axes, [0])

    # The index starts again at each row, from a word whose number differs in one bit.
    at = AUX + (4 << _LONGEST_INDEX_BITS) + BLOCK_BYTES
    for length in ((1 << bit) + 1 for bit in range(1, _LONGEST_INDEX_BITS + 1)):
        axes = (Axis(size=2, stride=1, end=2), Axis(size=length, stride=2, end=length))
        indices = [random.getrandbits(16) for _ in range(length)]
        program = _write_and_read(config, _PAIRS[1], axes, indices, dim=1, src0=at, dst=at)
        yield "each bit of an index's length", program


def _write_and_read(
    config: Config,
    ops: tuple[Opcode, Opcode],
    axes: tuple[Axis, ...],
    indices: list[int],
    **fields: Any,
) -> Program:
    fields = {"dtype": DType.UINT8, "aux_dtype": DType.UINT32, "boundary": MAX_BOUNDARY, **fields}
    fields |= {"allocation_start": 0, "allocation_end": (1 << config.address_bits) - 1}
    fields |= scalar("src1", Source.IMMEDIATE, _OTHER)
    commands = (tile(op, axes, **fields) for op in ops)
    return with_aux(program_of(config, *commands), np.array(indices, "<u4"))
