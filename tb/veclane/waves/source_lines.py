"""The file beside a dump that says which line of the user's code made each command."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from veclane.io.atomic import atomic_write
from veclane.io.sealed import SealedFormat
from veclane.isa.program import Origin

from .decode import Listing
from .events import Packet

_FORMAT = SealedFormat(
    "veclane-lines", 1, "lines", lambda data: hashlib.sha256(data).hexdigest(), "a file of lines"
)


def lines_file(dump: Path) -> Path:
    return dump.with_name(f"{dump.name}.lines")


def write_lines(dump: Path, origins: Sequence[Origin]) -> None:
    numbers: dict[tuple[str, str, int], int] = {}
    commands = [numbers.setdefault((o.op, o.file, o.line), len(numbers)) for o in origins]
    contents = {"dump": _digest(dump), "calls": list(numbers), "commands": commands}
    with atomic_write(lines_file(dump)) as file:
        file.write(_FORMAT.encode(contents))


def add_lines(listing: Listing, dump: Path) -> None:
    """Give each command its origin, if the file is there and was written with this dump."""
    if not (path := lines_file(dump)).is_file():
        return
    try:
        contents = _FORMAT.read(path)
    except (OSError, ValueError) as error:
        listing.warnings.append(f"there are no source lines: {path}: {error}")
        return
    if contents["dump"] != _digest(dump):
        listing.warnings.append(f"there are no source lines: {path} is of another dump")
        return
    calls = [Origin(*call) for call in contents["calls"]]
    origins = dict(enumerate(calls[number] for number in contents["commands"]))
    for run in listing.runs:
        for packet in run.events:
            if isinstance(packet, Packet) and packet.number is not None:
                packet.origin = origins.get(packet.number)


def _digest(dump: Path) -> str:
    with dump.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
