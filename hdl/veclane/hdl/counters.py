"""The performance counters."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.registers import COUNTERS, CYCLE_CLASSES, REGISTER_BITS

from .frontend.dispatcher import COMPLETIONS
from .lib.logic import count_ones, lowest_one
from .memory.unit import activity_layout

COUNTS = data.StructLayout(dict.fromkeys(COUNTERS, REGISTER_BITS))


class Counters(wiring.Component):
    """Count what the units report. ``counts`` is up to date two cycles later."""

    busy: Signal
    working: Signal
    bank_conflict: Signal
    hazard: Signal
    completions: Any
    reader: Any
    writer: Any
    clear: Signal
    counts: Any

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "busy": In(1),
                "working": In(1),
                "bank_conflict": In(1),
                "hazard": In(1),
                "completions": In(COMPLETIONS),
                "reader": In(activity_layout(config)),
                "writer": In(activity_layout(config)),
                "clear": In(1),
                "counts": Out(COUNTS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        reader, writer = self.reader, self.writer
        applies = {
            "working": self.working,
            "stall_bank": self.bank_conflict | writer.stall_bank,
            "stall_queue": reader.stall_queue | writer.stall_queue,
            "stall_memory": reader.stall_memory | writer.stall_memory,
            "stall_hazard": self.hazard,
            "stall_setup": 1,
        }
        classes = lowest_one(Cat(self.busy & applies[name] for name in CYCLE_CLASSES))
        increments = {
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
        for name in COUNTERS:
            increment = Signal.like(increments[name], name=f"{name}_increment")
            count = Signal(REGISTER_BITS, name=name)
            m.d.comb += self.counts[name].eq(count)
            m.d.sync += [increment.eq(increments[name]), count.eq(count + increment)]
            with m.If(self.clear):
                m.d.sync += [increment.eq(0), count.eq(0)]
        return m
