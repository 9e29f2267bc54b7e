"""The Verilog to simulate, generated once for each configuration and state of the sources."""

import json
import os
import sys
from dataclasses import asdict
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from veclane.hdl.symbols import NO_PROBES, RAM_CHECKS, TOP
from veclane.isa.config import Config

from . import cache, process
from .errors import SimulationError

_SOURCE_PACKAGES = ("veclane.hdl", "veclane.isa")

# A fresh process sees the very sources that the key was made from, and spares this one Amaranth.
_GENERATE = """
import json, pathlib, sys
from veclane.hdl.generate import verilog
from veclane.isa.config import Config
pathlib.Path(sys.argv[1]).write_bytes(verilog(Config(**json.loads(sys.argv[2]))).encode())
"""


def verilog_file(config: Config) -> Path:
    """The cached Verilog of a configuration."""
    name, sources = f"{TOP}.v", _sources_digest()

    def generate(folder: Path) -> None:
        process.call(
            [sys.executable, "-P", "-c", _GENERATE, folder / name, json.dumps(asdict(config))],
            failure="could not generate the Verilog",
            env={**os.environ, **process.python_path()},
        )
        if _sources_digest() != sources:
            raise SimulationError("the design's sources changed while it was built: run again")

    key = cache.digest(sources, config, version("amaranth"))
    return cache.cached("verilog", key, generate) / name


def macros(*, waves: bool) -> tuple[str, ...]:
    """The options that define the Verilog's macros, for either simulator."""
    return (f"-D{RAM_CHECKS}",) if waves else (f"-D{RAM_CHECKS}", f"-D{NO_PROBES}")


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
