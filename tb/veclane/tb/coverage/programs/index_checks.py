"""Programs of one indexed command, with chosen index values in chosen places."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, product
from typing import Any

import numpy as np

from veclane.isa.command import Command, Dialect
from veclane.isa.config import Config
from veclane.isa.footprint import accesses
from veclane.isa.ops import Opcode, Slot
from veclane.isa.program import Program
from veclane.isa.types import BLOCK_BYTES, DType

from ...rules.cases import AUX, INDEXED, TABLE, program_of, whole_tile, with_aux

_BOUNDARY = 9
#: The index of the first 32-bit element after the table.
_TABLE_END = len(TABLE) // 4
_LONGEST_INDEX_BITS = 10


def index_check_programs(config: Config) -> Iterator[tuple[str, Program]]:
    """Each program, after its purpose."""

    def program(command: Command, values: dict[int, int]) -> Program:
        """The other indices are 0."""
        operand = accesses(command)[Slot.AUX]
        index = np.zeros(operand.shape, np.int64).ravel()
        index[list(values)] = list(values.values())
        return with_aux(program_of(config, command), index.astype(operand.dtype.numpy))

    # More than two groups of lanes, if there is room. With ``dim`` 0, a slice is a row.
    length = min(2 * config.lanes + 1, 32)
    positions = cycle(range(length))
    for op, dim in product(INDEXED, (0, 1)):
        shape = (length, 2) if dim == 0 else (2, length)

        for dtype, dialect in product((t for t in DType if t.is_integer), Dialect):
            command = _checked(op, shape, dim, aux_dtype=dtype, dialect=dialect)
            for value in _BOUNDARY, -_BOUNDARY - 1, -1 << 8 * dtype.itemsize - 1:
                yield "each kind of bad index", program(command, {next(positions): value})

        command = _checked(op, shape, dim)
        for position in range(length):
            yield "a bad index in each lane", program(command, {position: -1, length - 1: -1})

        cut = tuple(replace(axis, end=axis.size - 1) for axis in command.axes)
        yield "a bad index that is not active", program(replace(command, axes=cut), {-1: -1})
        wrapping = _checked(op, shape, dim, dialect=Dialect.DEVICE)
        yield "checked indices in bounds", program(wrapping, {0: -_BOUNDARY, 1: _BOUNDARY - 1})

        command = _checked(op, shape, dim, boundary=_TABLE_END + 1)
        for first, second in (0, 1), (1, 2), (0, length - 1):
            yield "GM_RANGE, then a bad index", program(command, {first: _TABLE_END, second: -1})
            yield "a bad index, then GM_RANGE", program(command, {first: -1, second: _TABLE_END})

    # Without the check. Each value comes twice, so that of two lanes both meet it.
    limits = [0, _BOUNDARY - 1, _BOUNDARY, _BOUNDARY + 1, -1, -_BOUNDARY, -_BOUNDARY - 1, 1 << 32]
    values = dict(enumerate(np.repeat(limits, 2).tolist()))
    for op, dim, dialect in product(INDEXED, (0, 1), Dialect):
        shape = (len(values), 2) if dim == 0 else (2, len(values))
        command = _checked(op, shape, dim, aux_dtype=DType.INT64, dialect=dialect, check_index=0)
        yield "indices beside each limit", program(command, values)

    tile = AUX + (1 << _LONGEST_INDEX_BITS) + BLOCK_BYTES
    fields = {"dtype": DType.UINT8, "aux_dtype": DType.INT8, "dst": tile, "src0": tile}
    for op, bit in product(INDEXED, range(_LONGEST_INDEX_BITS + 1)):
        command = _checked(op, ((1 << bit) + 1,), 0, **fields)
        yield "each bit of a bad index's position", program(command, {1 << bit: -1})


def _checked(op: Opcode, shape: tuple[int, ...], dim: int, **fields: Any) -> Command:
    return whole_tile(op, shape, **{"dim": dim, "check_index": 1, "boundary": _BOUNDARY, **fields})
