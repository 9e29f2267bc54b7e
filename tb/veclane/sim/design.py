"""The Verilog to simulate, generated once for each configuration and state of the sources."""

import json
import os
import sys
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from veclane.hdl.symbols import NO_PROBES, RAM_CHECKS, TOP
from veclane.isa.config import Config
from veclane.toolchain import cache, process

from . import monitor
from .errors import SimulationError

_SOURCE_PACKAGES = ("veclane.hdl", "veclane.isa")

# A fresh process sees the very sources that the key was made from, and spares this one Amaranth.
_GENERATE = """
import json, pathlib, sys
from veclane.hdl.generate import verilog
from veclane.isa.config import Config
pathlib.Path(sys.argv[1]).write_bytes(verilog(Config(**json.loads(sys.argv[2]))).encode())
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
        return (f"-D{RAM_CHECKS}", *([] if waves else [f"-D{NO_PROBES}"]))


def verilog_file(config: Config) -> Path:
    """The cached Verilog of a configuration."""
    name, sources = f"{TOP}.v", _sources_digest()

    def generate(folder: Path) -> None:
        process.call(
            [sys.executable, "-P", "-c", _GENERATE, folder / name, json.dumps(asdict(config))],
            failure="could not generate the Verilog",
            error=SimulationError,
            env={**os.environ, **process.python_path()},
        )
        if _sources_digest() != sources:
            raise SimulationError("the design's sources changed while it was built: run again")

    key = cache.digest(sources, config, version("amaranth"))
    return cache.cached("verilog", key, generate) / name


def given_file(text: bytes) -> Path:
    """A cached file with a user's own Verilog."""
    name = f"{TOP}.v"
    folder = cache.cached("given", cache.digest(text), lambda to: (to / name).write_bytes(text))
    return folder / name


def _sources_digest() -> str:
    parts = []
    for package in _SOURCE_PACKAGES:
        spec = find_spec(package)
        assert spec is not None and spec.submodule_search_locations is not None
        for folder in map(Path, spec.submodule_search_locations):
            for path in sorted(folder.rglob("[!.]*")):
                if path.suffix in (".py", ".v"):
                    parts += [path.relative_to(folder).as_posix(), path.read_bytes()]
    return cache.digest(*parts)
