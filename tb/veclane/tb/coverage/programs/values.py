"""Programs whose data matters: special values, each bit of each type, and uniform bits."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from veclane.isa.arithmetic import CAST_TYPES, Operation, Reduce
from veclane.isa.command import CmpMode
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import Program
from veclane.isa.types import BLOCK_BYTES, DType
from veclane.kernel import Kernel, lower

from ...rules.cases import AUX, DST, SIZED_TYPES, SRC0, example, program_of, scalar, with_aux
from ...stimulus import special_values


def value_programs(config: Config) -> Iterator[tuple[str, Program]]:
    """Each program, after its purpose."""
    for dtype, mode in product(DType, CmpMode):
        yield f"special values of {dtype.name}", _special_pairs(config, dtype, mode)
    for dtype in DType:
        yield f"each bit of {dtype.name}", _single_bits(config, dtype)
    for sides, bit in product((("src0", "src1"), ("src1", "src0")), range(9)):
        yield "each bit of a bool scalar", _bool_scalar(config, *sides, 1 << bit)
    for dtype, bits, dst in product(SIZED_TYPES, (0x00, 0xFF), (DST, SRC0)):
        program = program_of(config, example(Opcode.COMPRESS, (40,), dtype=dtype, dst=dst))
        yield "a compress of none or all", with_aux(program, np.full(5, bits, np.uint8))
    if config.arithmetic:
        for operation in Operation:
            for dtype in operation.types:
                yield f"{operation.name} of special values", _operations(config, operation, dtype)
        for source, target in product(CAST_TYPES, repeat=2):
            yield f"casts of special values of {source.name}", _casts(config, source, target)
        for reduce in filter(None, Reduce):
            for dtype in reduce.types:
                yield f"reduce={reduce.name} of special values", _reductions(config, reduce, dtype)


def _operations(config: Config, operation: Operation, dtype: DType) -> Program:
    """Each special value with each other."""
    kernel, values = Kernel(strict=False), special_values(dtype.numpy)
    left, right = (kernel.ub(side.copy()) for side in np.meshgrid(values, values))
    kernel.elementwise(operation.name, left, right, dst=left)
    return filling_ub(config, kernel)


def _reductions(config: Config, reduce: Reduce, dtype: DType) -> Program:
    """Each special value into each other, by elements and by rows, and then a scalar."""
    kernel, values = Kernel(strict=False), special_values(dtype.numpy)
    old, new = (side.copy() for side in np.meshgrid(values, values))
    count, tile = len(values), kernel.ub(new)
    rows = np.arange(count, dtype=np.uint8)
    each = kernel.ub(np.repeat(rows, count).reshape(old.shape))
    kernel.index_put(kernel.gm(old), kernel.ub(rows), tile, 0, count, reduce=reduce.name)
    for value in tile, values[-1]:
        kernel.scatter_ub_to_out(kernel.gm(old), value, each, count, 0, reduce=reduce.name)
    return filling_ub(config, kernel)


def _casts(config: Config, source: DType, target: DType) -> Program:
    """Each special value in every place of a word, and then one element alone."""
    kernel = Kernel(strict=False)
    tensor = kernel.ub(np.repeat(special_values(source.numpy), 9))
    for part in tensor, tensor[:1]:
        kernel.cast(part, target.numpy)
    return filling_ub(config, kernel)


def _bool_scalar(config: Config, field: str, tensor: str, word: int) -> Program:
    """A `Kernel` would send only 0 or 1. Bit 8 is no part of the scalar."""
    values = _in_every_place(config, special_values(DType.BOOL.numpy))
    fields = {tensor: AUX, "dtype": DType.BOOL, **scalar(field, Source.IMMEDIATE, word)}
    commands = (
        example(Opcode.COMPARES, values.shape, mode=mode, dst=mode * BLOCK_BYTES, **fields)
        for mode in CmpMode
    )
    return with_aux(program_of(config, *commands), values)


def _special_pairs(config: Config, dtype: DType, mode: CmpMode) -> Program:
    """Each special value against each other, in every place of a step or a block."""
    kernel, values = Kernel(strict=False), special_values(dtype.numpy)
    tensor = kernel.ub(_in_every_place(config, values))
    kernel.compares(tensor, kernel.ub(_in_every_place(config, np.roll(values, 2))), mode)
    for n, value in enumerate(values):
        if dtype is DType.BOOL:  # Only a scalar in UB keeps its byte.
            value = tensor[n * tensor.size // len(values)]
        kernel.compares(tensor, value, mode)
        kernel.compares(value, tensor, mode)
    return filling_ub(config, kernel)


def _single_bits(config: Config, dtype: DType) -> Program:
    """Values that one bit keeps from being zero or, for floats, infinite."""
    raw = np.dtype(f"u{dtype.itemsize}")
    bits = np.array([1 << bit for bit in range(8 * dtype.itemsize)], raw)
    if dtype.is_float:
        bits = np.concatenate([bits, bits | np.array(np.inf, dtype.numpy).view(raw)])
    kernel, zero = Kernel(strict=False), dtype.numpy.type(0)
    tensor = kernel.ub(_in_every_place(config, bits.view(dtype.numpy)))
    for mode in CmpMode.EQ, CmpMode.LE, CmpMode.GE:
        kernel.compares(tensor, zero, mode)
        kernel.compares(zero, tensor, mode)
    return filling_ub(config, kernel)


def _in_every_place(config: Config, values: np.ndarray) -> np.ndarray:
    return np.repeat(values, min(config.width, BLOCK_BYTES) // values.itemsize)


def filling_ub(config: Config, kernel: Kernel) -> Program:
    """The kernel's program, with a value for every byte of UB."""
    program = lower(kernel)
    ub = program.image.ub.ljust(config.ub_bytes, b"\xa5")
    return replace(program, image=replace(program.image, ub=ub))
