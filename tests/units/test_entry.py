import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from veclane.tb.units.__main__ import main
from veclane.tb.units.runner import NAMES

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/verification.md").read_text()


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_the_page_has_each_bench():
    assert [name for name in NAMES if f"`{name}`" not in PAGE] == []


def test_the_pages_copy_runs_and_writes_waves(capsys):
    example = PAGE[PAGE.index("### Write your own") : PAGE.index("## Recorded")]
    copy, addition, command = re.findall(r"```\w+\n(.*?)```", example, re.DOTALL)
    _, original, own = shlex.split(copy)
    Path(own).write_text(f"{(ROOT / original).read_text()}\n\n{addition}")
    arguments = shlex.split(command.removeprefix("python -m veclane.tb.units"))
    assert (main(arguments), capsys.readouterr().out) == (0, f"{own}: passed\n")
    assert "m_axi_araddr" in Path(arguments[-1]).read_text()


def test_the_kit_catches_each_flaw_and_the_status_is_1(capsys):
    shutil.copy(Path(__file__).with_name("flawed.py"), "my_flawed.py")
    assert main(["my_flawed.py", "--seed", "5"]) == 1
    printed = capsys.readouterr()
    assert printed.out == "my_flawed.py: FAILED with --preset small --seed 5\n"
    assert "ran 5 tests, and 5 failed" in printed.err
    for message in (
        "the offer on o.* changed before it was taken",
        "echo.low is unknown: XXXX",
        "echo.high is 0x2, not 0x3",
        "still waiting after 9 cycles",
        "assert 2 == 7",
    ):
        assert message in printed.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["raeder"], "unknown bench 'raeder'"),
        (["absent.py"], "absent.py is not a Python file"),
        (["random.py"], "give it another name"),
        (["two.dots.py"], "give it another name"),
        (["no_design.py"], "has no function design"),
        (["mistyped.py"], "cannot import mistyped.py: SyntaxError"),
        (["no_unit.py"], "the design of no_unit does not build"),
        (["--waves", "all.fst"], "exactly one bench"),
        (["supervisor", "--waves", "absent/waves.fst"], "No such file"),
        (["--runs", "0"], "at least 1"),
        (["--test", "("], "not a regular expression"),
    ],
)
def test_a_run_that_cannot_start_says_why(arguments, message, capsys):
    for name in "random.py", "two.dots.py", "no_design.py":
        Path(name).touch()
    Path("mistyped.py").write_text("def design(:")
    Path("no_unit.py").write_text("def design(config): pass")
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 2
    assert message in capsys.readouterr().err
