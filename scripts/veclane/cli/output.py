"""Results go to standard output, and progress to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def error_record(error: Exception) -> dict[str, object]:
    """A failed check, as JSON has it under ``error``."""
    place = {name: getattr(error, name, None) for name in ("command", "cycle")}
    details = getattr(error, "details", {})
    return {"type": type(error).__name__, "message": str(error), **place, **details}


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
    """Print plain columns, never wrapped or cut. ``align`` has ``<`` or ``>`` for each."""
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    for line in lines:
        cells = zip(line, align, widths, strict=True)
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())


@contextmanager
def bar(things: str, total: int) -> Iterator[Callable[[str], None]]:
    """Yield a function that counts one more thing as done, and takes a detail to show.

    A terminal shows a bar. A log gets a line for each tenth.
    """
    if not sys.stderr.isatty():
        counts = iter(range(1, total + 1))

        def log(detail: str) -> None:
            done = next(counts)
            if 10 * done // total > 10 * (done - 1) // total:
                print(f"{done:,} of {total:,} {things}: {detail}", file=sys.stderr, flush=True)

        yield log
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    text = f"{{task.completed:,}} of {total:,} {things}{{task.description}}"
    columns = (BarColumn(), TimeRemainingColumn(), TextColumn(text, markup=False))
    # Soft wrapping keeps a line that is printed meanwhile in one piece, to be copied.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as display:
        task = display.add_task("", total=total)
        yield lambda detail: display.update(task, advance=1, description=f": {detail}")


@contextmanager
def progress() -> Iterator[Callable[[str, str], None]]:
    """Yield a function that takes a stage and a detail.

    A terminal shows both beside the elapsed time. A log gets a line for each stage.
    """
    if not sys.stderr.isatty():
        seen: set[str] = set()

        def log(stage: str, detail: str) -> None:
            if stage not in seen:
                seen.add(stage)
                print(f"{stage} ...", file=sys.stderr, flush=True)

        yield log
        return

    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    text = TextColumn("{task.description}", markup=False)
    columns = (SpinnerColumn(), TimeElapsedColumn(), text)
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("")
        yield lambda stage, detail: display.update(task, description=f"{stage}: {detail}")
