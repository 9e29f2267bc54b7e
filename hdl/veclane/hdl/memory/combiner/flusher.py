"""Writing out a command's lines at its end."""

from amaranth import Module, Mux, Signal

from veclane.isa.config import Config, combined_lines

from ...lib.logic import named
from ...lib.streams import Fifo, Stage, fires
from .. import layouts


class Flusher(Stage):
    """Before each ``end``, add an access that replaces the line of each set in use, with no lane.

    Such an access has ``beat`` set if beats filled the lines. There is no latency.
    """

    def __init__(self, config: Config) -> None:
        self._lines = combined_lines(config)
        access = layouts.access(config, self._lines)
        super().__init__(access, access)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        access, out = self.i.p, self.o.p
        m.submodules.open_sets = open_sets = Fifo(len(access.set), depth=self._lines)
        flushing = named(m, "flushing", access.end & ~open_sets.empty)
        opens_set = access.replace & ~access.occupied & ~access.no_allocate
        m.d.comb += [
            self.o.valid.eq(self.i.valid & (~flushing | open_sets.o.valid)),
            self.i.ready.eq(self.o.ready & ~flushing),
            open_sets.i.valid.eq(fires(self.i) & opens_set),
            open_sets.i.p.eq(access.set),
            open_sets.o.ready.eq(self.i.valid & access.end & self.o.ready),
        ]

        holds_beats = Signal(reset_less=True)
        with m.If(open_sets.i.valid):
            m.d.sync += holds_beats.eq(access.beat)
        m.d.comb += [
            out.eq(access),
            out.set.eq(Mux(flushing, open_sets.o.p, access.set)),
            out.beat.eq(Mux(flushing, holds_beats, access.beat)),
            out.replace.eq(access.replace | flushing),
            out.occupied.eq(access.occupied | flushing),
            *(out[flag].eq(access[flag] & ~flushing) for flag in ("first", "final", "end")),
        ]
        return m
