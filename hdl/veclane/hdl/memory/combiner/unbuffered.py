"""The write combiner of a lane with no lines."""

from operator import or_

from amaranth import Cat, Module, Mux

from veclane.isa.config import Config

from ...lib.logic import named, pairs, tree
from ...lib.pipeline import Pipeline
from ...lib.streams import Stage, link
from .. import layouts
from .placement import lane_strobes, lane_words, overwritten, strobed, widened


class UnbufferedCombiner(Stage):
    """Merge the lanes of each update into one beat. Latency is two cycles."""

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(layouts.loaded_update(config), layouts.write_beat(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, update = self._config, self.i.p
        offsets = list(update.offsets)
        lost = overwritten(pairs(offsets, lambda a, b: a == b), update.served)

        beats = link("combined", **self.o.p.shape().members, sends=1)
        with Pipeline(m, self.i, beats, in_step=True) as pipe:
            placed = pipe.stage(
                "placed",
                words=lane_words(config, update),
                strobes=lane_strobes(config, update, offsets),
                lost=lost,
                sends=Cat(update.actions.bypass, update.end).any(),
            )
            strobes = [
                named(m, f"strobe{n}", Mux(placed.lost[n], 0, strobe))
                for n, strobe in enumerate(placed.strobes)
            ]
            words = (widened(word, len(update.data)) for word in placed.words)
            pipe.stage(
                "merged", data=tree(or_, map(strobed, words, strobes)), strobe=tree(or_, strobes)
            )
            pipe.output()

        m.d.comb += [
            self.o.valid.eq(beats.valid & beats.p.sends),
            self.o.p.eq(beats.p),
            beats.ready.eq(self.o.ready),
        ]
        return m
