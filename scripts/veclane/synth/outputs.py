"""The netlists, scripts and logs that ``synth -o`` keeps."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from veclane.io.atomic import require_apart
from veclane.io.outputs import OutputFolder
from veclane.toolchain.disk import checked_space

from .flow import RTL

NETLIST = "netlist.v"
NAMES = (
    *(RTL, "map.ys", "muxes.v", "enables.v", "cells.ys", "map.log", "pack.log", "route.log"),
    *("design.json", "mapped.json", "netlist.json", "pack.json", "route.json", NETLIST),
)


def claim(path: Path, inputs: Iterable[Path]) -> OutputFolder:
    """Refuses a folder in which a run would overwrite an input or a user's file."""
    folder = OutputFolder(path, ".synth.sha256")
    require_apart([path / name for name in NAMES], inputs)
    folder.require_ours(NAMES)
    return folder


@contextmanager
def kept(work: Path, folder: OutputFolder) -> Iterator[None]:
    """The files in ``work`` replace all of the last run's. A run that fails keeps only its logs."""
    names = [name for name in NAMES if name.endswith(".log")]
    try:
        with checked_space(work):
            yield
        names = NAMES
    finally:
        # Again, because the run may have taken an hour.
        folder.require_ours(NAMES)
        made = [work / name for name in names if (work / name).exists()]
        folder.write({path.name: path.read_bytes() for path in made}, remove=NAMES)
