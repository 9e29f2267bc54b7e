"""Rules and cover points account for each other, and every test that a rule names exists."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

from veclane.kernel import Kernel, RepeatParams, lower
from veclane.tb.coverage import page
from veclane.tb.coverage.plan import sections
from veclane.tb.coverage.points import meanings

ROOT = Path(__file__).parents[2]
RULES = [rule for section in sections().values() for rule in section]


def test_rules_and_points_account_for_each_other():
    assert [rule.name for rule in RULES if not rule.points and not rule.tests] == []
    assert {point for rule in RULES for point in rule.points} == set(meanings())


@pytest.mark.parametrize("test", sorted({test for rule in RULES for test in rule.tests}))
def test_a_named_test_exists(test):
    """Words in brackets are part of the name of a case, which stands in a string of the file."""
    path, function, case = re.fullmatch(r"(.+)::(\w+)(?:\[(.+)\])?", test).groups()
    files = (ROOT / path).rglob("*.py") if (ROOT / path).is_dir() else [ROOT / path]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    assert function in [node.name for node in nodes if isinstance(node, functions)]
    if case:
        assert any(case in str(node.value) for node in nodes if isinstance(node, ast.Constant))


def test_the_plan_is_written_as_markdown(tmp_path):
    page.main([str(path := tmp_path / "plan.md")])
    text = path.read_text()
    assert all(rule.says in text for rule in RULES)
    assert all(f"| `{point}` |" in text for point in meanings())


def test_a_page_keeps_the_words_around_its_tables(tmp_path):
    path = tmp_path / "plan.md"
    path.write_text("Mine.\n<!-- generated: rules -->\nstale\n<!-- end -->\nMine too.\n")
    page.main([str(path)])
    first, *middle, last = path.read_text().splitlines()
    assert (first, last) == ("Mine.", "Mine too.")
    assert "stale" not in middle
    assert "### Faults" in middle


def test_another_file_is_not_overwritten(tmp_path, capsys):
    (path := tmp_path / "notes.md").write_text("Mine.")
    with pytest.raises(SystemExit, match="2"):
        page.main([str(path)])
    assert "has no <!-- generated: rules --> marker" in capsys.readouterr().err
    assert path.read_text() == "Mine."


def test_the_dst_strides_never_reach_the_lane():
    def commands(**strides):
        k = Kernel()
        source = k.ub(np.zeros(256, np.float16))
        k.compares(source, 0, "LT", mask=9, repeat_time=2, repeat_params=RepeatParams(**strides))
        return lower(k).commands

    assert commands(dst_blk_stride=0, dst_rep_stride=65535) == commands()
    assert commands(src_rep_stride=4) != commands()


def test_gather_is_also_a_method_of_its_source():
    k = Kernel()
    table, index = k.gm(np.zeros(8, np.float32)), k.ub(np.arange(4))
    dst = k.gather_out_to_ub(table, index, 8, 0, other=3)
    table.gather_out_to_ub(index, 8, 0, other=3, dst=dst)
    first, second = lower(k).commands
    assert first == second
