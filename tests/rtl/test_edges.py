"""Corners that random kernels seldom reach, on a lane whose parameters are at their limits."""

from dataclasses import replace

import numpy as np
import pytest

from veclane.isa.command import Axis, Dialect
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import FaultRecord
from veclane.isa.types import MAX_BOUNDARY, DType
from veclane.model import execute
from veclane.sim import Config
from veclane.tb.rules import program_around
from veclane.tb.rules.cases import AUX, DST, SPARE, TABLE, example, scalar

CONFIG = replace(
    Config.preset("tiny"),
    lanes=2,
    ub_bytes=4096,
    ub_banks=1,
    outstanding=1,
    cache_lines=2,
    address_bits=63,
    commands_in_flight=8,
)
TOP = 2**CONFIG.address_bits
EVERYWHERE = {"allocation_start": 0, "allocation_end": TOP - 1}


@pytest.fixture
def check(make_lane):
    """Runs commands, which must do what they do in the model. Returns the fault."""

    def check(*commands, index=b"", latency=3):
        program = program_around(commands[0], CONFIG)
        ub = program.image.ub
        program = replace(
            program,
            commands=commands,
            origins=program.origins[:1] * len(commands),
            image=replace(program.image, ub=ub[:AUX] + index + ub[AUX + len(index) :]),
        )
        outcome = make_lane(CONFIG, "icarus").run_program(program, latency=latency)
        image, fault = execute(program, CONFIG)
        assert outcome.fault == fault
        if not fault:
            assert outcome.image.ub == image.ub
            assert used_pages(outcome.image) == used_pages(image)
        return fault

    return check


def used_pages(image):
    return {number: page for number, page in image.gm.pages.items() if any(page)}


def along(op, size, *, stride=1, start=0, end=None, **fields):
    axis = Axis(size=size, stride=stride, start=start, end=start + size if end is None else end)
    return replace(example(op, (size,), **fields), axes=(axis,))


@pytest.mark.slow
def test_a_line_is_not_hit_when_its_epoch_comes_round(check):
    """Commands that bring in no line advance the epoch, and leave the old tag in its set."""
    commands = []
    for n, (gap, line) in enumerate((gap, line) for gap in range(4) for line in range(2)):
        at = {"pointer": TABLE.start + line * CONFIG.bus_bytes}
        commands += [
            along(Opcode.STORE, 1, **at, **scalar("src0", Source.IMMEDIATE, n + 1)),
            *[along(Opcode.LOAD, 1, dst=SPARE)] * gap,
            along(Opcode.LOAD, 1, stride=2, dst=DST + 64 * n, **at),
            along(Opcode.STORE, 1, **at, **scalar("src0", Source.IMMEDIATE, n + 101)),
            *[along(Opcode.LOAD, 1, dst=SPARE)] * gap,
            along(Opcode.LOAD, 1, stride=2, dst=DST + 64 * n + 32, **at),
        ]
    assert check(*commands) is None


def test_both_units_hold_all_their_commands_behind_a_slow_memory(check):
    elsewhere = {"allocation_start": TABLE.stop, "allocation_end": 2 * TABLE.stop}
    commands = []
    for n in range(CONFIG.commands_in_flight + 2):
        commands += [
            along(Opcode.LOAD, 1, start=n, dst=DST + 32 * n),
            along(Opcode.STORE, 1, start=n, src0=32 * n, pointer=TABLE.stop, **elsewhere),
        ]
    assert check(*commands, latency=300) is None


def test_addresses_wrap_at_the_address_width(check):
    commands = [
        along(Opcode.STORE, 6, pointer=TOP - 8, start=2 + TABLE.start // 4),
        along(Opcode.LOAD, 6, dst=DST, start=-(2**63), end=2**63 - 1),
        along(Opcode.LOAD, 6, dst=DST + 32, stride=1 + TOP // 4),
        along(Opcode.LOAD, 6, dst=DST + 64, stride=-(2**63)),
        along(Opcode.STORE, 2, pointer=TOP - 12, **EVERYWHERE),
        along(Opcode.LOAD, 2, dst=DST + 96, stride=3, pointer=TOP - 8, **EVERYWHERE),
    ]
    assert check(*commands) is None


def test_a_row_that_runs_off_the_top_of_memory_faults(check):
    fault = check(along(Opcode.STORE, 8, pointer=TOP - 16, **EVERYWHERE))
    assert fault == FaultRecord(Fault.GM_RANGE, 0, TOP - 4)


def test_indices_around_the_largest_boundary(check):
    index = [0, 2**32 - 1, 2**32, 2**32 + 1, -2, 1 - 2**32, -(2**32), -1 - 2**32, -(2**63), 2**31]
    size, commands = len(index), []
    for dialect in Dialect:
        for aux_dtype in DType.INT64, DType.UINT64:
            n = len(commands)
            fields = {"dialect": dialect, "aux_dtype": aux_dtype, "boundary": MAX_BOUNDARY}
            fields |= {"pointer": TABLE.start + 32 * n, **EVERYWHERE}
            commands += [
                along(Opcode.SCATTER, size, **fields),
                along(Opcode.GATHER, size, dst=DST + 64 * n, **fields),
            ]
    assert check(*commands, index=np.array(index, np.int64).tobytes()) is None


def test_a_scattered_scalar_may_stand_for_more_than_the_buffer(check):
    size, fields = CONFIG.ub_bytes // 8 + 1, {"dtype": DType.UINT64, "aux_dtype": DType.UINT8}
    fields |= scalar("src0", Source.IMMEDIATE, 2**64 - 2)
    assert check(along(Opcode.SCATTER, size, **fields), index=bytes(size - 1) + b"\1") is None
