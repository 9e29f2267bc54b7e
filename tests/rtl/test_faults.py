"""The faults that a command can cause. `test_bench` has bus errors, and recovery."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from veclane.isa.command import Axis
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.program import FaultRecord
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import REPEAT_BYTES, DType
from veclane.model import execute
from veclane.sim import Config, LaneFault
from veclane.tb.rules import Packet, all_cases, program_around
from veclane.tb.rules.cases import (
    READERS,
    SPARE,
    TABLE,
    WRITERS,
    example,
    program_of,
    whole_tile,
)

from . import lanes

RULES = dict.fromkeys(case.rule for case in all_cases(Config()) if case.fault)


def gm_of(image):
    assert all(number < 4 for number, page in image.gm.pages.items() if any(page))
    return image.gm.read(0, 4 * PAGE_BYTES)


def check_against_model(lane, program, unspecified=slice(0)):
    outcome = lane.run_program(program, latency=20)
    image, fault = execute(program, lane.config)
    assert outcome.fault == fault, program.commands[(outcome.fault or fault).command]
    differs = np.frombuffer(outcome.image.ub, np.uint8) != np.frombuffer(image.ub, np.uint8)
    differs[unspecified] = False
    assert not np.flatnonzero(differs).size
    assert np.array_equal(gm_of(outcome.image), gm_of(image))
    return outcome.fault


def check_broken(lane, case):
    """Earlier commands have their full effect, and neither this one nor the next has any."""
    program, unspecified = program_around(case.command, lane.config), slice(0)
    if case.rule == "repeats":
        # Its sources are checked as they are read, so it writes, and a later command may start.
        head, repeats = case.command.head, case.command.body.rows
        program = program_of(lane.config, *program.commands[:3])
        unspecified = slice(head.dst, head.dst + repeats * REPEAT_BYTES // head.dtype.itemsize // 8)
    assert check_against_model(lane, program, unspecified) == FaultRecord(case.fault, 2, None), case


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_breaking_a_rule_stops_the_lane_at_that_command(make_lane, rule):
    lane = make_lane("tiny", "verilator")
    for case in all_cases(lane.config):
        if case.rule == rule and case.fault:
            check_broken(lane, case)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["default", "wide"])
def test_larger_lanes_keep_the_same_rules(make_lane, preset):
    lane = make_lane(preset, "verilator")
    broken = [case for case in all_cases(lane.config) if case.fault]
    for case in broken[::9]:
        check_broken(lane, case)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["tiny", "default"])
def test_the_highest_bits_of_a_size_count(make_lane, preset):
    lane = make_lane(preset, "verilator")
    size, of_bytes = lane.config.ub_bytes, {"dtype": DType.UINT8, "aux_dtype": DType.UINT8}

    def cause(command):
        fault = lane.run_program(program_of(lane.config, command), latency=20).fault
        return fault and fault.cause

    for short, due in (0, None), (1, Fault.GM_RANGE):
        end = TABLE.start + size - short
        assert cause(whole_tile(Opcode.LOAD, (size,), dst=0, allocation_end=end, **of_bytes)) == due
    for rows, pitch in product((1, 2, 128), (size // 256, size // 2, size)):
        select = example(Opcode.SELECT, (rows, 1), pitch=pitch + 1, aux=0, **of_bytes)
        assert cause(select) == (Fault.UB_RANGE if rows * (pitch + 1) > size else None)


def test_commands_just_within_the_rules_run(lane):
    legal = [case.command for case in all_cases(lane.config) if not case.fault]
    assert check_against_model(lane, program_of(lane.config, *legal)) is None


@pytest.mark.parametrize("op", READERS + WRITERS, ids=lambda op: op.name)
def test_an_element_outside_the_allocation_faults_and_is_not_written(lane, op):
    """The tile is rows 0 and 7, or 0 and 1 without an index, of 40 elements each."""
    stride, size, pointer = 48, 4, TABLE.start + 2048
    command = example(op, (2, 40), dtype=DType.UINT32, pointer=pointer, boundary=8)
    command = replace(
        command, axes=(Axis(size=2, stride=stride, end=2), Axis(size=40, stride=1, end=40))
    )
    image = program_around(command, lane.config).image
    whole = program_of(lane.config, command)
    ub = bytearray(image.ub)
    each_element = op in (Opcode.GATHER, Opcode.SCATTER)
    index = np.repeat(np.array([0, 7], np.int32), 40 if each_element else 1).tobytes()
    ub[command.head.aux : command.head.aux + len(index)] = index
    image = replace(image, ub=bytes(ub))
    last_row = 1 if op in (Opcode.LOAD, Opcode.STORE) else 7
    end = pointer + (last_row * stride + 40) * size
    elements = [pointer + (row * stride + n) * size for row in (0, last_row) for n in range(40)]

    cuts = [
        (0, 0),
        (0, 1),
        (1, 0),
        (0, 4),
        (4, 0),
        (0, 100),
        (100, 0),
        (end - pointer, 0),
        (900, 900),
    ]
    for front, back in cuts:
        allowed = range(pointer + front, end - back)
        body = replace(command.body, allocation_start=allowed.start, allocation_end=allowed.stop)
        program = replace(whole, commands=(replace(command, body=body),), image=image)
        outside = [at for at in elements if not allowed.start <= at <= allowed.stop - size]
        if not outside:
            assert check_against_model(lane, program) is None
            continue
        outcome = lane.run_program(program, latency=20)
        assert outcome.fault in [FaultRecord(Fault.GM_RANGE, 0, at) for at in outside], (
            front,
            back,
        )
        changed = np.flatnonzero(gm_of(outcome.image) != gm_of(image))
        assert all(at in allowed for at in changed.tolist())


def test_the_earliest_of_several_faults_is_the_one_recorded(lane):
    def outside_at_the_end(op):
        command = example(
            op, (200,), dtype=DType.UINT8, dst=SPARE, allocation_end=TABLE.start + 398
        )
        return replace(command, axes=(Axis(size=200, stride=2, end=200),))

    at_once = {"pointer": TABLE.start + 1024, "allocation_start": TABLE.start + 2048}
    others = [
        Packet.of(bytes(64)),
        example(Opcode.SELECT, dst=lane.config.ub_bytes),
        example(Opcode.LOAD, **at_once),
        example(Opcode.STORE, **at_once),
    ]
    for op in Opcode.LOAD, Opcode.STORE:
        for other in others:
            outcome = lane.run_program(program_of(lane.config, outside_at_the_end(op), other))
            assert outcome.fault == FaultRecord(Fault.GM_RANGE, 0, TABLE.start + 398), other


@pytest.mark.parametrize("op", lanes.READERS + lanes.WRITERS)
def test_commands_before_a_fault_have_their_full_effect(lane, op):
    k, data = lane.kernel(), np.arange(1, 401, dtype=np.uint32)
    tile, table, stored = k.ub(data), k.gm(data[:8]), k.gm(np.zeros(800, np.uint32))
    k.store(stored[::2], tile)
    loaded = k.load(k.gm(data)[::-1])
    bits = k.compares(tile, 0, "GT")
    if op in lanes.READERS:
        lanes.take(k, op, table, [1, 8], 9)
    else:
        lanes.put(k, op, table, [1, 8], data[:2], 9)

    with pytest.raises(LaneFault, match=rf"GM_RANGE in {op} .*\(command 3\)") as raised:
        lane.run(k, latency=150, stall=0.3)
    result = raised.value.result
    assert np.array_equal(result[stored][::2], data)
    assert np.array_equal(result[loaded], data[::-1])
    assert result[bits].tolist() == [0xFF] * 50
