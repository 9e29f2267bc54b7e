"""Compiling a design with Icarus."""

from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.isa.config import Config
from veclane.toolchain import tools

from ... import harness
from ...design import Design, is_generated
from ...user_verilog import FILE_NAME
from ...waves import Recording
from ..compile import compiled
from .idle import skipping_idle_blocks

_OPTIONS = ("-g2012", "-s", TOP, "-s", "veclane_waves")
_DUMPER = Path(__file__).parents[2] / "waves.v"
_STORAGE = Path(__file__).with_name("storage.sv")
_COMPILED = "design.vvp"


def build(design: Design, config: Config, waves: Recording | None) -> Path:
    """The design with the harness and the bus monitor."""
    harnessed = design.monitored(config).watched(harness.watcher(config, _STORAGE))
    return compile_design(harnessed, waves=bool(waves), skip_idle=is_generated(design.verilog))


def elaborate(design: Design, config: Config) -> None:
    """Raise `BuildError` if the design or its watchers name anything that is not there."""
    build(design, config, None)


def compile_design(design: Design, *, waves: bool, skip_idle: bool = False) -> Path:
    """Each watcher is a top module of its own."""
    tool = tools.find("icarus")
    roots = [f"-s{watcher.module}" for watcher in design.watchers]
    options = (*_OPTIONS, *roots, *design.macros(waves=waves))
    # The dumper comes first, so that its timescale holds for the design.
    sources = {_DUMPER.name: _DUMPER.read_bytes(), **design.sources()}
    if skip_idle:
        sources[FILE_NAME] = skipping_idle_blocks(sources[FILE_NAME])
    command = [tool.path, *options, "-o", _COMPILED, *sources]
    return compiled(tool, design, sources, [command], _COMPILED)
