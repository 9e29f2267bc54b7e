"""A progress bar on standard error, if that is a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

#: Takes how many things are done, and the text to show beside the bar.
Update = Callable[[int, str], None]

#: Held by the one bar that is on the terminal.
_terminal = threading.Lock()


def on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def progress_bar(total: int | None, *, delay: float = 0) -> Iterator[Update]:
    """The bar appears at the first update after ``delay`` seconds."""
    due, shown = time.monotonic() + delay, None

    def update(done: int, text: str) -> None:
        nonlocal shown
        is_due = shown is None and time.monotonic() >= due and on_terminal()
        if is_due and _terminal.acquire(blocking=False):
            stack.callback(_terminal.release)
            shown = stack.enter_context(_bar(total))
        if shown:
            shown(done, text)

    with ExitStack() as stack:
        yield update


@contextmanager
def _bar(total: int | None) -> Iterator[Update]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        # Soft wrapping keeps a line that is printed meanwhile in one piece, to be copied.
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout is not None and sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, text: bar.update(task, completed=done, description=text)
