"""``select`` and ``select_bits``."""

from amaranth import Module, Mux
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config

from ..lib.logic import merge_bytes
from ..lib.pipeline import Pipeline
from ..lib.streams import Stream
from .plan import VectorBlock, result_layout, step_layout


class Select(VectorBlock):
    """Takes each chosen byte from ``src0``, and the others from ``src1``. Latency is one cycle."""

    i: Stream
    o: Stream

    def __init__(self, config: Config) -> None:
        steps, results = step_layout(config), result_layout(config)
        super().__init__(config, i=In(stream.Signature(steps)), o=Out(stream.Signature(results)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        with Pipeline(m, self.i, self.o) as pipe:
            taken = pipe.stage("taken")
            m.d.comb += [
                self.o.p.data.eq(merge_bytes(taken.chosen, taken.src0, taken.src1)),
                self.o.p.top.eq(Mux(taken.last, self.issue.plan.extent, -1)),
                self.o.p.last.eq(taken.last),
            ]
        return m
