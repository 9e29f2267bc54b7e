import io
import sys

import pytest

from veclane.io import progress


@pytest.mark.parametrize(
    ("terminal", "delay", "shown"), [(True, 0, True), (True, 1e6, False), (False, 0, False)]
)
def test_only_a_long_run_on_a_terminal_gets_a_bar(terminal, delay, shown, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr("os.environ", {"TERM": "xterm", "COLUMNS": "120"})
    with progress.progress_bar(1000, delay=delay) as show:
        show(7, "[bold]7 sent")
    assert ("[bold]7 sent" in screen.getvalue()) == shown
    assert bool(screen.getvalue()) == shown
