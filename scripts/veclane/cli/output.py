"""Results go to standard output, and progress to standard error."""

import itertools
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from veclane.io.progress import on_terminal, progress_bar

if TYPE_CHECKING:
    from veclane.sim.profile.entries import Profile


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


def print_profile(profile: "Profile | None", cycles: int, dram: dict[str, float]) -> None:
    from veclane.sim.dram.usage import describe_usage
    from veclane.sim.profile.table import tabulate

    if not profile:
        print("There is no profile: this Verilog lacks the lane's inner signals.")
    elif (table := tabulate(profile, cycles)).rows:
        print_table(table.header, table.rows, table.align)
        print(*(f"  {note}" for note in table.notes), sep="\n")
    for line in describe_usage(dram):
        print(f"  {line}")


@contextmanager
def bar(things: str, total: int) -> Iterator[Callable[[str], None]]:
    """Yield a function that counts one more thing as done, and takes a detail to show.

    A terminal shows a bar. A log gets a line for each tenth.
    """
    counts = itertools.count(1)

    def advance(detail: str) -> None:
        done = next(counts)
        update(done, text := f"{done:,} of {total:,} {things}: {detail}")
        if not on_terminal() and 10 * done // total > 10 * (done - 1) // total:
            print(text, file=sys.stderr, flush=True)

    with progress_bar(total) as update:
        update(0, f"0 of {total:,} {things}")
        yield advance


@contextmanager
def progress() -> Iterator[Callable[[str, str], None]]:
    """Yield a function that takes a stage and a detail.

    A terminal shows both beside the elapsed time. A log gets a line for each stage.
    """
    seen: set[str] = set()

    def show(stage: str, detail: str) -> None:
        update(0, f"{stage}: {detail}")
        if not on_terminal() and stage not in seen:
            seen.add(stage)
            print(f"{stage} ...", file=sys.stderr, flush=True)

    with progress_bar(None) as update:
        yield show
