"""``veclane waves``: the commands, transactions and faults in a waveform."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from veclane.io.names import choose
from veclane.waves.ranges import parse_range

from .options import AsJson
from .output import print_json, print_table


def _repeated(flag: str, metavar: str, meaning: str) -> Any:
    return Option(flag, metavar=metavar, help=f"{meaning} May be repeated.")


def waves(
    file: Annotated[Path, Argument(metavar="FILE", help="An FST or a VCD file.")],
    scope: Annotated[
        str | None, Option("--scope", metavar="PATH", help="The lane's instance, of several.")
    ] = None,
    command: Annotated[
        list[str] | None, _repeated("--command", "N|FIRST:LAST|OP", "Only these commands.")
    ] = None,
    address: Annotated[
        list[str] | None, _repeated("--address", "FIRST:LAST", "Only these bytes of GM.")
    ] = None,
    cycles: Annotated[
        list[str] | None, _repeated("--cycles", "FIRST:LAST", "Only these cycles.")
    ] = None,
    only: Annotated[
        list[str] | None,
        _repeated("--only", "KIND", "Only commands, reads, writes, faults or registers."),
    ] = None,
    view: Annotated[
        str | None,
        Option("--view", metavar="CYCLE|all", help="Set GTKWave and Surfer up to open there."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Decode a waveform into commands, AXI transactions and faults.

    A range includes both of its ends, and may leave one out. An event must pass every option, by
    any one of that option's values. Register accesses are listed only with --only registers. The
    exit status is 0 even if the lane faulted.

    --command also keeps the commands' faults, and each transaction that can be theirs. --address
    keeps reads of those bytes, writes whose strobes cover one, and commands that can reach one.
    --cycles keeps what is under way in those cycles.

    A transaction's cycle is the one in which its address is accepted. The bus monitor names the
    cycle in which a bad request is first offered, which is earlier if the memory stalls.
    """
    from veclane.isa.ops import Opcode
    from veclane.waves import gtkwave, report, surfer
    from veclane.waves.child_process import read_lane
    from veclane.waves.decode import decode
    from veclane.waves.events import CATEGORIES
    from veclane.waves.filters import Filter
    from veclane.waves.source_lines import add_lines
    from veclane.waves.views import write_views

    if view is not None:
        if command or address or cycles or only or as_json:
            raise ValueError("--view lists nothing, so it takes no filter and no --json")
        if view != "all" and not view.isdecimal():
            raise ValueError(f"--view takes a cycle or 'all', not {view!r}")
        focus = None if view == "all" else int(view)
        _warn(read_lane(file, scope, lambda lane: write_views(lane, file, focus=focus)))
        print(gtkwave.command_line(file), surfer.command_line(file), sep="\n")
        return

    ops = {opcode.name.lower(): opcode for opcode in Opcode}
    categories = [choose("kind", entry, CATEGORIES) for entry in _entries(only)]
    wanted = Filter(
        categories={*categories} or {*CATEGORIES} - {"registers"},
        commands=[
            ops[choose("op", entry, [*ops])] if entry[:1].isalpha() else _range(entry, "--command")
            for entry in _entries(command)
        ],
        addresses=[_range(text, "--address") for text in address or ()],
        cycles=[_range(text, "--cycles") for text in cycles or ()],
    )
    listing = read_lane(file, scope, decode)
    add_lines(listing, file)
    listing.runs = list(map(wanted.apply, listing.runs))
    _warn(listing.warnings)
    if as_json:
        print_json(report.document(listing))
        return
    clock = f", with a clock of {listing.period_ns:g} ns" if listing.period_ns else ""
    for number, run in enumerate(listing.runs):
        place = "\nAfter another reset" if number else f"{listing.scope}{clock}"
        print(f"{place}: cycles {run.first_cycle} to {run.last_cycle}\n")
        if run.events:
            print_table(report.COLUMNS, map(report.row, run.events), ">>>><")
            print()
        print(*report.summary(run), sep="\n")


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def _entries(lists: list[str] | None) -> list[str]:
    return [entry.strip() for text in lists or () for entry in text.split(",")]


def _range(text: str, flag: str) -> range:
    first, last = parse_range(text, what=flag)
    return range(first, last + 1)
