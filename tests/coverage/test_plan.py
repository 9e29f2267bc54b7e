"""The plan leaves out no rule of the reference, and all that it names exists."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

from veclane.kernel import Kernel, RepeatParams, lower
from veclane.tb.coverage import page
from veclane.tb.coverage.plan import rules
from veclane.tb.coverage.points import meanings

ROOT = Path(__file__).parents[2]

#: The sentences of ops.md that ask nothing of the host or the lane.
NOT_RULES = [
    "Each op is a method of `Kernel`",
    "covers tensors",
    "follow Huawei's API pages",
    "Where those are silent",
    "Nothing has been compared with Ascend silicon",
    "The vendor's page has three slips",
    "When packing indices",
    "This is the vendor's",
    "For a position `p` in the tile",
    "differ in two places",
]


def text_of(name):
    return (ROOT / "docs" / name).read_text()


def statements(markdown):
    """Each sentence, and each row of a table's body."""
    markdown = re.sub(r"```.*?```", "", markdown, flags=re.DOTALL)
    for block in re.split(r"\n\n+|\n(?=- )", markdown):
        block = block.strip()
        if block.startswith("|"):
            yield from block.splitlines()[2:]
        elif block and not block.startswith("#") and not re.fullmatch("`[^`]*`", block):
            yield from re.split(r"(?<=\.) (?=[A-Z`\[])", " ".join(block.split()))


def unclaimed(markdown, name):
    quotes = [quote for rule in rules() if rule.page == name for quote in rule.quotes] + NOT_RULES
    return [each for each in statements(markdown) if not any(quote in each for quote in quotes)]


def test_each_sentence_of_the_ops_reference_has_a_rule():
    assert unclaimed(text_of("ops.md"), "ops.md") == []


def test_each_check_on_a_command_has_a_rule():
    [checks] = re.findall(
        r"(?<=if any of these holds:).*?(?=\nOtherwise)", text_of("commands.md"), re.S
    )
    assert unclaimed(checks, "commands.md") == []


def test_a_new_sentence_or_row_is_noticed():
    changed = text_of("ops.md").replace("Repeats may overlap.", "Repeats may overlap. Blocks too.")
    changed = changed.replace("| Zeros |\n", "| Zeros |\n| `other` | Ones |\n")
    assert unclaimed(changed, "ops.md") == ["Blocks too.", "| `other` | Ones |"]


def test_each_rule_quotes_its_page():
    pages = {name: " ".join(text_of(name).split()) for name in {rule.page for rule in rules()}}
    assert all(rule.quotes for rule in rules())
    assert [q for rule in rules() for q in rule.quotes if q not in pages[rule.page]] == []


def test_rules_and_points_account_for_each_other():
    assert [rule.name for rule in rules() if not rule.points and not rule.tests] == []
    assert {point for rule in rules() for point in rule.points} == set(meanings())


@pytest.mark.parametrize("test", sorted({test for rule in rules() for test in rule.tests}))
def test_a_named_test_exists(test):
    """Words in brackets are part of the name of a case, which stands in a string of the file."""
    path, function, case = re.fullmatch(r"(.+)::(\w+)(?:\[(.+)\])?", test).groups()
    files = (ROOT / path).rglob("*.py") if (ROOT / path).is_dir() else [ROOT / path]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    assert function in [node.name for node in nodes if isinstance(node, functions)]
    if case:
        assert any(case in str(node.value) for node in nodes if isinstance(node, ast.Constant))


def test_the_page_is_current():
    text = text_of("testplan.md")
    assert page.updated(text) == text, "python -m veclane.tb.coverage.page docs/testplan.md"
    assert all(rule.says in text for rule in rules())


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
