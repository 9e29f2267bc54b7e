"""The performance counters."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.registers import COUNTERS, CYCLE_CLASSES, REGISTER_BITS

from .frontend.dispatcher import COMPLETIONS
from .lib.logic import choose, count_ones, delayed, lowest_one, named
from .lib.ram import Ram
from .memory.unit import activity_layout

#: A counter's place in `COUNTERS`, and its value three cycles ago.
SHOWN = data.StructLayout({"number": range(len(COUNTERS)), "value": REGISTER_BITS})


class Counters(wiring.Component):
    """Count what the units report. ``shown`` has each counter in turn, one a cycle.

    The totals are in a RAM, with one adder for all. Between its turns, a counter's events collect
    in a few bits of its own.
    """

    busy: Signal
    working: Signal
    bank_conflict: Signal
    hazard: Signal
    completions: Any
    reader_activity: Any
    writer_activity: Any
    clear: Signal
    shown: Any

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "busy": In(1),
                "working": In(1),
                "bank_conflict": In(1),
                "hazard": In(1),
                "completions": In(COMPLETIONS),
                "reader_activity": In(activity_layout(config)),
                "writer_activity": In(activity_layout(config)),
                "clear": In(1),
                "shown": Out(SHOWN),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        turn = Signal(range(len(COUNTERS)))
        next_turn = named(m, "next_turn", Mux(turn == len(COUNTERS) - 1, 0, turn + 1))
        m.d.sync += turn.eq(next_turn)
        increments = self._increments()
        recent = [self._collect(m, name, increments[name], turn) for name in COUNTERS]

        # After a clear or a reset, each total starts again at its next turn.
        stale = Signal(range(len(COUNTERS) + 1), init=len(COUNTERS))
        m.d.sync += stale.eq(Mux(self.clear, len(COUNTERS), stale - stale.any()))

        m.submodules.totals = totals = Ram(width=REGISTER_BITS, depth=len(COUNTERS))
        old = delayed(m, "old", Mux(stale.any(), 0, totals.rd_data))
        amount = delayed(m, "amount", choose(turn, recent))
        m.d.comb += [
            totals.rd_en.eq(1),
            totals.rd_addr.eq(next_turn),
            self.shown.number.eq(delayed(m, "added", delayed(m, "adding", turn))),
            self.shown.value.eq(delayed(m, "total", (old + amount)[:REGISTER_BITS])),
            totals.wr_en.eq(1),
            totals.wr_addr.eq(self.shown.number),
            totals.wr_data.eq(self.shown.value),
        ]
        return m

    def _collect(self, m: Module, name: str, events: Value, turn: Value) -> Signal:
        """A counter's events since its last turn."""
        increment = Signal.like(events, name=f"{name}_increment")
        recent = Signal(range(len(COUNTERS) * (2 ** len(events) - 1) + 1), name=f"{name}_recent")
        kept = Mux(turn == list(COUNTERS).index(name), 0, recent)
        m.d.sync += [increment.eq(events), recent.eq(kept + increment)]
        with m.If(self.clear):
            m.d.sync += [increment.eq(0), recent.eq(0)]
        return recent

    def _increments(self) -> dict[str, Value]:
        reader, writer = self.reader_activity, self.writer_activity
        applies = {
            "working": self.working,
            "stall_bank": self.bank_conflict | writer.stall_bank,
            "stall_queue": reader.stall_queue | writer.stall_queue,
            "stall_memory": reader.stall_memory | writer.stall_memory,
            "stall_hazard": self.hazard,
            "stall_setup": 1,
        }
        classes = lowest_one(Cat(self.busy & applies[name] for name in CYCLE_CLASSES))
        return {
            "cycles": self.busy,
            "commands": count_ones(
                Cat(c.valid & (c.fault == Fault.NONE) for c in self.completions)
            ),
            **dict(zip(CYCLE_CLASSES, classes, strict=True)),
            "read_hits": reader.hits,
            "read_misses": reader.misses,
            "write_hits": writer.hits,
            "write_misses": writer.misses,
            "read_beats": reader.beat,
            "write_beats": writer.beat,
        }
