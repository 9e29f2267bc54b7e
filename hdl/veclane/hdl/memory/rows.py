"""Walking the outer axes of a tile."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream

from veclane.isa.config import Config
from veclane.isa.types import MAX_RANK

from .. import buffer
from ..jobs import Indexing, memory_job
from ..lib.logic import one_hot_choose
from ..lib.pipeline import Pipeline
from ..lib.streams import Filter, fires
from . import layouts


class RowWalker(Filter):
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

        # An odometer. After a job's last row every wheel is back at zero.
        columns, *outer = (job.axes[n] for n in range(MAX_RANK))
        positions = [Signal(position_bits, name=f"position{n}") for n in range(len(outer))]
        offsets = [Signal(width, name=f"offset{n}") for n in range(len(outer))]
        at_end = Signal(len(outer))
        m.d.comb += at_end.eq(Cat(p == axis.last for p, axis in zip(positions, outer, strict=True)))
        for n, axis in enumerate(outer):
            with m.If(fires(walk) & at_end[:n].all()):
                with m.If(at_end[n]):
                    m.d.sync += [positions[n].eq(0), offsets[n].eq(0)]
                with m.Else():
                    m.d.sync += positions[n].eq(positions[n] + 1)
                    m.d.sync += offsets[n].eq(offsets[n] + axis.stride)

        first = Signal(position_bits)
        with m.If(fires(walk)):
            with m.If(at_end.all()):
                m.d.sync += [walk.valid.eq(0), first.eq(0)]
            with m.Elif(job.rules.indexing == Indexing.EACH_ELEMENT):
                m.d.sync += first.eq(first + columns.last + 1)

        with Pipeline(m, walk, self.o) as pipe:
            paired = pipe.stage(
                "paired",
                inner=(offsets[0] + offsets[1])[:width],
                outer=(offsets[2] + offsets[3])[:width],
                inside=Cat(p < axis.active for p, axis in zip(positions, outer, strict=True)),
                row_index=one_hot_choose([axis.indexed for axis in outer], positions),
                final=at_end.all(),
                first=first,
                last=first + columns.last,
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
