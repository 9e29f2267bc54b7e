"""Walking the outer axes of a tile."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream

from veclane.isa.config import Config
from veclane.isa.types import MAX_RANK

from .. import buffer
from ..jobs import Indexing, memory_job
from ..lib.logic import below, named, one_hot_choose
from ..lib.pipeline import Pipeline
from ..lib.streams import Stage, fires
from . import layouts


class RowWalker(Stage):
    """Turn a job into its rows, in row-major order, at one a cycle. Latency is four cycles."""

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(memory_job(config), layouts.row(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width, position_bits = self._config.address_bits, buffer.address_bits(self._config)

        walk = stream.Signature(memory_job(self._config)).create(path=("walk",))
        job = walk.p
        m.d.comb += self.i.ready.eq(~walk.valid)
        with m.If(fires(self.i)):
            m.d.sync += [job.eq(self.i.p), walk.valid.eq(1)]

        # An odometer, which is held at zero between jobs.
        columns, *outer = (job.axes[n] for n in range(MAX_RANK))
        wheels = range(len(outer))
        positions = [Signal(position_bits, name=f"position{n}", reset_less=True) for n in wheels]
        offsets = [Signal(width, name=f"offset{n}", reset_less=True) for n in wheels]
        at_end = Signal(len(outer), reset_less=True)
        for n, axis in enumerate(outer):
            turns = fires(walk) & at_end[:n].all()
            following = named(m, f"following{n}", (positions[n] + 1)[:position_bits])
            with m.If(~walk.valid | (turns & at_end[n])):
                m.d.sync += [positions[n].eq(0), offsets[n].eq(0)]
            with m.Elif(turns):
                m.d.sync += [positions[n].eq(following), offsets[n].eq(offsets[n] + axis.stride)]
            with m.If(~walk.valid):
                m.d.sync += at_end[n].eq(self.i.p.axes[n + 1].single)
            with m.Elif(turns):
                m.d.sync += at_end[n].eq(Mux(at_end[n], axis.single, following == axis.last))

        first = Signal(position_bits, reset_less=True)
        last = named(m, "last", (first + columns.last)[:position_bits])
        with m.If(~walk.valid):
            m.d.sync += first.eq(0)
        with m.Elif(walk.ready & (job.rules.indexing == Indexing.EACH_ELEMENT)):
            m.d.sync += first.eq(last + 1)
        with m.If(fires(walk) & at_end.all()):
            m.d.sync += walk.valid.eq(0)

        with Pipeline(m, walk, self.o, in_step=True) as pipe:
            paired = pipe.stage(
                "paired",
                inner=(offsets[0] + offsets[1])[:width],
                outer=(offsets[2] + offsets[3])[:width],
                inside=Cat(below(p, axis.active) for p, axis in zip(positions, outer, strict=True)),
                row_index=one_hot_choose([axis.indexed for axis in outer], positions),
                final=at_end.all(),
                first=first,
                last=last,
                active=columns.active,
                size=job.rules.size,
                index_size=job.rules.index_size,
                indexing=job.rules.indexing,
            )
            summed = pipe.stage(
                "summed",
                offset=(paired.inner + paired.outer)[:width],
                active=Mux(paired.inside.all(), paired.active, 0),
            )
            pipe.stage(
                "placed",
                address=summed.base + summed.offset,
                active_end=summed.first + summed.active,
            )
            pipe.output()
        return m
