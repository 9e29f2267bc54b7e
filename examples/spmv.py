"""Multiply a sparse matrix by a vector in float32. The lane gathers, multiplies and adds."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from veclane import ops
from veclane.kernel import Kernel
from veclane.sim import run
from veclane.workloads.matrix import read_matrix


def multiply(matrix: Any, x: np.ndarray, backend: str) -> tuple[np.ndarray, int]:
    """``matrix @ x`` for a SciPy COO array, summed in the order of its entries; and the cycles."""
    kernel = Kernel()
    y = kernel.gm(np.zeros(matrix.shape[0], np.float32))
    rows, columns = (kernel.gm(each.astype(np.uint32)) for each in matrix.coords)
    ops.aggregate(kernel, y, rows, kernel.gm(x), columns, weights=kernel.gm(matrix.data))
    result = run(kernel, backend=backend)
    return result[y], result.cycles or 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    file_help = "a Matrix Market file (default: a small random matrix)"
    parser.add_argument("matrix", metavar="FILE.mtx", type=Path, nargs="?", help=file_help)
    parser.add_argument("--order", choices=["csr", "csc"], default="csr", help="of the entries")
    parser.add_argument("--backend", choices=["icarus", "verilator"], default="icarus")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    try:
        matrix: Any = scipy.sparse.coo_array(rng.random((40, 30)) * (rng.random((40, 30)) < 0.1))
        matrix = read_matrix(arguments.matrix) if arguments.matrix else matrix
    except (OSError, ValueError, MemoryError) as error:
        parser.error(str(error))
    height, width = matrix.shape
    if max(height, width) > 2**31:
        parser.error(f"{arguments.matrix}: {height:,} x {width:,} is too large for this example")

    x, cycles = rng.standard_normal(width, np.float32), 0
    matrix = matrix.asformat(arguments.order).tocoo()
    parts = [matrix.real, matrix.imag] if np.iscomplexobj(matrix) else [matrix]
    for part in parts:
        part = scipy.sparse.coo_array((part.data.astype(np.float32), part.coords), part.shape)
        y, spent = multiply(part, x, arguments.backend)
        cycles += spent

        products, expected = part.data * x[part.col], np.zeros(height, np.float32)
        np.add.at(expected, part.row, products)
        np.testing.assert_array_equal(y, expected)
        rounding = 1e-5 * np.abs(products[np.isfinite(products)]).max(initial=0)
        np.testing.assert_allclose(y, part @ x, rtol=1e-5, atol=rounding)

    rate = len(parts) * matrix.nnz / cycles
    print(f"{height:,} x {width:,} with {matrix.nnz:,} entries: the product matches SciPy")
    print(f"{rate:.2f} elements a cycle, in {cycles:,} cycles; equal to NumPy")


if __name__ == "__main__":
    main()
