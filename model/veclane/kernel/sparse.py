"""GM that is mostly empty, for benchmarks and random stimulus."""

import numpy as np

from veclane.isa.sparse import PAGE_BYTES

from .kernel import Kernel, recording_of
from .tensor import GmTensor


def sparse_table(
    kernel: Kernel, shape: tuple[int, ...], at: np.ndarray, values: np.ndarray
) -> GmTensor:
    """Zeros, but for ``values`` at the flat positions ``at``. `Kernel.gm` would read the zeros."""
    with recording_of(kernel).call("gm") as recording:
        table = recording.new_gm(shape, values.dtype)
        per_page = PAGE_BYTES // values.itemsize
        numbers, rows = np.unique(at // per_page, return_inverse=True)
        pages = np.zeros((len(numbers), per_page), values.dtype)
        pages[rows, at % per_page] = values
        for number, page in zip(numbers.tolist(), pages, strict=True):
            recording.gm.write(table.address + number * PAGE_BYTES, page.view(np.uint8))
        return table


def skip_gm(kernel: Kernel, size: int) -> int:
    """Leave ``size`` bytes of GM unallocated. Returns where the allocated part now ends."""
    progress = recording_of(kernel).progress
    progress.gm_end += size
    return progress.gm_end
