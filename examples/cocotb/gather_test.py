"""Plain cocotb tests of the lane, under cocotb's own runner. ``iverilog`` must be on PATH.

veclane generate --preset tiny -o out
python examples/cocotb/gather_test.py out/veclane.v
"""

import sys
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from veclane import ops
from veclane.kernel import Kernel
from veclane.tb.bench import Bench
from veclane.tb.bench.slaves import Reordering


def lookup(ub_bytes: int) -> tuple[Kernel, Any, np.ndarray]:
    """A kernel that gathers rows, its output, and what NumPy makes of the same."""
    rng = np.random.default_rng(0)
    table, ids = rng.standard_normal((100, 4), np.float32), rng.integers(100, size=20)
    k = Kernel(ub_bytes=ub_bytes)
    return k, ops.take(k, k.gm(table), k.gm(ids), axis=0), table[ids]


@cocotb.test()
async def gathers_rows(dut: Any) -> None:
    bench = await Bench.start(dut)
    kernel, rows, expected = lookup(bench.config.ub_bytes)
    result = await bench.run(kernel)  # Fails unless the lane agrees with the golden model.
    np.testing.assert_array_equal(result[rows], expected)
    cocotb.log.info("gathered %d rows in %d cycles", len(expected), result.cycles)


@cocotb.test()
async def gathers_rows_from_a_memory_that_reorders(dut: Any) -> None:
    bench = await Bench.start(dut, Reordering, seed=1)
    await bench.run(lookup(bench.config.ub_bytes)[0])


if __name__ == "__main__":
    verilog = Path(sys.argv[1]).resolve()
    runner = get_runner("icarus")
    runner.build(sources=[verilog], hdl_toplevel=verilog.stem, always=True)
    tests, failed = get_results(runner.test(Path(__file__).stem, hdl_toplevel=verilog.stem))
    sys.exit(bool(failed or not tests))
