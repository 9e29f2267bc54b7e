"""Having Amaranth turn a design into its netlist of bits.

This file and `reader` are the only ones that use Amaranth's internals, which have no type stubs.
"""

from importlib import import_module
from typing import Any

from amaranth import ClockDomain, Value
from amaranth.lib.wiring import Component, In

nir: Any = import_module("amaranth.hdl._nir")
_ir: Any = import_module("amaranth.hdl._ir")
_xfrm: Any = import_module("amaranth.hdl._xfrm")


def elaborate(design: Component, name: str) -> Any:
    """The first steps of Amaranth's ``build_netlist``. The rest take long, and are not needed."""
    inward, outward = _ir.PortDirection.Input, _ir.PortDirection.Output
    ports = [
        ("__".join(map(str, path)), Value.cast(value), inward if member.flow == In else outward)
        for path, member, value in design.signature.flatten(design)
    ]
    fragment = _ir.Fragment.get(design, None)
    for domain in fragment._propagate_domains(ClockDomain):
        ports += [(signal.name, signal, inward) for signal in (domain.clk, domain.rst)]
    netlist = nir.Netlist()
    _ir._emit_netlist(netlist, _ir.Design(_SharingLowerer()(fragment), ports, hierarchy=(name,)))
    return netlist


class _SharingLowerer(_xfrm.DomainLowerer):
    """Amaranth's own would copy an expression, and all below it, for each use of it."""

    def __init__(self) -> None:
        super().__init__()
        self._copies: dict[int, Value] = {}

    def on_fragment(self, fragment: Any) -> Any:
        """Each module has its own copies, so that none computes anything for another."""
        outer, self._copies = self._copies, {}
        lowered = super().on_fragment(fragment)
        self._copies = outer
        return lowered

    def on_value(self, value: Value) -> Value:
        if id(value) not in self._copies:
            self._copies[id(value)] = super().on_value(value)
        return self._copies[id(value)]
