"""Programs that move one run of bytes, which just fits its allocation or just does not.

A load of such a run takes a path of its own. The addresses are random above the bit that a run
carries into, so that each bit of each sum and each comparison decides some outcome.
"""

from collections.abc import Iterator
from itertools import cycle, product
from random import Random
from typing import Any

import numpy as np

from veclane.isa.command import Axis, Command
from veclane.isa.config import Config
from veclane.isa.ops import Opcode
from veclane.isa.program import Program
from veclane.isa.types import BLOCK_BYTES, DType

from ...rules.cases import TABLE, program_of, tile, whole_tile, with_aux

_COPIES = (Opcode.STORE, Opcode.LOAD)
_INDEXED = ((Opcode.INDEX_PUT, Opcode.INDEX_SELECT), (Opcode.SCATTER, Opcode.GATHER))
_BYTES: dict[str, Any] = {"dtype": DType.UINT8, "aux_dtype": DType.UINT8}
#: Each byte can take a cycle, so this bounds the time on a lane with a large buffer.
_LONGEST_RUN = 1 << 15


def run_programs(config: Config) -> Iterator[tuple[str, Program]]:
    """Each program, after its purpose."""
    random, word = Random(0), config.bus_bytes

    def program(*commands: Command) -> Program:
        """Every index is 0."""
        return with_aux(program_of(config, *commands), np.zeros(2 * word, np.uint8))

    carries = range(word.bit_length(), config.address_bits)
    for bit, indexed in zip(carries, cycle(_INDEXED), strict=False):
        high = random.getrandbits(config.address_bits) >> bit + 1 << bit + 1
        start = high + (1 << bit) - word
        run = range(start, start + word + random.randint(1, word - 1))
        ops = *_COPIES, *indexed
        yield "a run that just fits", program(*(_moving(op, run, run) for op in ops))
        for op, short in product(ops, (run[1:], run[:-1])):
            yield "a run that just does not fit", program(_moving(op, run, short))
        near, room = TABLE[: len(run)], range(TABLE.start, TABLE.start + (1 << bit) + 1)
        yield "each bit of the room after a run", program(*(_moving(op, near, room) for op in ops))

    longest = min(config.ub_bytes // 2, _LONGEST_RUN)
    for bit in range(longest.bit_length()):
        length = min((1 << bit) + random.randrange(BLOCK_BYTES), longest)
        reach = {"allocation_end": TABLE.start + length, "src0": 0, "dst": longest}
        commands = (whole_tile(op, (length,), **_BYTES, **reach) for op in _COPIES)
        yield "each bit of a run's length", program_of(config, *commands)


def _moving(op: Opcode, run: range, allocation: range) -> Command:
    """An indexed op takes the run as its one row."""
    row = Axis(size=len(run), stride=1, end=len(run))
    axes = (Axis(size=1, stride=1, end=1), row) if op.is_indexed else (row,)
    place = {"allocation_start": allocation.start, "allocation_end": allocation.stop}
    return tile(op, axes, pointer=run.start, **place, **_BYTES)
