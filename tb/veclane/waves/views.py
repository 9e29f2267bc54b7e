"""Writing the viewers' files beside a dump."""

import os
import re
from pathlib import Path

from veclane.isa.command import Unit
from veclane.isa.files import atomic_write

from . import gtkwave, surfer
from .dump import Dump
from .lane import Lane
from .picture import picture


def require_viewable(dump: Path) -> None:
    """Refuse a path that a viewer's file would replace, or could not hold on one line."""
    if dump.suffix.lower() in (gtkwave.SUFFIX, surfer.SUFFIX, gtkwave.TABLES_SUFFIX):
        raise ValueError(f"{dump} is a name for a viewer's file: end it in .fst or .vcd")
    if re.search(r"[\r\n]", os.path.abspath(dump)):
        raise ValueError(f"the path of waves may have no line break in it: {str(dump)!r}")


def write_views(
    waves: str | os.PathLike[str],
    *,
    focus: int | None = None,
    scope: str | None = None,
    unit: Unit | None = None,
) -> None:
    """Write GTKWave's and Surfer's files, to open on the cycle ``focus`` or on the whole run.

    The signals of ``unit`` come first, where they are in sight.
    """
    lane, dump = Lane(Dump(Path(waves)), scope), Path(os.path.abspath(waves))
    require_viewable(dump)
    shown = picture(lane, focus, unit)
    for path, text in (gtkwave.files(shown, dump) | surfer.files(shown, lane, dump)).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(os.fsencode(text))
