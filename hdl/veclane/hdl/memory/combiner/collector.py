"""Putting the banks' slices of a line together again."""

from typing import Any

from amaranth import Cat, Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In

from veclane.isa.config import Config

from ...lib.pipeline import Pipeline
from ...lib.streams import Fifo, Stage, chain, fires, link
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

        joined = link("joined", **headers.p.shape().members)
        supplied = headers.p.end | Cat(port.valid for port in slices).all()
        m.d.comb += [
            joined.valid.eq(headers.valid & supplied),
            joined.p.eq(headers.p),
            headers.ready.eq(joined.ready & supplied),
            *(port.ready.eq(fires(joined) & ~headers.p.end) for port in slices),
        ]

        with Pipeline(m, joined, self.o, in_step=True) as pipe:
            words = Cat(placement.strobed(port.p.word, port.p.strobe) for port in slices)
            strobes = Cat(port.p.strobe for port in slices)
            pipe.stage(
                "unskewed",
                data=placement.skewed(m, "words", config, words, joined.p.skew),
                strobe=placement.skewed(m, "strobes", config, strobes, joined.p.skew),
            )
            pipe.output()
        return m
