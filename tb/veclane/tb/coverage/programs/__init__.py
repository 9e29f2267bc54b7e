"""Directed programs, for the bins and the lines that random kernels seldom reach."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from veclane.isa.command import Command, Form
from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import BusError, Program
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import REGISTER_BITS
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import MAX_RANK, DType
from veclane.sim.design import Design

from ...bench.directed import check_programs
from ...bench.runner import LEAST_UB_BYTES
from ...rules import Packet, all_cases, program_around
from ...rules.cases import (
    DST,
    READERS,
    SCALARS,
    SIZED_TYPES,
    TABLE,
    TENSORS,
    WRITERS,
    example,
    opcodes_of,
    program_of,
    scalar,
    whole_tile,
)
from ..database import Coverage
from .address_space import address_space_programs
from .index_checks import index_check_programs
from .memory_path import memory_path_programs
from .rounding import rounding_programs
from .runs import run_programs
from .values import value_programs
from .walking_ones import walking_ones

_MALFORMED = example(Opcode.STORE, rank=0)
_SLVERR, _DECERR = 2, 3
_PUSH_BYTES = REGISTER_BITS // 8
_PUSHED = "pushed commands"


def run_directed(
    design: Design, *, backend: str, config: Config, group: str | None = None
) -> Coverage:
    """Run one of the `GROUPS`, or all, in one simulation. Raises `SimulationError` on a failure."""
    if (size := config.ub_bytes) < LEAST_UB_BYTES:
        raise ValueError(f"the directed programs need ub_bytes={LEAST_UB_BYTES}, not {size}")
    logs = check_programs(design, partial(programs, group=group), backend=backend, config=config)
    return Coverage.of(logs, config, design.verilog)


def programs(config: Config, group: str | None = None) -> Iterator[tuple[str, Program, bool]]:
    """Each purpose and its program, and whether to push that through the registers.

    Every program fills all of UB, so that all of UB is compared.
    """
    for name in [group] if group else GROUPS:
        yield from ((purpose, each, name == _PUSHED) for purpose, each in GROUPS[name](config))


def _rules(config: Config) -> Iterator[tuple[str, Program]]:
    for case in all_cases(config):
        yield f"the check on {case.rule}", program_around(case.command, config)


def _around(
    commands: Callable[[Config], Iterable[tuple[str, Command]]], config: Config
) -> Iterator[tuple[str, Program]]:
    return ((purpose, program_around(command, config)) for purpose, command in commands(config))


def _after_a_fault(config: Config) -> tuple[str, Program]:
    return "commands after a fault", program_of(config, _MALFORMED, *[example(Opcode.STORE)] * 32)


def _pushes(config: Config) -> Iterator[tuple[str, Program]]:
    yield _after_a_fault(config)
    for missing in range(_PUSH_BYTES, RECORD_BYTES, _PUSH_BYTES):
        short = Packet.of(example(Opcode.SET_MASK).encode()[:-missing])
        yield "pushes that end inside a record", program_around(short, config)


def _commands(config: Config) -> Iterator[tuple[str, Command]]:
    for op in Opcode.LOAD, Opcode.STORE:
        yield "the longest burst", whole_tile(op, (1, PAGE_BYTES // 4), dst=PAGE_BYTES)
        yield "a copy of the highest rank", example(op, (2,) * MAX_RANK)
    for op in READERS + WRITERS:
        for pointer in TABLE.start - 32, TABLE.start - 4, TABLE.stop - 28, TABLE.stop:
            yield "the edges of an allocation", example(op, pointer=pointer)
    for op, dtype in product(opcodes_of(config), SIZED_TYPES):
        for field in SCALARS[op]:  # A tile's last four elements are not active.
            immediate = scalar(field, Source.IMMEDIATE, 0x8877_6655_4433_2211)
            yield "an immediate of each size", example(op, (20,), dtype=dtype, **immediate)
    for op in opcodes_of(config):
        for field in [name for name in TENSORS[op] if "dst" in TENSORS[op] and "src" in name]:
            fields: dict[str, Any] = {field: DST, "aux_dtype": DType.UINT8}
            yield "a result in place", example(op, (40,), dtype=DType.UINT8, **fields)
    gaps = {"form": Form.MASK_COUNT, "mask_low": 64, "block_stride": 2, "repeat_stride": 17}
    yield "repeats with gaps", example(Opcode.COMPARES, (3, 0), dst=PAGE_BYTES, **gaps)
    if command_bus_bytes(config) < RECORD_BYTES:
        short = example(Opcode.SET_MASK).encode()[: -command_bus_bytes(config)]
        yield "a packet that ends inside a record", Packet.of(short)


def _faults(config: Config) -> Iterator[tuple[str, Program]]:
    for op, response in product(READERS + WRITERS, (_SLVERR, _DECERR)):
        program = program_of(config, example(op))
        yield "each error response", replace(program, bus_error=BusError(TABLE, response))

    # A read that is slow to fail, and then a command that is quick to.
    failing = BusError(range(TABLE.start, TABLE.start + PAGE_BYTES // 2), _SLVERR)
    read, elsewhere = example(Opcode.LOAD, (64,)), range(TABLE.stop, TABLE.stop + PAGE_BYTES)
    outside = example(Opcode.STORE, allocation_start=elsewhere.start, allocation_end=elsewhere.stop)
    for later in _MALFORMED, outside, example(Opcode.SCATTER, check_index=1, boundary=0):
        yield "faults in two units", replace(program_of(config, read, later), bus_error=failing)
    yield _after_a_fault(config)


#: Each group yields purposes and their programs, which run in that order with no reset between.
GROUPS: dict[str, Callable[[Config], Iterable[tuple[str, Program]]]] = {
    "the rules": _rules,
    "edge cases": partial(_around, _commands),
    "walking ones": partial(_around, walking_ones),
    "the address space": address_space_programs,
    "runs": run_programs,
    "index checks": index_check_programs,
    "the memory path": memory_path_programs,
    "special values": value_programs,
    "rounding": rounding_programs,
    "faults": _faults,
    _PUSHED: _pushes,
}
