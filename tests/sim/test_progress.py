import io
import sys

import pytest

from veclane.sim import progress


@pytest.mark.parametrize(
    ("terminal", "delay", "shown"), [(True, 0, True), (True, 1e6, False), (False, 0, False)]
)
def test_only_a_long_run_on_a_terminal_gets_a_bar(terminal, delay, shown, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", delay)
    monkeypatch.setattr("os.environ", {"TERM": "xterm", "COLUMNS": "120"})
    with progress.progress_bar("icarus", 1000) as show:
        show(123456, 993)
    assert ("7 of 1,000 commands sent, 123,456 cycles" in screen.getvalue()) == shown
    assert bool(screen.getvalue()) == shown
