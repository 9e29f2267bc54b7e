"""Bringing a waveform from the simulator's folder to the user's path."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from veclane.isa.files import atomic_write

from .errors import SimulationError


@contextmanager
def waves_kept(waves: str | os.PathLike[str] | None, folder: Path) -> Iterator[str | None]:
    """Yield the name of a file in ``folder`` that becomes ``waves``, even if the design hangs."""
    if waves is None:
        yield None
        return
    name = "waves.vcd" if os.fspath(waves).lower().endswith(".vcd") else "waves.fst"
    _require_writable(Path(waves))

    def keep() -> None:
        with (folder / name).open("rb") as source, atomic_write(waves) as target:
            shutil.copyfileobj(source, target)

    try:
        yield name
    except SimulationError:
        if (folder / name).exists():
            keep()
        raise
    keep()


def _require_writable(path: Path) -> None:
    """Fail before a long run, not after it."""
    folder = path.resolve().parent
    for code, applies in (
        (errno.EISDIR, path.is_dir()),
        (errno.ENOENT, not folder.is_dir()),
        (errno.EACCES, not os.access(folder, os.W_OK)),
    ):
        if applies:
            raise OSError(code, os.strerror(code), str(path))
