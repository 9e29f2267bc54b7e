"""``select`` and ``select_bits``."""

from amaranth import Module

from ..lib.logic import merge_bytes
from ..lib.pipeline import Pipeline
from .plan import Datapath


class Select(Datapath):
    """Takes each chosen byte from ``src0``, and the others from ``src1``. Latency is one cycle."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        with Pipeline(m, self.i, self.o) as pipe:
            taken = pipe.stage("taken")
            m.d.comb += [
                self.o.p.data.eq(merge_bytes(taken.chosen, taken.src0, taken.src1)),
                self.o.p.last.eq(taken.last),
            ]
        return m
