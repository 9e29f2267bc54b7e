"""Walking the outer axes of a tile."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream

from veclane.isa.config import Config
from veclane.isa.types import MAX_RANK

from ..jobs import memory_job
from ..lib.logic import below, choose, named
from ..lib.pipeline import Pipeline
from ..lib.streams import Stage, Stream, fires
from . import layouts

#: The outer axes are the wheels of an odometer, of which wheel 0 turns fastest.
_WHEELS = range(MAX_RANK - 1)


class RowWalker(Stage):
    """Turn a job into its rows, in row-major order, at one a cycle. Latency is three cycles."""

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(memory_job(config), layouts.row(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        walk = stream.Signature(memory_job(self._config)).create(path=("walk",))
        job = walk.p
        columns, *outer = (job.axes[n] for n in range(MAX_RANK))
        at_end, inside = self._count(m, walk, outer)
        turns = Cat(at_end[:n].all() for n in _WHEELS)
        indexed = Cat(axis.indexed for axis in outer)

        # The outermost wheel that turned to reach this row.
        wheel = Signal(range(len(_WHEELS)), reset_less=True)
        opens = Signal(reset_less=True)
        m.d.comb += self.i.ready.eq(~walk.valid)
        with m.If(fires(self.i)):
            m.d.sync += [job.eq(self.i.p), walk.valid.eq(1), opens.eq(1), wheel.eq(_WHEELS[-1])]
        with m.If(fires(walk)):
            m.d.sync += [walk.valid.eq(~at_end.all()), opens.eq(0)]
            for n in _WHEELS:
                with m.If(turns[n]):
                    m.d.sync += wheel.eq(n)

        with Pipeline(m, walk, self.o, in_step=True) as pipe:
            stepped = pipe.stage(
                "stepped",
                wheel=wheel,
                step=Mux(opens, job.base, choose(wheel, [axis.stride for axis in outer])),
                inside=inside,
                final=at_end.all(),
                last=columns.last,
                active=columns.active,
                next_index=(indexed & turns).any(),
                first_index=(indexed & turns & at_end).any(),
                size=job.rules.size,
                index_size=job.rules.index_size,
                indexing=job.rules.indexing,
            )
            placed = pipe.stage("placed", active=Mux(stepped.inside.all(), stepped.active, 0))
            placed.address = self._place(m, stepped, pipe.advance, fires(walk) & opens)
            pipe.output()
        return m

    def _count(self, m: Module, walk: Stream, axes: list[Any]) -> tuple[Value, Value]:
        """Whether each wheel is at its last position, and whether at an active one."""
        at_end = Signal(len(axes), reset_less=True)
        inside = []
        for n, axis in enumerate(axes):
            # The position plus one.
            count = Signal(len(axis.active), name=f"count{n}", reset_less=True)
            turns = named(m, f"turns{n}", fires(walk) & at_end[:n].all())
            with m.If(~walk.valid | (turns & at_end[n])):
                m.d.sync += count.eq(1)
            with m.Elif(turns):
                m.d.sync += count.eq(count + 1)
            with m.If(~walk.valid):
                m.d.sync += at_end[n].eq(self.i.p.axes[n + 1].single)
            with m.Elif(turns):
                m.d.sync += at_end[n].eq(Mux(at_end[n], axis.single, count[:-1] == axis.last))
            inside.append(~below(axis.active, count))
        return at_end, Cat(inside)

    def _place(self, m: Module, row: Any, advance: Value, opening: Value) -> Signal:
        """A row's address is one step from where its wheel, or one outside that, last turned.

        So one adder serves all wheels. A job's first row steps from 0 to the base.
        """
        starts = [Signal.like(row.step, name=f"start{n}", reset_less=True) for n in _WHEELS]
        address = named(m, "address", (choose(row.wheel, starts) + row.step)[: len(row.step)])
        for n, start in enumerate(starts):
            with m.If(advance & row.valid & (row.wheel >= n if n else 1)):
                m.d.sync += start.eq(address)
        with m.If(opening):
            m.d.sync += starts[-1].eq(0)
        return starts[0]
