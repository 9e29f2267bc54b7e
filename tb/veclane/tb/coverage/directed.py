"""Directed programs, for the bins that random kernels do not reach."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from veclane.isa.command import Axis, CmpMode, Command, Form
from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.ops import Opcode
from veclane.isa.program import BusError, Program
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import REGISTER_BITS
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import BLOCK_BYTES, MAX_RANK, DType
from veclane.kernel import Kernel, lower
from veclane.model.machine import Machine
from veclane.sim.check import find_difference
from veclane.sim.design import Design
from veclane.sim.errors import SimulationError
from veclane.sim.memory import Memory
from veclane.sim.result import Outcome
from veclane.sim.session import simulate

from ..regress.scoreboard import wrong_address
from ..rules import Packet, all_cases, program_around
from ..rules.cases import READERS, TABLE, WRITERS, example, program_of
from ..stimulus.dice import special_values
from .database import Coverage
from .distances import distant_programs
from .walks import walks

LEAST_UB_BYTES = 8192

_MALFORMED = example(Opcode.STORE, rank=0)
_PUSH_BYTES = REGISTER_BITS // 8


class Directed(NamedTuple):
    """Its program fills all of UB, so that all of UB is compared."""

    purpose: str
    program: Program
    pushed: bool = False


def run_directed(design: Design, *, backend: str, config: Config) -> Coverage:
    """Run every directed program in one session. Raises `SimulationError` if one goes wrong."""
    if config.ub_bytes < LEAST_UB_BYTES:
        raise ValueError(
            f"the directed programs need ub_bytes={LEAST_UB_BYTES}, not {config.ub_bytes}"
        )
    with simulate(design, backend=backend, config=config, memory=Memory()) as session:
        for name, program, pushed in programs(config):
            actual = session.run(program, pushed=pushed)
            if problem := _problem(program, config, actual):
                raise SimulationError(f"in the directed program for {name}, {problem}")
    return Coverage.of(session.logs, config, design.verilog)


def _problem(program: Program, config: Config, actual: Outcome) -> str | None:
    machine = Machine(program.image, config, program.bus_error.place)
    fault = next(filter(None, map(machine.step, program.commands)), None)
    difference = find_difference(program, Outcome(machine.image(), fault), actual)
    return difference or wrong_address(actual.fault, machine.offenders)


def programs(config: Config) -> Iterator[Directed]:
    for case in all_cases(config):
        yield Directed(f"the check on {case.rule}", program_around(case.command, config))
    for name, command in *_commands(config), *walks(config):
        yield Directed(name, program_around(command, config))
    for name, program in distant_programs(config):
        yield Directed(name, program)
    for program in _races(config):
        yield Directed("faults in two units", program)
    dropped = program_of(config, _MALFORMED, *[example(Opcode.STORE)] * 32)
    for pushed in False, True:
        yield Directed("commands after a fault", dropped, pushed)
    for missing in range(_PUSH_BYTES, RECORD_BYTES, _PUSH_BYTES):
        short = Packet.of(example(Opcode.SET_MASK).encode()[:-missing])
        yield Directed("pushes that end inside a record", program_around(short, config), True)
    for dtype, mode in product(DType, CmpMode):
        yield Directed(f"special values of {dtype.name}", _special_pairs(config, dtype, mode))
    for dtype in DType:
        yield Directed(f"each bit of {dtype.name}", _single_bits(config, dtype))


def _commands(config: Config) -> Iterator[tuple[str, Command]]:
    page = (Axis(size=PAGE_BYTES // 4, stride=1, end=PAGE_BYTES // 4),)
    for op in Opcode.LOAD, Opcode.STORE:
        yield "the longest burst", replace(example(op, dst=PAGE_BYTES), axes=page)
        yield "a copy of the highest rank", example(op, (2,) * MAX_RANK)
    for op in READERS + WRITERS:
        for pointer in TABLE.start - 32, TABLE.start - 4, TABLE.stop - 28, TABLE.stop:
            yield "the edges of an allocation", example(op, pointer=pointer)
    gaps = {"form": Form.MASK_COUNT, "mask_low": 64, "block_stride": 2, "repeat_stride": 17}
    yield "repeats with gaps", example(Opcode.COMPARES, (3, 0), dst=PAGE_BYTES, **gaps)
    if command_bus_bytes(config) < RECORD_BYTES:
        short = example(Opcode.SET_MASK).encode()[: -command_bus_bytes(config)]
        yield "a packet that ends inside a record", Packet.of(short)


def _races(config: Config) -> Iterator[Program]:
    """A read that is slow to fail, and then a command that is quick to."""
    failing = BusError(range(TABLE.start, TABLE.start + PAGE_BYTES // 2), response=2)
    read, elsewhere = example(Opcode.LOAD, (64,)), range(TABLE.stop, TABLE.stop + PAGE_BYTES)
    stray = example(Opcode.STORE, allocation_start=elsewhere.start, allocation_end=elsewhere.stop)
    for later in _MALFORMED, stray:
        yield replace(program_of(config, read, later), bus_error=failing)


def _special_pairs(config: Config, dtype: DType, mode: CmpMode) -> Program:
    """Each special value against each other, in every place of a step or a block."""
    kernel, values = Kernel(strict=False), special_values(dtype.numpy)
    tensor = kernel.ub(_in_every_place(config, values))
    for value in values:
        kernel.compares(tensor, value, mode)
        kernel.compares(value, tensor, mode)
    return _filling_ub(config, kernel)


def _single_bits(config: Config, dtype: DType) -> Program:
    """Values that one bit keeps from being zero or, for floats, infinite."""
    raw = np.dtype(f"u{dtype.itemsize}")
    bits = np.array([1 << bit for bit in range(8 * dtype.itemsize)], raw)
    if dtype.is_float:
        bits = np.concatenate([bits, bits | np.array(np.inf, dtype.numpy).view(raw)])
    kernel, zero = Kernel(strict=False), dtype.numpy.type(0)
    tensor = kernel.ub(_in_every_place(config, bits.view(dtype.numpy)))
    for mode in CmpMode.EQ, CmpMode.LE, CmpMode.GE:
        kernel.compares(tensor, zero, mode)
        kernel.compares(zero, tensor, mode)
    return _filling_ub(config, kernel)


def _in_every_place(config: Config, values: np.ndarray) -> np.ndarray:
    return np.repeat(values, min(config.width, BLOCK_BYTES) // values.itemsize)


def _filling_ub(config: Config, kernel: Kernel) -> Program:
    program = lower(kernel)
    return replace(
        program, image=replace(program.image, ub=program.image.ub.ljust(config.ub_bytes, b"\xa5"))
    )
