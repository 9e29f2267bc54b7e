"""Compile gather.c against the generated header, and let it drive the RTL under Icarus.

Each register access of the driver becomes an AXI4-Lite transaction. CC chooses the compiler.
"""

import ctypes
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_uint32, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from veclane.isa.registers import REGISTERS
from veclane.isa.sparse import SparseMemory
from veclane.package.files import files
from veclane.sim import Config, icarus, protocol
from veclane.sim.design import Design, hierarchy, verilog_file
from veclane.sim.errors import SimulationError
from veclane.toolchain import cache, process

CONFIG = Config.preset("tiny")
TABLE, INDEX, RESULT = 0x80_0000_1000, 0x2000, 0x3000
LATENCY = 20
PATIENCE = 1000

Read = ctypes.CFUNCTYPE(c_uint32, c_void_p, c_uint32)
Write = ctypes.CFUNCTYPE(None, c_void_p, c_uint32, c_uint32)


class Bus(ctypes.Structure):
    _fields_ = (("read", Read), ("write", Write), ("device", c_void_p), ("most_polls", c_uint32))


def compile_driver(folder: Path) -> Callable[..., int]:
    header = files(CONFIG, hierarchy(CONFIG))["veclane.h"]
    (folder / "veclane.h").write_text(header)
    compiler = shlex.split(os.environ.get("CC") or "cc")
    options = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC"]
    source, library = Path(__file__).with_name("gather.c"), folder / "gather.so"
    command = [*compiler, *options, "-I", folder, source, "-o", library]
    process.call(command, failure="could not compile gather.c (set CC to a C compiler)")
    gather = ctypes.CDLL(str(library)).gather
    gather.argtypes = (c_void_p, c_uint64, c_uint64, c_uint32, c_uint64, c_uint32, c_uint32)
    return gather


@contextmanager
def simulated(folder: Path, gm: SparseMemory) -> Iterator[Bus]:
    """The registers of a lane whose memory is ``gm``, which is up to date after the block."""
    launch = icarus.launch(Design(verilog_file(CONFIG)).monitored(CONFIG), None)
    with protocol.connect(launch, folder) as ask:

        def read(device: int, offset: int) -> int:
            return ask("read", offset)[0]

        def write(device: int, offset: int, value: int) -> None:
            ask("write", offset, value)
            for _ in range(PATIENCE):
                if not protocol.Activity(*ask("advance", 4, 4)).open_register_writes:
                    break

        ask("start", LATENCY, 0, 0)
        protocol.write_pages(folder / protocol.GM_FILE, gm)
        ask("load", 0, 0, 0)
        yield Bus(Read(read), Write(write), None, PATIENCE)
        ask("save")
        gm.pages = protocol.read_pages(folder / protocol.GM_FILE).pages


def main() -> None:
    table = np.arange(1000, 1300, dtype=np.uint32)
    index = np.random.default_rng(0).integers(-20, 320, 200, dtype=np.int32)
    other = 7
    gm = SparseMemory()
    gm.write(TABLE, table.view(np.uint8))
    gm.write(INDEX, index.view(np.uint8))

    with cache.scratch() as folder:
        gather = compile_driver(folder)
        with simulated(folder, gm) as bus:
            status = gather(ctypes.byref(bus), RESULT, TABLE, table.size, INDEX, index.size, other)
            cycles = bus.read(None, REGISTERS["COUNT_CYCLES"].offset)

    assert status == 0, f"the driver returned {status}"
    in_bounds = (index >= 0) & (index < table.size)
    expected = np.where(in_bounds, table.take(index, mode="clip"), other)
    np.testing.assert_array_equal(gm.read(RESULT, index.nbytes).view(np.uint32), expected)
    print(f"The C driver gathered {index.size} elements in {cycles} cycles; equal to NumPy")


if __name__ == "__main__":
    try:
        main()
    except SimulationError as error:
        sys.exit(f"error: {error}")
