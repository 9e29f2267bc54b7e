"""Folding a memory op's axis records into its job."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.command import Axis, Dialect, Head
from veclane.isa.config import Config
from veclane.isa.types import MAX_RANK

from ..jobs import axis_layout, count_bits
from ..lib.logic import below, delayed
from ..lib.multiply import MultiplyAdd
from ..traits import TRAITS
from .counts import capped, product
from .records import layout_of


class AxisAccumulator(wiring.Component):
    """Accumulate what a tile's axes add up to, outermost first.

    ``begin`` starts a tile at ``pointer``. ``fold`` adds ``axis``, which must have been steady
    for `LATENCY` cycles. Axes that are never given have length 1.
    """

    LATENCY = 1 + MultiplyAdd.LATENCY

    head: Any
    traits: Any
    pointer: Signal
    axis: Any
    begin: Signal
    fold: Signal
    folded: Signal
    base: Signal
    axes: Any
    index_stride: Signal
    unit_stride: Signal
    elements: Signal
    indices: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "head": In(layout_of(Head)),
                "traits": In(TRAITS),
                "pointer": In(config.address_bits),
                "axis": In(layout_of(Axis)),
                "begin": In(1),
                "fold": In(1),
                "folded": Out(range(MAX_RANK + 1)),  # axes so far
                "base": Out(config.address_bits),
                "axes": Out(data.ArrayLayout(axis_layout(config), MAX_RANK)),
                "index_stride": Out(config.address_bits),
                "unit_stride": Out(1),  # of the last axis
                "elements": Out(count_bits(config) + 1),
                "indices": Out(count_bits(config) + 1),  # the length of the indexed axis
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, head, axis = self._config, self.head, self.axis
        width = config.address_bits

        is_dim = self.traits.indexed & (self.folded == head.dim)
        indexed = delayed(m, "indexed", is_dim)
        only_places_tile = is_dim & (self.traits.slice_indexed | (head.dialect == Dialect.DEVICE))
        start = delayed(m, "start", Mux(only_places_tile, 0, axis.start[:width]))
        stride = delayed(m, "stride", (axis.stride[:width] << head.dtype[:2])[:width])
        m.submodules.offset = offset = MultiplyAdd(a_width=width, width=width)
        m.d.comb += [
            offset.a.eq(start),
            offset.b.eq(stride),
            offset.c.eq(self.base),
        ]

        size = delayed(m, "size", capped(config, axis.size))
        span = delayed(m, "span", axis.end - axis.start)
        reach = delayed(m, "reach", Mux(span[-1], 0, capped(config, span[:-1])))
        active = delayed(m, "active", Mux(below(reach, size), reach, size))
        elements = product(m, "product", self.elements, size)

        new = Signal(axis_layout(config))
        m.d.comb += [
            new.last.eq(size - 1),
            new.single.eq(size == 1),
            new.active.eq(active),
            new.stride.eq(stride),
            new.indexed.eq(indexed),
        ]
        with m.If(self.begin):
            m.d.sync += [
                self.folded.eq(0),
                self.base.eq(self.pointer),
                self.axes.eq(self.axes.shape().const([{"single": 1, "active": 1}] * MAX_RANK)),
                self.index_stride.eq(0),
                self.elements.eq(1),
            ]
        with m.Elif(self.fold):
            m.d.sync += [
                self.folded.eq(self.folded + 1),
                self.base.eq(offset.o),
                self.axes.eq(Cat(new, self.axes)),
                self.unit_stride.eq(axis.stride[:width] == 1),
                self.elements.eq(elements),
            ]
            with m.If(indexed):
                m.d.sync += [self.index_stride.eq(stride), self.indices.eq(size)]
        # One synchronous reset for both causes, which costs no gate for each bit.
        with m.If(self.begin | (self.fold & indexed)):
            m.d.sync += self.axes[0].stride.eq(0)
        return m
