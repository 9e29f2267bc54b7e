"""The lane as one Verilog file."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib.metadata import version
from importlib.resources import files

from amaranth.lib.wiring import Component

from veclane.isa.config import Config

from . import backend
from .hierarchy import Verilog
from .lane import Lane
from .symbols import RAM, TOP


def verilog(config: Config) -> Verilog:
    """The same text for the same configuration and release, on any machine."""
    settings = "".join(f"//   {name} = {value:d}\n" for name, value in asdict(config).items())
    header = (
        "// SPDX-License-Identifier: Apache-2.0\n"
        f"// The veclane vector lane, release {version('veclane')}, for this configuration:\n"
        f"{settings}\n"
    )
    lane = convert(Lane(config))
    return replace(lane, text=header + lane.text)


def convert(design: Component) -> Verilog:
    """Any part of the lane, as the top module, after the RAM's module."""
    with _without_cycle_collection():
        part = backend.convert(design, TOP)
    return replace(part, text=f"{ram()}\n{part.text}")


def ram() -> str:
    """The module that every RAM is an instance of."""
    return _resource(f"lib/{RAM}.v")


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
