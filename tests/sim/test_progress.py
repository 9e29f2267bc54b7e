import io
import sys

import pytest

from veclane.sim import progress
from veclane.sim.protocol import Activity


@pytest.mark.parametrize(
    ("terminal", "delay", "shown"), [(True, 0, True), (True, 1e6, False), (False, 0, False)]
)
def test_only_a_long_run_on_a_terminal_gets_a_bar(terminal, delay, shown, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", delay)
    monkeypatch.setattr("os.environ", {"TERM": "xterm", "COLUMNS": "120"})
    seen = Activity(*[0] * len(Activity._fields))._replace(cycle=123456, commands_sent=7)
    with progress.progress_bar("icarus", 1000) as show:
        show(seen)
    assert ("7 of 1,000 commands sent, 123,456 cycles" in screen.getvalue()) == shown
    assert bool(screen.getvalue()) == shown
