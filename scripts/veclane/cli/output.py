"""Results go to standard output, and progress to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
    """Print plain columns, never wrapped or cut. ``align`` has ``<`` or ``>`` for each."""
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    for line in lines:
        cells = zip(line, align, widths, strict=True)
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())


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
