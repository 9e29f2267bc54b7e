"""Short kernels for sweeps. They have the same bursts on a bus of any width."""

from collections.abc import Callable, Sequence

import numpy as np

from veclane.isa.config import Config
from veclane.isa.sparse import PAGE_BYTES
from veclane.kernel import Kernel

_DTYPE = np.dtype(np.uint32)


def bus_kernel(config: Config, ops: Sequence[str], *, size: int = 3, seed: int = 0) -> Kernel:
    """A command for each of ``ops``, each on a table of its own. Most name a `Kernel` method.

    A contiguous op moves two rows, each of ``size`` beats that it fills only in part at both
    ends. The first row crosses a page. The others move elements of ``size`` + 1 lines. The
    ``seed`` changes the data alone.
    """
    k, rng = Kernel(strict=False, ub_bytes=config.ub_bytes), np.random.default_rng(seed)
    beat, page = config.bus_bytes // _DTYPE.itemsize, PAGE_BYTES // _DTYPE.itemsize
    length, reduce = size * beat - 2, "add" if config.arithmetic else None

    def noise(*shape: int) -> np.ndarray:
        return rng.integers(1, 1 << 32, shape, _DTYPE)

    def record(op: str) -> None:
        table = k.gm(noise(3, page + size * beat))
        first = (-table.address // _DTYPE.itemsize - 2 * beat) % page + 1
        rows, flat = table[:, first : first + length], table[0]
        lines = np.array([*range(0, 3 * size + 1, 3), 0], np.int32)
        elements, slices = k.ub(lines * beat + np.arange(len(lines), dtype=np.int32) % 2), [0, 2]
        index = k.ub(np.array(slices, np.int32))
        calls: dict[str, Callable[[], object]] = {
            "load": lambda: k.load(rows[:2]),
            "direct load": lambda: k.load(flat[first - 1 : first + length]),
            "scatter-add": lambda: k.scatter_ub_to_out(
                flat, k.ub(noise(len(lines))), elements, flat.size, 0, reduce=reduce
            ),
            "store": lambda: k.store(rows[:2], k.ub(noise(2, length))),
            "index_select": lambda: k.index_select(rows, index, 0, 3),
            "index_put": lambda: k.index_put(rows, index, k.ub(noise(2, length)), 0, 3),
            "gather_out_to_ub": lambda: k.gather_out_to_ub(flat, elements, flat.size, 0),
            "scatter_ub_to_out": lambda: k.scatter_ub_to_out(
                flat, k.ub(noise(len(lines))), elements, flat.size, 0
            ),
        }
        calls[op]()

    for op in ops:
        record(op)
    return k
