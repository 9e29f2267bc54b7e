"""The netlists, scripts and logs that ``synth -o`` keeps."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from veclane.io.atomic import require_apart
from veclane.io.outputs import OutputFolder
from veclane.toolchain.disk import checked_space

from . import sta
from .flow import RTL
from .gates import NETLIST, SIMULATION
from .liberty import ABC_DRIVER, ABC_SCRIPT

NAMES = (
    *(RTL, "map.ys", "muxes.v", "enables.v", "cells.ys", "map.log", "pack.log", "route.log"),
    *("design.json", "mapped.json", "netlist.json", "pack.json", "route.json", NETLIST),
    *(ABC_SCRIPT, ABC_DRIVER, *sta.FILES, "time.log", SIMULATION),
)


@contextmanager
def kept(work: Path, path: Path, inputs: Iterable[Path]) -> Iterator[None]:
    """The files that the block leaves in ``work`` replace all of the last run's in ``path``.

    A run that fails keeps only its logs. One that would overwrite a user's file does not start.
    """
    folder = OutputFolder(path, ".synth.sha256")
    require_apart([path / name for name in NAMES], inputs)
    folder.require_ours(NAMES)
    names = [name for name in NAMES if name.endswith(".log")]
    try:
        with checked_space(work):
            yield
        names = NAMES
    finally:
        made = [work / name for name in names if (work / name).exists()]
        folder.write({file.name: file.read_bytes() for file in made}, remove=NAMES)
