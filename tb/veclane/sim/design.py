"""The Verilog to simulate, generated once for each configuration and state of the sources."""

import json
import os
import pickle
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

from veclane.hdl.hierarchy import Verilog
from veclane.hdl.symbols import NO_PROBES, RAM_CHECKS, TOP
from veclane.isa.config import Config
from veclane.toolchain import cache, process
from veclane.toolchain.sources import source_digest

from . import monitor
from .errors import SimulationError

_SOURCE_PACKAGES = ("hdl", "isa")
_TABLE = "hierarchy.pickle"

# A fresh process sees the very sources that the key was made from, and spares this one Amaranth.
_GENERATE = """
import json, pathlib, pickle, sys
from veclane.hdl.generate import verilog
from veclane.isa.config import Config
lane = verilog(Config(**json.loads(sys.argv[1])))
pathlib.Path(sys.argv[2]).write_bytes(lane.text.encode())
pathlib.Path(sys.argv[3]).write_bytes(pickle.dumps(lane))
"""


@dataclass(frozen=True)
class Watcher:
    """A module without ports that runs beside the lane, and names its signals ``veclane.NAME``.

    What it writes to a file ``STEM.log`` comes back in `Session.logs`.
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
    backdoor: bool = True
    """Without one, as in a netlist, UB is filled and read back with commands."""
    plusargs: tuple[str, ...] = ()

    def monitored(self, config: Config) -> "Design":
        """With the bus monitor among its watchers."""
        watcher = Watcher(monitor.MODULE, monitor.verilog(config))
        return (
            self if watcher in self.watchers else replace(self, watchers=(*self.watchers, watcher))
        )

    def sources(self) -> dict[str, bytes]:
        """The files to compile, by name."""
        watchers = {f"{watcher.module}.sv": watcher.text.encode() for watcher in self.watchers}
        return {f"{TOP}.v": self.verilog.read_bytes(), **watchers}

    def macros(self, *, waves: bool) -> tuple[str, ...]:
        """The options that define the Verilog's macros, for either simulator."""
        needs_probes = waves or not self.verilog.with_name(_TABLE).exists()
        return (f"-D{RAM_CHECKS}", *([] if needs_probes else [f"-D{NO_PROBES}"]))


def verilog_file(config: Config) -> Path:
    """The cached Verilog of a configuration."""
    name, sources = f"{TOP}.v", source_digest(*_SOURCE_PACKAGES)

    def generate(folder: Path) -> None:
        process.call(
            [
                sys.executable,
                "-P",
                "-c",
                _GENERATE,
                json.dumps(asdict(config)),
                folder / name,
                folder / _TABLE,
            ],
            failure="could not generate the Verilog",
            error=SimulationError,
            env={**os.environ, **process.python_path()},
        )
        if source_digest(*_SOURCE_PACKAGES) != sources:
            raise SimulationError("the design's sources changed while it was built: run again")

    key = cache.digest(sources, config, version("amaranth"), version("veclane"))
    return cache.cached("verilog", key, generate) / name


def hierarchy(config: Config) -> Verilog:
    """The generated Verilog of a configuration, with its table of signals."""
    return _load(verilog_file(config).with_name(_TABLE))


@lru_cache(maxsize=8)
def _load(table: Path) -> Verilog:
    return pickle.loads(table.read_bytes())


def signal_finder(config: Config, verilog: Path | None) -> Callable[[str], tuple[int, str]]:
    """Gives a signal's width, and how a watcher reads it in the generated lane or in ``verilog``.

    The finder raises `ValueError` if there is no such signal.
    """
    table = hierarchy(config)
    is_generated = verilog in (None, verilog_file(config))
    text = "" if verilog is None or is_generated else verilog.read_text(errors="replace")

    def find(name: str) -> tuple[int, str]:
        signal = table.find(name)
        if is_generated:
            return signal.width, signal.expression
        # An edit may have changed what a probe is made of, so only its name can be relied on.
        path = name.removeprefix(f"{TOP}.").split(".")
        if signal.reference.rpartition("\\")[2].split(".")[-1].strip() not in text or (
            path[0] in table.modules and table.modules[path[0]].name not in text
        ):
            raise ValueError(f"the lane has no signal {name}")
        return signal.width, signal.reference

    return find


def given_file(text: bytes) -> Path:
    """A cached file with a user's own Verilog."""
    name = f"{TOP}.v"
    folder = cache.cached("given", cache.digest(text), lambda to: (to / name).write_bytes(text))
    return folder / name
