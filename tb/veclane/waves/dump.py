"""An FST or VCD file, as scopes of signals."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pywellen

from .salvage import UnreadableDump, whole_part

#: The module that veclane's own benches put beside the lane, with counts since the reset.
COUNTERS_SCOPE = TALLY = "veclane_tally"

_CHANGES_AT_ONCE = 1 << 16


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
        """By name, without the backslash of an escaped one."""
        return {var.name.lstrip("\\"): Signal(var, self._path) for var in self._scope.vars()}


class Dump:
    """``warnings`` says what is wrong with a file of which a part can be read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.warnings: list[str] = []
        with whole_part(path) as (whole, is_cut), _reading(path):
            # Without threads, for which a process that is forked later would wait for ever.
            waveform = pywellen.Waveform(str(whole), multi_threaded=False)  # pyright: ignore[reportAttributeAccessIssue]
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
