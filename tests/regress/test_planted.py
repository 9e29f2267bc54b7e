"""The default run on a few planted bugs. ``planted.py`` has them all."""

import pytest

from veclane.sim.design import verilog_file
from veclane.tb.regress.job import failure_of

from .planted import BUGS, TINY, catcher, design_of


def test_each_bug_still_changes_the_lane():
    sound = verilog_file(TINY).read_text()
    assert [name for name, (plant, _) in BUGS.items() if plant() == sound] == []


@pytest.mark.slow
@pytest.mark.parametrize("bug", ["tutorial-debug.md", "no reset of mask", "an X in data"])
def test_a_step_of_the_default_run_fails_only_with_the_bug(bug, tmp_path):
    step = catcher(bug, tmp_path)
    assert step
    assert failure_of(step, design_of(verilog_file(TINY).read_text(), tmp_path)) is None
