"""Putting the banks' slices of a line together again."""

from typing import Any

from amaranth import Cat, Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In

from veclane.isa.config import Config

from ...lib.streams import Fifo, SkidBuffer, Stage, chain, fires
from .. import layouts
from . import placement
from .bank import MOST_EVICTIONS, slice_layout


def header_layout(config: Config) -> data.StructLayout:
    """A beat without its bytes, and how they are skewed in the banks."""
    beat = layouts.write_beat(config).members
    kept = {name: shape for name, shape in beat.items() if name not in ("data", "strobe")}
    return data.StructLayout({**kept, "skew": layouts.offset_bits(config)})


class Collector(Stage):
    """Make a beat of each header and the next of every bank's ``slices``. An ``end`` has none.

    It holds no more headers than a bank holds slices.
    """

    slices: Any

    def __init__(self, config: Config) -> None:
        self._config = config
        slices = In(stream.Signature(slice_layout(config))).array(placement.bank_count(config))
        super().__init__(header_layout(config), layouts.write_beat(config), slices=slices)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, slices = self._config, self.slices
        m.submodules.headers = queue = Fifo(self.i.p.shape(), depth=MOST_EVICTIONS)
        headers = chain(m, wiring.flipped(self.i), queue)

        # The banks are far from the bus, so its ``ready`` stops here.
        m.submodules.unskewed = unskewed = SkidBuffer(self.o.p.shape())
        wiring.connect(m, unskewed.o, wiring.flipped(self.o))
        header, beat = headers.p, unskewed.i.p
        supplied = header.end | Cat(port.valid for port in slices).all()
        words = Cat(placement.strobed(port.p.word, port.p.strobe) for port in slices)
        strobes = Cat(port.p.strobe for port in slices)
        m.d.comb += [
            unskewed.i.valid.eq(headers.valid & supplied),
            headers.ready.eq(unskewed.i.ready & supplied),
            *(port.ready.eq(fires(unskewed.i) & ~header.end) for port in slices),
            *(beat[name].eq(header[name]) for name, _ in header.shape() if name != "skew"),
            beat.data.eq(placement.skewed(m, "words", config, words, header.skew)),
            beat.strobe.eq(placement.skewed(m, "strobes", config, strobes, header.skew)),
        ]
        return m
