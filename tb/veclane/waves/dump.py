"""An FST or VCD file, as scopes of signals."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np
import pywellen

from veclane.toolchain.disk import scratch

from . import fst_file, vcd_file

#: The module that veclane's own benches put beside the lane, with counters since the reset.
COUNTERS_SCOPE = "veclane_tally"


def is_dump(path: Path) -> bool:
    """Whether it is a file that starts as an FST or a VCD file does."""
    if not path.is_file() or not path.stat().st_size:
        return False
    with _mapped(path) as data:
        return vcd_file.is_vcd(data) or fst_file.is_fst(data)


def _mapped(path: Path) -> mmap:
    with path.open("rb") as file:
        return mmap(file.fileno(), 0, access=ACCESS_READ)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in the library is no `Exception`, and has no class that can be imported.
        if not isinstance(error, RuntimeError) and type(error).__name__ != "PanicException":
            raise
        detail = " ".join(str(error).split())[:200]
        raise ValueError(f"{path} is damaged: its reader says {detail!r}") from None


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
            known = ((time, v if type(v) is int else None) for time, v in self._variable.signal)
            changes = np.fromiter(known, [("time", np.uint64), ("value", object)])
        times = changes["time"]
        is_settled = np.diff(times, append=times[-1:] + 1) != 0
        return times[is_settled], np.append(np.array(None), changes["value"][is_settled])


class Dump:
    """Raises `ValueError` if the file holds no waveform. Of one that `is_cut`, a part is read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.stat().st_size and path.is_file():
            raise ValueError(f"{path} is empty")
        if not is_dump(path):
            raise ValueError(f"{path} is not an FST or a VCD file: if it is compressed, unpack it")
        with _mapped(path) as data, scratch() as folder, _reading(path):
            # pywellen needs a name that is UTF-8, and finds a ``.hier`` file only beside an .fst.
            copy = folder / "dump.fst"
            self.is_cut = (vcd_file if vcd_file.is_vcd(data) else fst_file).repair(data, path, copy)
            if not copy.exists():
                copy.symlink_to(path.absolute())
            # Without threads, for which a process that is forked later would wait for ever.
            waveform = pywellen.Waveform(str(copy), multi_threaded=False)  # pyright: ignore[reportAttributeAccessIssue]
            self.scopes: dict[str, dict[str, Signal]] = {}
            for scope in waveform.all_scopes():
                signals = (Signal(variable, path) for variable in scope.vars())
                self.scopes[scope.full_name] = {signal.name: signal for signal in signals}
        scale = waveform.timescale
        exponent = scale and scale.unit.to_exponent()
        self.tick_ns = None if exponent is None else scale.factor * Fraction(10) ** (exponent + 9)
        """The unit of its times, if it names one."""
