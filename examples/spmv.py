"""Multiply a sparse matrix by a vector: the lane gathers x[col], and the host does the rest."""

import argparse
from pathlib import Path

import numpy as np

from veclane.kernel import Kernel
from veclane.sim import Config, run
from veclane.workloads.matrix import read_matrix

#: UB holds an int32 index and a float32 result for each element of a tile.
TILE = Config().ub_bytes // 8


def gather(x: np.ndarray, columns: np.ndarray, backend: str) -> tuple[np.ndarray, int]:
    """``x[columns]``, and the cycles that it took, one tile of indices at a time."""
    picked, cycles = np.empty(len(columns), x.dtype), 0
    for start in range(0, len(columns), TILE):
        kernel = Kernel()
        index = kernel.ub(columns[start : start + TILE].astype(np.int32))
        tile = kernel.gather_out_to_ub(kernel.gm(x), index, index_boundary=len(x), dim=0)
        result = run(kernel, backend=backend)
        picked[start : start + TILE] = result[tile]
        cycles += result.cycles or 0
    return picked, cycles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrix", metavar="FILE.mtx", type=Path, help="a Matrix Market file")
    parser.add_argument("--backend", choices=["icarus", "verilator"], default="icarus")
    arguments = parser.parse_args()
    try:
        matrix = read_matrix(arguments.matrix).tocsr()
    except (OSError, ValueError, MemoryError) as error:
        parser.error(str(error))
    height, width = matrix.shape  # pyright: ignore[reportGeneralTypeIssues]
    if not matrix.nnz:
        parser.error(f"{arguments.matrix}: the matrix has no entries")
    if width > 2**31:
        parser.error(f"{arguments.matrix}: {width:,} columns are too many for int32 indices")

    x = np.random.default_rng(0).standard_normal(width, np.float32)
    picked, cycles = gather(x, matrix.indices, arguments.backend)

    products = matrix.data * picked.astype(np.float64)
    y = np.zeros(height, products.dtype)
    np.add.at(y, np.repeat(np.arange(height), np.diff(matrix.indptr)), products)

    rounding = 1e-9 * np.abs(products[np.isfinite(products)]).max(initial=0)
    np.testing.assert_allclose(y, matrix @ x.astype(np.float64), atol=rounding)
    print(f"{height:,} x {width:,} with {matrix.nnz:,} entries: the product matches SciPy")
    print(f"{cycles:,} cycles: {matrix.nnz / cycles:.2f} elements a cycle")


if __name__ == "__main__":
    main()
