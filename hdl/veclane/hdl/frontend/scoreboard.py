"""The commands in flight, and whether a new one must wait for any of them."""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Slot, Source, Unit
from veclane.isa.registers import REGISTER_BITS

from ..jobs import jobs_in_flight
from ..lib.logic import below, delayed
from ..lib.streams import RegisterSlices
from .footprint import range_layout

#: GM ranges are compared in whole pages, which is cheaper and never misses a hazard.
PAGE_BITS = 12


def _held(unit: Unit) -> list[Slot]:
    """The operands that a unit goes on using once its command has started: the tensors."""
    operands = [pair for op in Opcode if op.unit is unit for pair in op.operands.items()]
    return sorted({slot for slot, operand in operands if Source.TENSOR in operand.sources})


def pages_layout(config: Config) -> data.StructLayout:
    """An allocation, in half pages: from the middle of the first page to at least that of the last.

    So an allocation that ends with a page needs no subtraction.
    """
    page = config.address_bits - PAGE_BITS + 1
    return data.StructLayout({"first": page, "last": page})


def entry_layout(config: Config) -> data.StructLayout:
    return data.StructLayout(
        {
            "unit": Unit,
            "ranges": data.ArrayLayout(range_layout(config), len(Slot)),
            "pages": pages_layout(config),
            "direct": 1,
            "reduces": 1,
        }
    )


def probe_layout(config: Config) -> data.StructLayout:
    return data.StructLayout({"active": 1, "span": range_layout(config), "writes": 1})


class Scoreboard(wiring.Component):
    """The commands that one unit has started, oldest first.

    The ``candidate`` is the next command for any unit. Each of its ranges is put in ``probe`` for
    a cycle, and from `LATENCY` cycles later ``hazard`` is high until all the commands here that
    conflict with it have retired. ``found`` is high a cycle before that, even if they are just
    retiring. ``add`` takes the candidate in, as command ``number``.
    """

    LATENCY = 2

    candidate: Any
    number: Signal
    probe: Any
    found: Signal
    hazard: Signal
    add: Signal
    retire: Signal
    oldest: Signal
    busy: Signal
    full: Signal

    def __init__(self, config: Config, unit: Unit) -> None:
        self._unit = unit
        self._slots = jobs_in_flight(config, unit)
        super().__init__(
            {
                "candidate": In(entry_layout(config)),
                "number": In(REGISTER_BITS),
                "probe": In(probe_layout(config)),
                "found": Out(1),
                "hazard": Out(1),
                "add": In(1),
                "retire": In(1),
                "oldest": Out(REGISTER_BITS),  # the number of the next command to retire
                "busy": Out(1),
                "full": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        slots = range(self._slots)
        entries = [Signal.like(self.candidate, name=f"entry{n}", reset_less=True) for n in slots]
        occupied = Signal(len(slots))
        blocking = Signal(len(slots))
        head = Signal(slots)
        tail = Signal(slots)

        conflicts = delayed(m, "conflicts", occupied & Cat(map(self._conflicts, entries)))
        for n, entry in enumerate(entries):
            m.d.sync += blocking[n].eq(occupied[n] & (blocking[n] | conflicts[n]))
            with m.If(self.retire & (head == n)):
                m.d.sync += [occupied[n].eq(0), blocking[n].eq(0)]
            with m.If(self.add & (tail == n)):
                m.d.sync += occupied[n].eq(1)
            with m.If(~occupied[n] & (tail == n)):
                m.d.sync += entry.eq(self.candidate)
        with m.If(self.add):
            m.d.sync += tail.eq(tail + 1)
        with m.If(self.retire):
            m.d.sync += head.eq(head + 1)

        m.submodules.numbers = numbers = RegisterSlices(REGISTER_BITS, depth=self._slots)
        m.d.comb += [
            numbers.i.valid.eq(self.add),
            numbers.i.p.eq(self.number),
            numbers.o.ready.eq(self.retire),
            self.found.eq(conflicts.any()),
            self.hazard.eq(blocking.any()),
            self.oldest.eq(numbers.o.p),
            self.busy.eq(occupied.any()),
            self.full.eq(occupied.all()),
        ]
        return m

    def _conflicts(self, entry: Any) -> Value:
        """Whether running the probed span beside ``entry`` could change a result."""
        probe, candidate, unit = self.probe, self.candidate, self.candidate.unit
        in_order = Const(0)
        if self._unit is Unit.READER:
            # On either of its paths, the reader writes after all that earlier commands do to UB.
            in_order = probe.writes & (unit == Unit.READER) & (candidate.direct == entry.direct)
        in_buffer = Cat(
            entry.ranges[operand].used
            & overlap(entry.ranges[operand], probe.span)
            & (probe.writes | operand.is_written)
            for operand in _held(self._unit)
        )
        # AXI orders the lane's writes among themselves, but not against its reads.
        crosses = {
            Unit.VECTOR: Const(0),
            Unit.READER: unit == Unit.WRITER,
            Unit.WRITER: (unit == Unit.READER) | candidate.reduces,
        }
        in_memory = crosses[self._unit] & overlap(entry.pages, candidate.pages)
        return probe.active & (in_memory | (probe.span.used & in_buffer.any() & ~in_order))


def overlap(a: Any, b: Any) -> Value:
    return ~below(b.last, a.first) & ~below(a.last, b.first)
