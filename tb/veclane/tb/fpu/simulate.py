"""Streaming arrays of operands through one block, under Icarus or Verilator."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import ArrayLike, NDArray

from veclane.hdl.generate import convert
from veclane.hdl.lib.logic import delayed
from veclane.hdl.symbols import TOP
from veclane.isa.record import WORD_BITS
from veclane.sim.backends.compile import compiled
from veclane.sim.backends.verilator.compiler import library_options
from veclane.sim.design import Design
from veclane.toolchain import process, tools
from veclane.toolchain.disk import scratch

Words = NDArray[np.uint64]
Block = Callable[[], Any]

_HERE = Path(__file__).parent
#: The inputs that are no operands, each with a byte of the control word.
_CONTROLS = ("enable", "dtype", "size", "source", "target", "subtract", "maximum")
_BLOCK_FILE, _CYCLES_FILE = "block.v", "cycles.bin"
_DRIVERS = {"icarus": "driver.v", "verilator": "driver.cpp"}
_VERILATE = (
    *("--cc", "--exe", "--build", "--top-module", TOP, "--Mdir", ".", "-Wno-fatal", "-Wno-lint"),
    *("-O3", "-MAKEFLAGS", "OPT_FAST=-O2", "-MAKEFLAGS", "OPT_GLOBAL=-O0"),
)


class Registered(wiring.Component):
    """A block behind input registers, so that its logic is evaluated once in each cycle."""

    a: Any
    b: Any
    control: Any
    o: Any

    def __init__(self, block: Block) -> None:
        self._block = block
        word = In(WORD_BITS)
        super().__init__({"a": word, "b": word, "control": word, "o": Out(WORD_BITS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.block = block = self._block()
        a, b, control = (delayed(m, f"held_{n}", getattr(self, n)) for n in ("a", "b", "control"))
        inputs = {name: control.word_select(n, 8) for n, name in enumerate(_CONTROLS)}
        for name, value in {"a": a, "b": b, "i": a, **inputs}.items():
            if name in block.signature.members:
                m.d.comb += Value.cast(getattr(block, name)).eq(value)
        m.d.comb += self.o.eq(block.o)
        return m


def simulate(block: Block, a: Words, b: Words, *, backend: str, **controls: ArrayLike) -> Words:
    """The result for each pair of words. A control is one value, or one for each cycle.

    A block with one operand takes ``a``. The cycles in which ``enable`` is 0 give no result.
    """
    latency, count = getattr(block, "LATENCY", 0), len(a)
    control = np.zeros((), np.uint64)
    for name, value in {"enable": 1, **controls}.items():
        control = control | np.asarray(value).astype(np.uint64) << 8 * _CONTROLS.index(name)
    cycles = np.ones((count + latency, 3), np.uint64)
    cycles[:count, 0], cycles[:count, 1], cycles[:count, 2] = a, b, control
    with scratch() as folder:
        outputs = (_icarus if backend == "icarus" else _verilator)(block, cycles, folder)
    return (outputs[cycles[:, 2] & 1 == 1] if "enable" in controls else outputs)[latency:]


def program(block: Block, backend: str) -> Path:
    """The block with its driver, compiled."""
    tool, driver = tools.find(backend), _HERE / _DRIVERS[backend]
    sources = {_BLOCK_FILE: _verilog(block), driver.name: driver.read_bytes()}
    options = ("-g2012",) if backend == "icarus" else (*_VERILATE, *library_options(tool))
    command = [tool.path, *options, "-o", "driver", *sources]
    return compiled(tool, Design(Path(_BLOCK_FILE)), sources, [command], "driver")


@cache
def _verilog(block: Block) -> bytes:
    return convert(Registered(block)).text.encode()


def _icarus(block: Block, cycles: Words, folder: Path) -> Words:
    cycles.astype(">u8").tofile(folder / _CYCLES_FILE)
    command = [tools.find("icarus").path.with_name("vvp"), "-n", program(block, "icarus")]
    words = process.call(command, failure="the simulation failed", cwd=folder).split()
    # The pipeline starts unknown. Any later X is an error.
    filled = np.flatnonzero(cycles[:, 2] & 1)[getattr(block, "LATENCY", 0)]
    return np.array([0] * filled + [int(word, 16) for word in words[filled:]], np.uint64)


def _verilator(block: Block, cycles: Words, folder: Path) -> Words:
    cycles.tofile(folder / _CYCLES_FILE)
    process.call([program(block, "verilator")], failure="the simulation failed", cwd=folder)
    return np.fromfile(folder / "outputs.bin", np.uint64)
