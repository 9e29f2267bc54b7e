"""Check the arithmetic blocks under Verilator, against NumPy, ml_dtypes and Berkeley SoftFloat.

Every value of up to 16 bits is cast to every type. All operations and casts also get directed and
random operands. `veclane.tb.proofs.floats` covers every pair of 16-bit floats.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from veclane.isa.arithmetic import CAST_TYPES, Operation
from veclane.isa.types import DType
from veclane.model.arithmetic import operate
from veclane.model.state import raw
from veclane.toolchain import process
from veclane.toolchain.reporting import reported, run_main

from . import checks
from .operands import pairs
from .simulate import program

#: The cases in one run of a simulator.
_BATCH = 1 << 20
_HALVES = 1 << 16
_ROUNDING = Operation.ADD, Operation.SUB, Operation.MUL

#: A title, a check of `_BATCH` cases that takes a number, and the numbers to run it with.
Task = tuple[str, Callable[[int], None], range]


@reported()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument(
        "--share",
        type=int,
        default=1,
        metavar="N",
        help="run only one batch in N, for a quick look",
    )
    options = parser.parse_args(arguments)
    if options.share < 1:
        parser.error("--share must be at least 1")
    for block in checks.BLOCKS:
        program(block, "verilator")
    with ThreadPoolExecutor(process.cores()) as pool:
        for title, check, numbers in _tasks():
            done = len([*pool.map(check, numbers[:: options.share])])
            print(f"{title}: {done * _BATCH:,} cases agree")


def _tasks() -> Iterator[Task]:
    for operation in checks.OPERATIONS:
        for dtype in operation.types:
            batches = 128 if dtype is DType.FLOAT32 and operation in _ROUNDING else 4
            title = f"{operation.name.lower()} {dtype.name.lower()}"
            yield title, partial(_random, operation, dtype, operate), range(batches)
            if operation in _ROUNDING and dtype in (DType.FLOAT16, DType.FLOAT32):
                check = partial(_random, operation, dtype, checks.softfloat)
                yield f"{title}, against SoftFloat", check, range(4)
    for source in CAST_TYPES:
        batches = 1 if source.itemsize <= 2 else 8
        yield f"cast {source.name.lower()} to each type", partial(_casts, source), range(batches)


def _random(operation: Operation, dtype: DType, reference: checks.Reference, seed: int) -> None:
    operands = pairs(np.random.default_rng(seed), dtype, _BATCH)
    checks.check_operation(operation, dtype, *operands, reference)


def _casts(source: DType, seed: int) -> None:
    """A short type has every value, in each place of the word."""
    every = (np.arange(_BATCH) + np.arange(_BATCH) // _HALVES).astype(raw(source))
    bits = every if source.itemsize <= 2 else pairs(np.random.default_rng(seed), source, _BATCH)[0]
    for target in CAST_TYPES:
        checks.check_cast(source, target, bits)


if __name__ == "__main__":
    run_main(main)
