"""Amaranth's netlist, written as Verilog that is quick to compile and to simulate.

Amaranth's own back end gives each register two ``always`` blocks and each operator a wire, which an
event-driven simulator pays for in every cycle. This one gives each module one clocked block, and
writes an expression where it is used, unless that block would work it out in every cycle. It takes
the part of the language that the lane is written in, and refuses the rest.
"""

from amaranth.lib.wiring import Component

from ..hierarchy import Verilog
from .elaboration import elaborate
from .modules import write
from .reader import read
from .simplify import simplify


def convert(design: Component, name: str) -> Verilog:
    """The modules of ``design``, of which the top one is called ``name``."""
    return write(simplify(read(elaborate(design, name))))
