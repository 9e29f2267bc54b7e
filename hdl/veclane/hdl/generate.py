"""The lane as one Verilog file."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.resources import files

from amaranth.lib.wiring import Component

from veclane.isa.config import Config

from . import backend
from .lane import Lane
from .symbols import TOP


def verilog(config: Config) -> str:
    """The same text for the same configuration, on any machine."""
    settings = "".join(f"//   {name} = {value}\n" for name, value in asdict(config).items())
    header = f"// The veclane vector lane, generated for this configuration:\n{settings}\n"
    return header + _resource("lib/veclane_ram.v") + "\n" + convert(Lane(config), TOP)


def convert(design: Component, name: str) -> str:
    """Any part of the design, without the RAM's own module."""
    with _without_cycle_collection():
        return backend.convert(design, name)


def waivers() -> str:
    """Verilator's lint waivers for `verilog`, each with its reason."""
    return _resource("veclane.vlt")


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Amaranth makes an object for every bit, and scanning them would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _resource(name: str) -> str:
    return files("veclane.hdl").joinpath(name).read_text(encoding="utf-8")
