"""Compile gather.c against the generated header, and let it drive the RTL under Icarus.

The cocotb test calls the driver in a thread, and each of its register accesses becomes an
AXI4-Lite transaction. CC chooses the compiler.
"""

import ctypes
import os
import shlex
import subprocess
import sys
import tempfile
from ctypes import c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.task import bridge, resume

from veclane.sim.errors import SimulationError
from veclane.tb.bench import Bench
from veclane.tb.bench.runner import run_scenarios

TABLE, INDEX, RESULT = 0x80_0000_1000, 0x2000, 0x3000
MOST_POLLS = 1000
#: The fault code of a command that breaks a rule.
MALFORMED = 1

Read = ctypes.CFUNCTYPE(c_uint32, c_void_p, c_uint32)
Write = ctypes.CFUNCTYPE(None, c_void_p, c_uint32, c_uint32)


class Bus(ctypes.Structure):
    _fields_ = (("read", Read), ("write", Write), ("device", c_void_p), ("most_polls", c_uint32))


@cocotb.test()
async def the_c_driver_gathers(dut: Any) -> None:
    table = np.arange(1000, 1300, dtype=np.uint32)
    index = np.random.default_rng(0).integers(-20, 320, 200, dtype=np.int32)
    other = 7
    lane = (await Bench.start(dut, seed=None)).lane
    lane.gm.contents.write(TABLE, table.view(np.uint8))
    lane.gm.contents.write(INDEX, index.view(np.uint8))

    folder = Path(str(cocotb.plusargs["folder"]))
    gather = ctypes.CDLL(str(folder / "gather.so")).gather
    gather.argtypes = (c_void_p, c_uint64, c_uint64, c_uint32, c_uint64, c_uint32, c_uint32)
    read = Read(lambda _, offset: resume(lane.read)(offset))
    write = Write(lambda _, offset, value: resume(lane.write)(offset, value))
    bus = ctypes.byref(Bus(read, write, None, MOST_POLLS))

    @bridge
    def call_driver(address: int, count: int) -> int:
        return gather(bus, RESULT, address, table.size, INDEX, count, other)

    assert await call_driver(TABLE, 1 << 20) < 0, "the driver took more than fits in UB"
    assert await call_driver(TABLE + 1, 2) == MALFORMED, "an unaligned table gave no fault"
    before = await lane.read("COUNT_CYCLES")
    status = await call_driver(TABLE, index.size)
    assert status == 0, f"the driver returned {status}"
    in_bounds = (index >= 0) & (index < table.size)
    expected = np.where(in_bounds, table.take(index, mode="clip"), other)
    gathered = lane.gm.contents.read(RESULT, index.nbytes).view(np.uint32)
    np.testing.assert_array_equal(gathered, expected)
    cycles = await lane.read("COUNT_CYCLES") - before
    report = f"The C driver gathered {index.size} elements in {cycles} cycles; equal to NumPy"
    (folder / "report.txt").write_text(report)


def simulate(folder: Path) -> None:
    generate = [sys.executable, "-m", "veclane.cli", "generate", "--preset", "tiny", "-o", folder]
    subprocess.run(generate, check=True, stdout=subprocess.DEVNULL)
    compiler = shlex.split(os.environ.get("CC") or "cc")
    options = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC"]
    files = ["-I", folder, Path(__file__).with_name("gather.c"), "-o", folder / "gather.so"]
    try:
        subprocess.run([*compiler, *options, *files], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: could not compile gather.c (set CC to a C compiler): {error}")
    run_scenarios(
        folder / "veclane.v",
        names=["the_c_driver_gathers"],
        modules=[__file__],
        plusargs=[f"+folder={folder}"],
    )
    print((folder / "report.txt").read_text())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        try:
            simulate(Path(folder))
        except SimulationError as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
