"""Running many small cases in few kernels, and the indexed ops under one signature."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from veclane.kernel import Kernel
from veclane.kernel.kernel import recording_of
from veclane.model import execute
from veclane.sim import Config, Memory, run
from veclane.sim.result import Outcome
from veclane.sim.simulator import Simulator

READERS = ["gather_out_to_ub", "index_select"]
WRITERS = ["scatter_ub_to_out", "index_put"]
#: An unsigned type of each size, for tests in which only the size matters.
SIZES = [np.dtype(f"u{size}") for size in (1, 2, 4, 8)]

_MOST_CASE_BYTES = 10 * 1024


@dataclass(frozen=True)
class Lane:
    config: Config
    backend: str

    def kernel(self, *, strict=False, dialect="documented"):
        return Kernel(strict=strict, dialect=dialect, ub_bytes=self.config.ub_bytes)

    def run(self, kernel, **memory):
        """`run` checks all of both memories against the model, too."""
        return run(kernel, backend=self.backend, config=self.config, memory=Memory(**memory))

    def run_program(self, program, **memory):
        if self.backend == "model":
            return Outcome(*execute(program, self.config))
        return Simulator(self.backend, self.config, Memory(**memory)).run(program)

    def check(self, case, *axes, strict=False, dialect="documented"):
        """Run ``case(kernel, *arguments)`` for each combination of arguments from ``axes``.

        It yields tensors, each with the values that it must end up holding, bit for bit.
        """
        pending = list(product(*axes))[::-1]
        while pending:
            kernel, checks = self.kernel(strict=strict, dialect=dialect), []
            while pending and recording_of(kernel).ub_free >= _MOST_CASE_BYTES:
                arguments = pending.pop()
                checks += [(arguments, *pair) for pair in case(kernel, *arguments)]
            assert checks
            result = self.run(kernel, latency=12)
            for arguments, tensor, values in checks:
                actual, expected = result[tensor], np.asarray(values, tensor.dtype)
                assert (actual.shape, actual.tobytes()) == (expected.shape, expected.tobytes()), (
                    f"{arguments}: {actual} is not {expected}"
                )


def packed(flags):
    return np.packbits(np.asarray(flags, bool), bitorder="little")


def rows(values, dtype, width):
    """Each value repeated along a row, or the plain values if ``width`` is None."""
    values = np.asarray(values).astype(dtype)
    return values if width is None else np.repeat(values[:, np.newaxis], width, axis=1)


def take(k, op, table, index, boundary, **options):
    """``table[index]``, by either reader."""
    index = _index(k, index, table, op == "gather_out_to_ub")
    return getattr(k, op)(table, index, index_boundary=boundary, dim=0, **options)


def put(k, op, table, index, values, boundary, **options):
    """``table[index] = values``, by either writer."""
    index = _index(k, index, table, op == "scatter_ub_to_out")
    getattr(k, op)(
        table, index=index, value=k.ub(values), index_boundary=boundary, dim=0, **options
    )


def _index(k, index, table, each_element):
    index = index if isinstance(index, np.ndarray) else np.array(index, np.int32)
    width = table.shape[1] if each_element and len(table.shape) == 2 else None
    return k.ub(rows(index, index.dtype, width))
