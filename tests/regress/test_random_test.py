"""Random tests, the scoreboard and shrinking, with the golden model standing in for the lane."""

from collections import Counter
from dataclasses import fields, replace

import pytest

from veclane.isa.config import PRESETS, Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.registers import COUNTERS
from veclane.kernel import Kernel, lower
from veclane.tb.bench.scoreboard import Scoreboard
from veclane.tb.regress.hardware import config_of
from veclane.tb.regress.host import Host
from veclane.tb.regress.random_test import draw_test
from veclane.tb.regress.runner import expectations
from veclane.tb.regress.shrink import shrink

TINY = Config.preset("tiny")


@pytest.fixture(scope="module")
def tests():
    drawn = [draw_test(seed, TINY) for seed in range(80)]
    return [(test, expectations(test)) for test in drawn]


def test_seeds_visit_every_preset_and_many_random_configurations():
    configs = Counter(map(config_of, range(4096)))
    assert set(PRESETS.values()) < set(configs)
    assert len(configs) == len(PRESETS) + 32
    assert len(set(map(config_of, range(8)))) == len(PRESETS) + 4


def test_a_seed_names_one_test():
    first, again, other = (draw_test(seed, TINY) for seed in (7, 7, 8))
    assert (first.program().commands, first.memory) == (again.program().commands, again.memory)
    assert first.program().commands != other.program().commands


def test_random_tests_meet_every_fault_and_are_followed_by_a_sound_program(tests):
    causes = set()
    for _, (first, *rest) in tests:
        causes.add(first.outcome.fault.cause if first.outcome.fault else Fault.NONE)
        assert [later.outcome.fault for later in rest] == [None] * bool(first.outcome.fault)
    assert causes == set(Fault) - {Fault.ABORTED}


def test_random_tests_drive_the_lane_in_every_way(tests):
    hosts = [test.host for test, _ in tests]
    assert all(any(getattr(host, way.name) for host in hosts) for way in fields(Host))


def test_tables_lie_all_over_the_address_space(tests):
    pointers = [
        command.body.pointer
        for _, expected in tests
        for command in expected[0].program.commands
        if command.axes
    ]
    assert all(any(at >> bit & 1 for at in pointers) for bit in range(TINY.address_bits))


@pytest.mark.parametrize("cause", [Fault.GM_RANGE, Fault.INDEX_RANGE])
def test_the_scoreboard_notices_a_wrong_counter_or_fault_address(tests, cause):
    firsts = (expected[0] for _, expected in tests)
    expected = next(e for e in firsts if e.outcome.fault and e.outcome.fault.cause is cause)
    fault = expected.outcome.fault
    counters = {"commands": fault.command, "cycles": 50, "working": 50}
    right = replace(
        expected.outcome,
        counters=dict.fromkeys(COUNTERS, 0) | counters,
        observed={"read_beats": 0, "write_beats": 0, "least_cycles": 48, "most_cycles": 52},
    )

    def problem(**changes):
        difference = Scoreboard.difference(expected, replace(right, **changes))
        return difference and difference.message

    assert problem() is None
    assert "FAULT_ADDRESS" in problem(fault=replace(fault, address=fault.address + 1))
    for name in "cycles", "commands", "read_beats", "write_beats", "read_misses", "write_misses":
        assert f"the counter {name} holds 999" in problem(counters=right.counters | {name: 999})
    for cycles in 47, 53:
        consistent = right.counters | {"cycles": cycles, "working": cycles}
        assert "should hold 48 to 52" in problem(counters=consistent)


def test_shrinking_keeps_only_what_the_failure_needs(tests, tmp_path):
    def fails(kernel):
        commands = lower(kernel).commands
        ops = [command.head.opcode for command in commands]
        counts = [c.body.count for c in commands if c.head.opcode is Opcode.COMPRESS]
        return Opcode.GATHER in ops and max(counts, default=0) >= 3

    kernel = next(t.kernel for t, _ in tests if fails(t.kernel) and len(t.kernel.tensors) > 40)
    before = lower(kernel).commands
    shrink(kernel, fails).save(tmp_path / "small.vlk")
    small = Kernel.open(tmp_path / "small.vlk")
    commands = {command.head.opcode: command for command in lower(small).commands}
    assert len(lower(small).commands) == 2
    assert 3 <= commands[Opcode.COMPRESS].body.count <= 5
    assert {axis.size for axis in commands[Opcode.GATHER].axes} <= {0, 1}
    assert len(small.tensors) <= 10
    assert lower(kernel).commands == before
