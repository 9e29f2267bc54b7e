"""A progress bar for long runs, on a terminal only."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from .protocol import Activity

_DELAY_SECONDS = 2.0

#: Held by the one run that has a bar on the terminal.
_terminal = threading.Lock()


@contextmanager
def progress_bar(label: str | None, commands: int) -> Iterator[Callable[[Activity], None]]:
    """Yield a function to report to. The bar appears once the run has lasted a while.

    Without a ``label`` there is none.
    """
    due = time.monotonic() + _DELAY_SECONDS
    update = None

    with ExitStack() as stack:

        def show(seen: Activity) -> None:
            nonlocal update
            wanted = update is None and time.monotonic() >= due and _on_terminal()
            if label and wanted and _terminal.acquire(blocking=False):
                stack.callback(_terminal.release)
                update = stack.enter_context(_bar(label, commands))
            if update:
                update(seen)

        yield show


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def _bar(label: str, commands: int) -> Iterator[Callable[[Activity], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    text = "{task.completed:,} of {task.total:,} commands sent, {task.fields[cycle]:,} cycles"
    with Progress(
        label,
        BarColumn(),
        text,
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(label, total=commands, cycle=0)
        yield lambda seen: bar.update(task, completed=seen.commands_sent, cycle=seen.cycle)
