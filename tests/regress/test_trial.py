"""Trials, the scoreboard and shrinking, with the golden model standing in for the lane."""

from collections import Counter
from dataclasses import replace

import pytest

from veclane.isa.config import PRESETS, Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.registers import COUNTERS
from veclane.kernel import Kernel, lower
from veclane.tb.regress import scoreboard
from veclane.tb.regress.hardware import config_of
from veclane.tb.regress.random_test import draw_trial
from veclane.tb.regress.shrink import shrink

TINY = Config.preset("tiny")


@pytest.fixture(scope="module")
def trials():
    drawn = [draw_trial(seed, TINY) for seed in range(120)]
    return [(trial, scoreboard.expectations(trial)) for trial in drawn]


def test_seeds_visit_every_preset_and_many_random_configurations():
    configs = Counter(map(config_of, range(4096)))
    assert set(PRESETS.values()) < set(configs)
    assert len(configs) == len(PRESETS) + 32
    assert len(set(map(config_of, range(8)))) == len(PRESETS) + 4


def test_a_seed_names_one_trial():
    first, again, other = (draw_trial(seed, TINY) for seed in (7, 7, 8))
    assert (first.program().commands, first.memory) == (again.program().commands, again.memory)
    assert first.program().commands != other.program().commands


def test_trials_meet_every_fault_and_are_followed_by_a_sound_program(trials):
    causes = set()
    for _, (first, *rest) in trials:
        causes.add(first.outcome.fault.cause if first.outcome.fault else Fault.NONE)
        assert [later.outcome.fault for later in rest] == [None] * bool(first.outcome.fault)
    assert causes == set(Fault)


def test_tables_lie_all_over_the_address_space(trials):
    pointers = [
        command.body.pointer
        for _, expected in trials
        for command in expected[0].program.commands
        if command.axes
    ]
    assert all(any(at >> bit & 1 for at in pointers) for bit in range(TINY.address_bits))


def test_the_scoreboard_notices_a_wrong_counter_or_fault_address(trials):
    trial, [expected, _] = next(pair for pair in trials if pair[1][0].offenders)
    fault = expected.outcome.fault
    right = replace(
        expected.outcome,
        counters=dict.fromkeys(COUNTERS, 0) | {"commands": fault.command},
        observed={"read_beats": 0, "write_beats": 0},
    )

    def problems(**changes):
        return list(scoreboard.problems(trial, expected, replace(right, **changes)))

    assert problems() == []
    assert "FAULT_ADDRESS" in problems(fault=replace(fault, address=fault.address + 2**39))[0]
    for name in "cycles", "commands", "read_beats", "write_beats", "read_misses", "write_misses":
        [problem] = problems(counters=right.counters | {name: 999})
        assert f"the counter {name} holds 999" in problem


def test_shrinking_keeps_only_what_the_failure_needs(trials, tmp_path):
    def fails(kernel):
        commands = lower(kernel).commands
        ops = [command.head.opcode for command in commands]
        counts = [c.body.count for c in commands if c.head.opcode is Opcode.COMPRESS]
        return Opcode.GATHER in ops and max(counts, default=0) >= 3

    kernel = next(t.kernel for t, _ in trials if fails(t.kernel) and len(t.kernel.tensors) > 40)
    before = lower(kernel).commands
    shrink(kernel, fails).save(tmp_path / "small.vlk")
    small = Kernel.open(tmp_path / "small.vlk")
    commands = {command.head.opcode: command for command in lower(small).commands}
    assert len(lower(small).commands) == 2
    assert 3 <= commands[Opcode.COMPRESS].body.count <= 5
    assert {axis.size for axis in commands[Opcode.GATHER].axes} <= {0, 1}
    assert len(small.tensors) <= 10
    assert lower(kernel).commands == before
