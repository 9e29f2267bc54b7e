"""Asking a simulator for a waveform, and bringing it from its folder to the user's path."""

import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

from veclane.io.atomic import atomic_write, require_apart
from veclane.isa.program import Origin
from veclane.isa.registers import REGISTERS
from veclane.toolchain.disk import require_space
from veclane.waves.dump import COUNTERS_SCOPE, Dump, is_dump
from veclane.waves.fst_file import hierarchy_file, restore_names
from veclane.waves.lane import Lane
from veclane.waves.source_lines import lines_file, write_lines
from veclane.waves.views import require_viewable, view_files, write_views

from .clock import PERIOD_NS, edge_time
from .design import Design, Watcher
from .errors import SimulationError
from .profile.perfetto import is_trace
from .recorder.record import incomplete_file

#: A simulator that is killed loses at most this many cycles of its waves.
FLUSH_CYCLES = 4096
#: The first instant of Verilator's FST waves, as a whole file.
OUTLINE_FILE = "outline.fst"

#: The first cycle to dump, and the last.
Window = tuple[int, int]

#: Later than any run ends, and early enough for a simulator's 64 bits of time.
_LAST_CYCLE = 10**14


@dataclass(frozen=True)
class Recording:
    """An ``.fst`` or ``.vcd`` file for a simulator to write in its own folder."""

    name: str
    window: Window

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix

    @property
    def plusargs(self) -> list[str]:
        """A window runs between falling edges, and one from the first cycle has the reset."""
        first, last = (min(cycle, _LAST_CYCLE) for cycle in self.window)
        start = edge_time(first) - PERIOD_NS // 2 if first > 1 else 0
        stop = edge_time(last) + PERIOD_NS // 2
        return [f"+waves={self.name}", f"+waves_from={start}", f"+waves_to={stop}"]


def with_counters(design: Design) -> Design:
    """With the watcher whose counters go into the dump."""
    macros = {name: REGISTERS[name].offset for name in ("COMMAND_DATA", "COMMAND_LAST")}
    macros["FLUSH_CYCLES"] = FLUSH_CYCLES
    defines = "".join(f"`define {name} {value}\n" for name, value in macros.items())
    undefines = "".join(f"`undef {name}\n" for name in macros)
    text = defines + Path(__file__).with_name("dump_counters.sv").read_text() + undefines
    return design.watched(Watcher(COUNTERS_SCOPE, text))


def require_outputs(waves: Path | None, trace: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or holds something else, before a long run."""
    beside = []
    if waves and waves.name:
        beside = [waves, hierarchy_file(waves), lines_file(waves), *view_files(waves)]
    require_apart([*beside, trace] if trace else beside, inputs)
    if trace and trace.resolve() in map(Path.resolve, beside):
        raise ValueError(f"the waves and the trace cannot both be written to {trace}")
    if trace:
        _require_replaceable(trace, "trace", is_trace)
    if waves:
        _require_replaceable(waves, "waveform", is_dump)
        require_viewable(waves)


def require_window(window: object, waves: object) -> None:
    match window:
        case None:
            return
        case [Integral(), Integral()] if not isinstance(window, range):
            first, last = map(int, window)
        case _:
            raise TypeError(f"window must be a first and a last cycle, not {window!r}")
    if first < 0 or last < max(first, 1):
        raise ValueError(f"the window from cycle {first} to {last} is empty: cycles count from 1")
    if waves is None:
        raise ValueError("a window needs waves: name a file to write them to")


@contextmanager
def waves_kept(
    waves: str | os.PathLike[str] | None,
    folder: Path,
    window: Window | None = None,
    origins: Sequence[Origin] = (),
) -> Iterator[Recording | None]:
    """Yield a file in ``folder`` that becomes ``waves``, even if the design hangs."""
    require_window(window, waves)
    if waves is None:
        yield None
        return
    path = Path(waves)
    require_outputs(path, None)
    name = "waves.vcd" if path.name.lower().endswith(".vcd") else "waves.fst"
    first, last = window or (1, _LAST_CYCLE)
    dump = folder / name
    try:
        yield Recording(name, (int(first), int(last)))
    except SimulationError:
        require_space(folder)
        if dump.exists() and (folder / OUTLINE_FILE).exists():
            restore_names(dump, folder / OUTLINE_FILE)
        # What a killed simulator leaves may hold nothing, and its own error says more.
        if is_dump(dump):
            _deliver(dump, path, origins, may_be_incomplete=True)
        raise
    require_space(folder)
    if not dump.exists():
        raise ValueError(f"the run ended before cycle {first}, where the window of waves begins")
    _deliver(dump, path, origins, may_be_incomplete=False)


def _deliver(dump: Path, path: Path, origins: Sequence[Origin], *, may_be_incomplete: bool) -> None:
    """Copy the dump to ``path``, with the viewers' files if it has a lane and not just a unit."""
    intervals, is_cut = [], True
    with suppress(ValueError):
        contents = Dump(dump)
        is_cut = contents.is_cut
        intervals = Lane(contents).reset_intervals()
    # A simulator ignores a write that fails, and the disk may have room again by now.
    if not may_be_incomplete and (is_cut or any(interval.has_gap for interval in intervals)):
        raise incomplete_file(dump)

    hierarchy_file(path).unlink(missing_ok=True)
    for source, target in ((dump, path), (hierarchy_file(dump), hierarchy_file(path))):
        if source.exists():
            with source.open("rb") as reading, atomic_write(target) as writing:
                shutil.copyfileobj(reading, writing)
    lines_file(path).unlink(missing_ok=True)
    if origins and path.is_file():
        write_lines(path, origins)
    if intervals and path.is_file():
        for warning in write_views(intervals[0].lane, path):
            print(f"warning: {warning}", file=sys.stderr)


def _require_replaceable(path: Path, kind: str, is_kind: Callable[[Path], bool]) -> None:
    folder = path.resolve().parent
    for code, applies in (
        (errno.EISDIR, path.is_dir()),
        (errno.ENOENT, not folder.is_dir()),
        (errno.EACCES, not os.access(folder, os.W_OK)),
    ):
        if applies:
            raise OSError(code, os.strerror(code), str(path))
    if path.is_file() and path.stat().st_size and not is_kind(path):
        advice = "choose another name, or delete it"
        raise ValueError(f"{path} is not a {kind}, and would be overwritten: {advice}")
