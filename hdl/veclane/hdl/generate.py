"""The lane as one Verilog file."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.resources import files

from amaranth._toolchain.yosys import _BuiltinYosys
from amaranth.back import rtlil
from amaranth.lib.wiring import Component

from veclane.isa.config import Config

from .lane import Lane

TOP = "veclane"

#: Yosys starts each ``always @*`` block with a change to this variable, written as an initialiser.
#: SystemVerilog runs initialisers before any block waits, so under it they would stay X.
_TIME_ZERO_TRIGGER = re.compile(r"reg \\\$auto\$verilog_backend\S+  = 0;")
_TRIGGER_NAME = re.compile(r"\\\$auto\$verilog_backend\S+ ")
#: Yosys leaves the trigger out where it copies a wire to part of a ``reg``.
_UNTRIGGERED_BLOCK = re.compile(r"always @\*\n(.*;)")
#: A wire for an array's element, ``axes[0]``, clashes in Yosys's abc9 with bit 0 of ``axes``.
_INDEX_IN_NAME = re.compile(r"(?<=\S)\[(\d+)\]")


def verilog(config: Config) -> str:
    """The same text for the same configuration, on any machine."""
    settings = "".join(f"//   {name} = {value}\n" for name, value in asdict(config).items())
    header = f"// The veclane vector lane, generated for this configuration:\n{settings}\n"
    return header + _resource("lib/veclane_ram.v") + "\n" + convert(Lane(config), TOP)


def convert(design: Component, name: str) -> str:
    """Any part of the design, without the RAM's own module."""
    with _without_cycle_collection():
        netlist = rtlil.convert(design, name=name, emit_src=False)
    netlist = _INDEX_IN_NAME.sub(r".\1", netlist)
    script = [
        f"read_rtlil <<rtlil\n{netlist}\nrtlil",
        "proc -nomux -norom",
        "write_verilog -noattr",
    ]
    # Always the Yosys that ships with Amaranth, whatever else is installed.
    text = _BuiltinYosys.run(["-q", "-"], "\n".join(script), ignore_warnings=True)
    text = _UNTRIGGERED_BLOCK.sub(r"always @* begin\n    if (time_zero) begin end\n\1\n  end", text)
    text = _TIME_ZERO_TRIGGER.sub("reg time_zero;\n  initial time_zero = 0;", text)
    return _TRIGGER_NAME.sub("time_zero", text)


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
