"""An FST or VCD file, as scopes of signals."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np
import pywellen

from veclane.toolchain.disk import scratch

from . import fst_file, vcd_file
from .errors import UnreadableDump

#: The module that veclane's own benches put beside the lane, with counters since the reset.
COUNTERS_SCOPE = "veclane_tally"

_CHANGES_AT_ONCE = 1 << 16
_COMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh": "bzip2", b"\xfd7zXZ": "xz"}


def is_dump(path: Path) -> bool:
    """Whether a file starts as an FST or a VCD file does."""
    try:
        with _mapped(path):
            return True
    except UnreadableDump:
        return False


@contextmanager
def _mapped(path: Path) -> Iterator[mmap]:
    """The bytes of an FST or a VCD file."""
    if path.exists() and not path.is_file():
        raise UnreadableDump(f"{path} is not a file: give an FST or a VCD file")
    if not path.stat().st_size:
        raise UnreadableDump(f"{path} is empty")
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        for start, tool in _COMPRESSORS.items():
            if data[: len(start)] == start:
                raise UnreadableDump(f"{path} is compressed: unpack it with {tool} -d")
        if not (vcd_file.is_vcd(data) or fst_file.is_fst(data)):
            raise UnreadableDump(f"{path} is not a waveform: it is neither FST nor VCD")
        yield data


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in the library is no `Exception`, and has no class that can be imported.
        if not isinstance(error, RuntimeError) and type(error).__name__ != "PanicException":
            raise
        detail = " ".join(str(error).split())[:200]
        raise UnreadableDump(f"{path} is damaged: its reader says {detail!r}") from None


class Signal:
    """A wire's values over time. One with an X or a Z in it is None."""

    def __init__(self, variable: Any, path: Path) -> None:
        self.name: str = variable.name.lstrip("\\")
        """Without the backslash of an escaped one."""
        self.full_name: str = variable.full_name
        self.width: int = variable.bitwidth or 0
        self._variable, self._path = variable, path

    def before(self, times: np.ndarray) -> np.ndarray:
        """The values that clock edges at those times sample, as an array of objects."""
        changed, values = self._changes
        return values[np.searchsorted(changed, times)]

    def distinct(self) -> set[int]:
        return set(self._changes[1].tolist()) - {None}

    def rises(self) -> np.ndarray:
        """The times at which it goes from 0 to 1."""
        changed, values = self._changes
        return changed[(values[:-1] == 0) & (values[1:] == 1)]

    @cached_property
    def _changes(self) -> tuple[np.ndarray, np.ndarray]:
        """The times of the changes; and the value before the first, then after each."""
        with _reading(self._path):
            changes = self._variable.signal
            times = np.empty(len(changes), np.uint64)
            values = np.full(len(changes) + 1, None, object)
            for start in range(0, len(changes), _CHANGES_AT_ONCE):
                stop = min(start + _CHANGES_AT_ONCE, len(changes))
                part = changes[start:stop]
                times[start:stop] = [time for time, _ in part]
                values[start + 1 : stop + 1] = [v if type(v) is int else None for _, v in part]
        is_settled = np.diff(times, append=times[-1:] + 1) != 0
        return times[is_settled], values[np.append(True, is_settled)]


@dataclass
class Scope:
    """An instance of a module."""

    name: str
    _scope: Any
    _path: Path

    @cached_property
    def signals(self) -> dict[str, Signal]:
        signals = (Signal(variable, self._path) for variable in self._scope.vars())
        return {signal.name: signal for signal in signals}


class Dump:
    """``warnings`` says what is wrong with a file of which a part can be read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.warnings: list[str] = []
        with _mapped(path) as data, scratch() as folder, _reading(path):
            # pywellen needs a name that is UTF-8, and finds a ``.hier`` file only beside an .fst.
            copy = folder / "dump.fst"
            is_cut = (vcd_file if vcd_file.is_vcd(data) else fst_file).repair(data, path, copy)
            if not copy.exists():
                copy.symlink_to(path.absolute())
            # Without threads, for which a process that is forked later would wait for ever.
            waveform = pywellen.Waveform(str(copy), multi_threaded=False)  # pyright: ignore[reportAttributeAccessIssue]
            self.scopes = {
                scope.full_name: Scope(scope.full_name, scope, path)
                for scope in waveform.all_scopes()
            }
        if is_cut:
            self.warnings.append(f"{path} was cut short: this is what it holds")
        scale = waveform.timescale
        exponent = scale and scale.unit.to_exponent()
        self.tick_ns = None if exponent is None else scale.factor * Fraction(10) ** (exponent + 9)
        """The unit of its times, if it names one."""
