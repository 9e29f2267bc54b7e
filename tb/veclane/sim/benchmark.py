"""Measure a simulator: ``python -m veclane.sim.benchmark BACKEND ELEMENTS [PRESET]``.

The kernel gathers random float32 elements of a large table, a tile at a time, zeroes the
negative ones and stores the tile. Times are CPU seconds, so a busy machine matters little.
"""

import argparse
import os
import resource
import sys

import numpy as np

from veclane.isa.config import PRESETS, Config
from veclane.kernel import Kernel

from .dram import DEVICES
from .memory import Memory
from .runner import run

_TABLE_ELEMENTS = 1 << 20
_TILE_ELEMENTS = 512


def build(elements: int, config: Config) -> Kernel:
    rng = np.random.default_rng(0)
    k = Kernel(ub_bytes=config.ub_bytes)
    shape = (-(-elements // _TILE_ELEMENTS), _TILE_ELEMENTS)
    table = k.gm(rng.standard_normal(_TABLE_ELEMENTS, np.float32))
    indices = k.gm(rng.integers(_TABLE_ELEMENTS, size=shape, dtype=np.int32))
    out = k.gm(np.zeros(shape, np.float32))
    index = tile = bits = None
    for row in range(shape[0]):
        index = k.load(indices[row], dst=index)
        tile = k.gather_out_to_ub(table, index, _TABLE_ELEMENTS, 0, dst=tile)
        bits = k.compares(tile, 0.0, "GE", dst=bits)
        k.store(out[row], k.select_bits(tile, 0.0, bits, dst=tile))
    return k


def timed(kernel: Kernel, backend: str, config: Config, memory: Memory) -> tuple[int, float, float]:
    """Cycles, then the CPU seconds of the simulator's process and of this one."""
    before = os.times()
    cycles = run(kernel, backend=backend, config=config, memory=memory).cycles or 0
    user, system, child_user, child_system, _ = np.subtract(os.times(), before)
    return cycles, child_user + child_system, user + system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["icarus", "verilator"])
    parser.add_argument("elements", type=int)
    parser.add_argument("preset", choices=PRESETS, nargs="?", default="default")
    parser.add_argument("--dram", choices=DEVICES)
    options = parser.parse_args()
    config = PRESETS[options.preset]
    setup = options.backend, config, Memory(dram=options.dram)

    _, build_time, _ = timed(Kernel(), *setup)
    _, start_time, _ = timed(Kernel(), *setup)
    cycles, simulator, host = timed(build(options.elements, config), *setup)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"first empty run  {build_time:.1f} s, with any build")
    print(f"empty run        {start_time:.2f} s")
    print(f"simulator        {simulator:.1f} s for {cycles:,} cycles")
    print(f"speed            {cycles / (simulator - start_time):,.0f} cycles a second")
    print(f"host and check   {host:.1f} s, in at most {peak / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
