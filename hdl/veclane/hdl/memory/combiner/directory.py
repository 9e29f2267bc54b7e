"""Which line each set holds, and which lines are on their way to GM."""

from operator import xor
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config, combined_lines

from ...axi import request_layout
from ...jobs import count_bits
from ...lib.logic import named, tree
from ...lib.pipeline import Pipeline
from ...lib.ram import ForwardingRam
from ...lib.streams import Stage, Stream, fires, link
from .. import layouts
from ..tags import hashed

#: Of the hash that chooses a line's bit in a set's Bloom filter.
_FILTER_BITS = 5


class Directory(Stage):
    """Turn each access into an update, which names the line that it evicts. Latency is three.

    A command that reduces asks ``reads`` for each new line. AXI does not order that read after an
    earlier write of the line, so each set remembers what it has evicted:

    - Its last victim is still in the banks, and is restored with no read.
    - Older victims are noted in a Bloom filter. A line that may be one of them waits until their
      writes have been ``answered``.
    """

    reads: Stream
    answered: Signal

    def __init__(self, config: Config) -> None:
        self._config, self._lines = config, combined_lines(config)
        super().__init__(
            layouts.access(config, self._lines),
            layouts.update(config),
            reads=Out(stream.Signature(request_layout(config))),
            answered=In(1),
        )
        # Bursts are numbered, far enough to tell apart those of a command and all in flight.
        bursts = max(count_bits(config), config.outstanding.bit_length() + 2) + 2
        self._planned = Signal(bursts, name="planned")
        self._completed = Signal(bursts, name="completed")

        tag = layouts.line_bits(config) - layouts.set_bits(self._lines)
        history = {
            "has_victim": 1,
            "victim": tag,
            "victim_burst": bursts,
            "older": 1 << _FILTER_BITS,
            "older_burst": bursts,  # the last that wrote any of them
        }
        self._entry = data.StructLayout({"tag": tag, **(history if config.arithmetic else {})})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        access, set_bits = self.i.p, layouts.set_bits(self._lines)
        m.submodules.entries = entries = ForwardingRam(width=self._entry.size, depth=self._lines)
        old: Any = self._entry(entries.rd_data)
        new: Any = Signal(self._entry, name="new_entry")

        updates = link("updates", **self.o.p.shape().members)
        with Pipeline(m, self.i, updates) as pipe:
            reading = pipe.stage(
                "reading",
                allocates=access.replace & ~access.no_allocate,
                bypass=access.no_allocate | (access.beat & ~access.reduces & ~access.replace),
            )
            known = pipe.stage("known", filter_bit=_filter_bit(reading.line[set_bits:]))
            evicts = named(m, "evicts", known.allocates & known.occupied)
            m.d.comb += [
                entries.advance.eq(pipe.advance),
                entries.rd_en.eq(self.i.valid & access.replace & access.occupied),
                entries.rd_addr.eq(access.set),
                entries.wr_en.eq(known.valid & known.allocates),
                entries.wr_addr.eq(known.set),
                entries.wr_data.eq(new),
                new.tag.eq(known.line[set_bits:]),
            ]

            fills = restores = waits = Const(0)
            if self._config.arithmetic:
                fills, restores, suspect = self._consult(m, known, old, new)
                waits = self._await_burst(m, pipe.advance & known.valid, suspect, old.older_burst)
                ends_burst = evicts | (known.bypass & (known.burst.last | ~known.beat))
                with m.If(pipe.advance & known.valid & ends_burst):
                    m.d.sync += self._planned.eq(self._planned + 1)

            passes_beat = known.beat & known.bypass
            decided = pipe.stage(
                "decided",
                actions=layouts.LINE_ACTIONS(Cat(known.bypass, evicts, fills, restores)),
                line=Mux(evicts, hashed(Cat(known.set, old.tag), set_bits), known.line),
                burst=Mux(passes_beat, known.burst.as_value(), _one_beat(known.burst)),
                served=known.served | passes_beat,
                fresh=known.fresh | passes_beat,
                new_line=known.line,
            )
            pipe.output()
            self._read_line(m, updates, decided, waits)
        return m

    def _consult(self, m: Module, known: Any, old: Any, new: Any) -> tuple[Value, Value, Value]:
        """Update a set's history.

        Returns whether the new line is read, is restored, and may be one of the older victims.
        """
        needs_line = known.reduces & known.fresh.any()
        has_victim = known.occupied & old.has_victim
        restores = named(m, "restores", needs_line & has_victim & (old.victim == new.tag))
        fills = named(m, "fills", needs_line & ~restores)

        still_due = Mux(has_victim & self._is_due(old.older_burst), old.older, 0)
        drops_victim = has_victim & ~restores
        m.d.comb += [
            new.has_victim.eq(known.occupied),
            new.victim.eq(old.tag),
            new.victim_burst.eq(self._planned),
            new.older.eq(still_due | Mux(drops_victim, _filter_bit(old.victim), 0)),
            new.older_burst.eq(
                Mux(has_victim, Mux(restores, old.older_burst, old.victim_burst), self._planned)
            ),
        ]
        return fills, restores, fills & has_victim & (old.older & known.filter_bit).any()

    def _await_burst(self, m: Module, starts: Value, suspect: Value, burst: Value) -> Signal:
        """High from the cycle after ``starts`` with a ``suspect`` line, until that is answered."""
        waits = Signal()
        awaited = Signal.like(burst, reset_less=True)
        m.d.sync += waits.eq(waits & self._is_due(awaited))
        with m.If(starts):
            m.d.sync += [waits.eq(suspect & self._is_due(burst)), awaited.eq(burst)]
        with m.If(self.answered):
            m.d.sync += self._completed.eq(self._completed + 1)
        return waits

    def _read_line(self, m: Module, updates: Stream, decided: Any, waits: Value) -> None:
        """An update and its read leave together."""
        fills = updates.p.actions.fill
        m.d.comb += [
            self.reads.valid.eq(updates.valid & fills & ~waits & self.o.ready),
            self.reads.p.address.eq(decided.new_line.shift_left(layouts.offset_bits(self._config))),
            self.o.valid.eq(Mux(fills, fires(self.reads), updates.valid)),
            self.o.p.eq(updates.p),
            updates.ready.eq(fires(self.o)),
        ]

    def _is_due(self, burst: Value) -> Value:
        """Whether that burst's response has yet to come."""
        return ~(burst - self._completed)[len(burst) - 1]


def _filter_bit(tag: Value) -> Value:
    digits = (tag[at : at + _FILTER_BITS] for at in range(0, len(tag), _FILTER_BITS))
    return 1 << tree(xor, digits)


def _one_beat(burst: Any) -> Value:
    return Value.cast(burst.shape().const({"first": 1, "last": 1}))


class WriteThrough(Stage):
    """What stands for the directory in a lane with no lines: every access bypasses the cache."""

    def __init__(self, config: Config) -> None:
        super().__init__(layouts.access(config, 0), layouts.update(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        access, update = self.i.p, self.o.p
        shared = dict(access.shape()).keys() & dict(update.shape()).keys()
        m.d.comb += [
            self.o.valid.eq(self.i.valid),
            self.i.ready.eq(self.o.ready),
            *(update[name].eq(access[name]) for name in sorted(shared)),
            update.served.eq(access.served | access.beat),
            update.actions.bypass.eq(access.replace | access.beat),
        ]
        return m
