"""What a run shows while it lasts: the design's own output, and a bar on a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

#: Takes the cycle, and the number of commands that have yet to be sent.
Progress = Callable[[int, int], None]

_DELAY_SECONDS = 2.0

#: Held by the one run that has a bar on the terminal.
_terminal = threading.Lock()


def print_output(line: str) -> None:
    """Standard output is left to the results."""
    print(line, file=sys.stderr)


@contextmanager
def progress_bar(label: str, commands: int) -> Iterator[Progress]:
    """Yield a function to report to. The bar appears once the run has lasted a while."""
    due = time.monotonic() + _DELAY_SECONDS
    update = None

    with ExitStack() as stack:

        def show(cycle: int, left: int) -> None:
            nonlocal update
            wanted = update is None and time.monotonic() >= due and _on_terminal()
            if wanted and _terminal.acquire(blocking=False):
                stack.callback(_terminal.release)
                update = stack.enter_context(_bar(label, commands))
            if update:
                update(cycle, left)

        yield show


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def _bar(label: str, commands: int) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    text = "{task.completed:,} of {task.total:,} commands sent, {task.fields[cycle]:,} cycles"
    with progress.Progress(
        label,
        progress.BarColumn(),
        text,
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(label, total=commands, cycle=0)
        yield lambda cycle, left: bar.update(task, completed=commands - left, cycle=cycle)
