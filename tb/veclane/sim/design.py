"""The Verilog to simulate, generated once for each configuration and state of the sources."""

import os
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Self

from veclane.hdl.hierarchy import Verilog
from veclane.hdl.symbols import NO_PROBES, RAM_CHECKS
from veclane.isa.config import Config
from veclane.toolchain import cache, process
from veclane.toolchain.sources import source_digest

from . import monitor
from .errors import BuildError
from .user_verilog import FILE_NAME, UserVerilog

_SOURCE_PACKAGES = ("hdl", "isa")
_TABLE = "hierarchy.pickle"
_NAME_DIGITS = 12

# A fresh process sees the very sources that the key was made from, and spares this one Amaranth.
_GENERATE = """
import pathlib, pickle, sys
from veclane.hdl.generate import verilog
from veclane.isa.config import Config
lane = verilog({config!r})
pathlib.Path(sys.argv[1]).write_bytes(lane.text.encode())
pathlib.Path(sys.argv[2]).write_bytes(pickle.dumps(lane))
"""


@dataclass(frozen=True)
class Watcher:
    """A module without ports that runs beside the lane, and names its signals ``veclane.NAME``.

    What it writes to a file ``STEM.log`` is returned by `simulate`.
    """

    module: str
    text: str


@dataclass(frozen=True)
class Design:
    """What a simulator is built from, and how it is started."""

    verilog: Path
    watchers: tuple[Watcher, ...] = ()
    code_coverage: bool = False
    """Have Verilator count lines and toggles."""
    short_runs: bool = False
    """Have Verilator's program run about a tenth slower, and compile in half the time."""
    backdoor: bool = True
    """Use it if the design has one. Otherwise UB is filled and read back with commands."""
    plusargs: tuple[str, ...] = ()
    user: UserVerilog | None = None
    """The files that ``verilog`` was joined from."""

    @classmethod
    def of(cls, config: Config, user: UserVerilog | None = None) -> Self:
        """The generated lane, or else the user's."""
        return cls(user.joined_file() if user else verilog_file(config), user=user)

    def __str__(self) -> str:
        return str(self.user or self.verilog)

    def watched(self, watcher: Watcher) -> Self:
        return replace(self, watchers=tuple(dict.fromkeys((*self.watchers, watcher))))

    def monitored(self, config: Config) -> Self:
        """With the bus monitor among its watchers."""
        return self.watched(Watcher(monitor.MODULE, monitor.verilog(config)))

    def sources(self) -> dict[str, bytes]:
        """The files to compile, by name."""
        watchers = {f"{watcher.module}.sv": watcher.text.encode() for watcher in self.watchers}
        return {FILE_NAME: self.verilog.read_bytes(), **watchers}

    def macros(self, *, waves: bool) -> tuple[str, ...]:
        """The options that define the Verilog's macros, for either simulator."""
        needs_probes = waves or not is_generated(self.verilog)
        return (f"-D{RAM_CHECKS}", *([] if needs_probes else [f"-D{NO_PROBES}"]))

    def write_data_files(self, folder: Path) -> None:
        for name, data in self.user.data.items() if self.user else ():
            (folder / name).write_bytes(data)

    def with_own_lines(self, message: str) -> str:
        return self.user.with_own_lines(message) if self.user else message


def verilog_file(config: Config) -> Path:
    """The cached Verilog of a configuration."""
    script, sources = _GENERATE.format(config=config), source_digest(*_SOURCE_PACKAGES)

    def generate(folder: Path) -> None:
        process.call(
            [sys.executable, "-P", "-c", script, folder / FILE_NAME, folder / _TABLE],
            failure="could not generate the Verilog",
            error=BuildError,
            env={**os.environ, **process.python_path()},
        )
        if source_digest(*_SOURCE_PACKAGES) != sources:
            raise BuildError("the design's sources changed while it was built: run again")

    key = cache.digest(sources, config, version("amaranth"), version("veclane"))
    return cache.cached("verilog", key, generate) / FILE_NAME


def design_name(user: UserVerilog | None, config: Config | None) -> str:
    """Tells designs apart. The lanes that these sources generate are one design, of any size."""
    if user and user.text != verilog_file(user.config(config)).read_text(encoding="utf-8"):
        return f"your Verilog {cache.digest(user.text)[:_NAME_DIGITS]}"
    return f"veclane {version('veclane')} {source_digest(*_SOURCE_PACKAGES)[:_NAME_DIGITS]}"


def hierarchy(config: Config) -> Verilog:
    """The generated Verilog of a configuration, with its table of signals."""
    return _load(verilog_file(config).with_name(_TABLE))


@lru_cache(maxsize=8)
def _load(table: Path) -> Verilog:
    return pickle.loads(table.read_bytes())


def is_generated(verilog: Path) -> bool:
    """Whether it is a `verilog_file`, and so is known to be unedited."""
    return verilog.with_name(_TABLE).exists()


def signal_finder(config: Config, verilog: Path | None) -> Callable[[str], tuple[int, str]]:
    """Gives a signal's width, and how a watcher reads it in the generated lane or in ``verilog``.

    The finder raises `ValueError` if the generated lane has no such signal. Whether ``verilog``
    has it is for the simulator to say, by a `BuildError`.
    """
    table = hierarchy(config)
    # An edit may have changed what a probe is made of, so only its name can be relied on.
    by_name = verilog is not None and not is_generated(verilog)

    def find(name: str) -> tuple[int, str]:
        signal = table.find(name)
        return signal.width, signal.reference if by_name else signal.expression

    return find
