"""Programs that stream the operands of `veclane.tb.fpu` through the lane's arithmetic.

Those aim at ties, cancellation, subnormals and long carries. A random kernel meets too few of
them to try each bit of each datapath, and each place in a word has a datapath of its own.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from veclane.isa.arithmetic import CAST_TYPES, Operation, Reduce
from veclane.isa.config import Config
from veclane.isa.program import Program
from veclane.isa.record import WORD_BITS
from veclane.isa.types import BLOCK_BYTES, DType
from veclane.kernel import Kernel
from veclane.model.state import raw

from ...fpu.operands import pairs
from .values import filling_ub

#: Of each operand: where floats are rounded, and elsewhere.
_MANY_BYTES, _FEW_BYTES = 48 * 1024, 4 * 1024


def rounding_programs(config: Config) -> Iterator[tuple[str, Program]]:
    """Each program, after its purpose."""
    if not config.arithmetic:
        return
    rng = np.random.default_rng(0)

    def tiles(dtype: DType, itemsize: int, *, rounds: bool) -> Iterator[tuple[np.ndarray, ...]]:
        """Pairs of operands. Two tiles of ``itemsize`` fit in the buffer, with an index."""
        count = (_MANY_BYTES if rounds else _FEW_BYTES) // itemsize
        a, b = np.hstack([_one_bit_apart(dtype), pairs(rng, dtype, count)]).view(dtype.numpy)
        step = (config.ub_bytes // 2 - BLOCK_BYTES) // itemsize
        return ((a[n : n + step], b[n : n + step]) for n in range(0, len(a), step))

    for operation in Operation:
        rounds = operation in (Operation.ADD, Operation.SUB, Operation.MUL)
        for dtype in operation.types:
            for a, b in tiles(dtype, dtype.itemsize, rounds=rounds and dtype.is_float):
                kernel = Kernel(strict=False)
                kernel.elementwise(operation.name, left := kernel.ub(a), kernel.ub(b), dst=left)
                yield f"hard operands of {operation.name}", filling_ub(config, kernel)

    for reduce in filter(None, Reduce):
        for dtype in reduce.types:
            for a, b in tiles(
                dtype, dtype.itemsize, rounds=reduce is Reduce.ADD and dtype.is_float
            ):
                kernel = Kernel(strict=False)
                table, row = kernel.gm(a[None]), kernel.ub(np.zeros(1, np.uint8))
                kernel.index_put(table, row, kernel.ub(b[None]), 0, 1, reduce=reduce.name)
                yield f"hard operands of reduce={reduce.name}", filling_ub(config, kernel)

    for source, target in product(CAST_TYPES, repeat=2):
        if source != target and (
            source.is_float or target.is_float or DType.BOOL in (source, target)
        ):
            rounds = target.is_float and (source.is_float or source.itemsize >= 4)
            for a, _ in tiles(source, max(source.itemsize, target.itemsize), rounds=rounds):
                kernel = Kernel(strict=False)
                kernel.cast(kernel.ub(a), target.numpy)
                yield f"hard casts of {source.name}", filling_ub(config, kernel)


def _one_bit_apart(dtype: DType) -> np.ndarray:
    """Two rows of operands, as bits, with each pair in every place of a word and in both orders.

    A few values have each bit flipped in turn: zero and all ones, or for floats zero, one, the
    float below two and infinity. They then meet themselves, with either sign, and one.
    """
    width = 8 * dtype.itemsize
    one, values = 1, [0, (1 << width) - 1]
    if dtype.is_float:
        one, two, infinity = np.array([1, 2, np.inf], dtype.numpy).view(raw(dtype)).tolist()
        values = [0, one, two - 1, infinity]
    near = [
        (value ^ 1 << bit, other)
        for value in values
        for other in (value, value ^ 1 << width - 1, one)
        for bit in range(width)
    ]
    rows = np.array(near, raw(dtype)).T.repeat(WORD_BITS // width, axis=1)
    return np.hstack([rows, rows[::-1]])
