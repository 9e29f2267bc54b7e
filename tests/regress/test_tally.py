"""Counting random commands by kind, and holding their sum to the sign-off's goal."""

import json
from collections import Counter

import pytest

from veclane.isa.config import PRESETS
from veclane.tb.regress import tally
from veclane.tb.regress.kinds import ALL, DRAM, FETCHED, kinds_of, possible_kinds
from veclane.tb.regress.random_test import draw_test

FPGA = PRESETS["fpga"]


def test_a_few_seeds_have_every_kind_but_not_in_every_command():
    tests = [draw_test(seed, FPGA) for seed in range(10)]
    kinds = sum((kinds_of(test, test.program()) for test in tests), Counter())
    assert kinds.keys() == {ALL, *possible_kinds(FPGA)}
    assert kinds[ALL] == sum(len(test.program().commands) for test in tests)
    assert max(kinds[DRAM], kinds[FETCHED]) < kinds[ALL]


@pytest.mark.parametrize(
    ("spoil", "verdict"),
    [
        (lambda report: None, "The goal is met, with no mismatch."),
        (lambda report: report["kinds"]["wide"].update(all=24), "99 commands are fewer than 100"),
        (lambda report: report["kinds"]["wide"].pop("CAST"), "these kinds: CAST"),
        (lambda report: report.update(failures={"7": "wrong"}), "did not pass"),
        (lambda report: report.update(not_run=1), "did not pass"),
    ],
)
def test_the_goal(spoil, verdict, tmp_path, capsys):
    kinds = {name: dict.fromkeys([ALL, *possible_kinds(c)], 25) for name, c in PRESETS.items()}
    spoil(report := {"kinds": kinds, "failures": {}, "not_run": 0})
    (path := tmp_path / "report.json").write_text(json.dumps(report))
    assert tally.main([str(path), str(path), "--goal=100"]) == ("is met" not in verdict)
    assert capsys.readouterr().out.endswith(f"{verdict}\n")
