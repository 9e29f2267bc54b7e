"""Queues and register slices, for any payload.

Every stream obeys the rule of `amaranth.lib.stream`: a transfer happens when ``valid`` and
``ready`` are both high, and until then a valid payload holds still. A payload that is not valid
may be X.
"""

from typing import Any

from amaranth import Module, Mux, Shape, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .ram import Ram

#: A `stream.Interface`. The fields of its payload are only known at elaboration.
Stream = Any


def fires(port: Stream) -> Value:
    """High in a cycle in which ``port`` transfers."""
    return port.valid & port.ready


def link(name: str, **fields: ShapeLike) -> Stream:
    """A stream inside a component, whose payload has these fields."""
    return stream.Signature(data.StructLayout(fields)).create(path=(name,))


def chain(m: Module, source: Stream, *stages: Any) -> Stream:
    """Pass ``source`` through components with ports ``i`` and ``o``; return the last ``o``."""
    for stage in stages:
        wiring.connect(m, source, stage.i)
        source = stage.o
    return source


class Filter(wiring.Component):
    """A component with one stream in, ``i``, one out, ``o``, and any ``others``."""

    i: Stream
    o: Stream

    def __init__(self, i: ShapeLike, o: ShapeLike, **others: wiring.Member) -> None:
        super().__init__({"i": In(stream.Signature(i)), "o": Out(stream.Signature(o)), **others})


class Slice(Filter):
    """One register on ``valid`` and the payload. ``ready`` passes straight through."""

    def __init__(self, shape: ShapeLike) -> None:
        super().__init__(shape, shape)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        held = Signal.like(self.i.p, name="held", reset_less=True)
        m.d.comb += [self.i.ready.eq(~self.o.valid | self.o.ready), self.o.p.eq(held)]
        with m.If(self.i.ready):
            m.d.sync += self.o.valid.eq(self.i.valid)
        with m.If(fires(self.i)):
            m.d.sync += held.eq(self.i.p)
        return m


class Skid(Filter):
    """Registers in both directions, so no path crosses it. Latency is one cycle, at full rate."""

    def __init__(self, shape: ShapeLike) -> None:
        super().__init__(shape, shape)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        payload = Value.cast(self.i.p)
        held = Signal(len(payload), reset_less=True)
        spare = Signal(len(payload), reset_less=True)
        spare_full = Signal()
        m.d.comb += [self.i.ready.eq(~spare_full), self.o.p.eq(held)]

        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [self.o.valid.eq(spare_full | self.i.valid), spare_full.eq(0)]
            with m.If(spare_full | self.i.valid):
                m.d.sync += held.eq(Mux(spare_full, spare, payload))
        with m.Elif(self.i.valid):
            m.d.sync += spare_full.eq(1)
        with m.If(fires(self.i)):
            m.d.sync += spare.eq(payload)
        return m


class Queue(Filter):
    """A first-in, first-out queue in a `Ram`, of at least ``depth`` entries.

    Latency is two cycles, at one transfer a cycle. ``i.ready`` and ``o.valid`` are registers.
    """

    empty: Signal

    def __init__(self, shape: ShapeLike, *, depth: int) -> None:
        self._ram = Ram(width=Shape.cast(shape).width, depth=depth)
        super().__init__(shape, shape, empty=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram
        m.submodules.stored = stored = Tally(limit=1 << len(ram.wr_addr))
        m.d.comb += [
            self.i.ready.eq(~stored.full),
            ram.wr_en.eq(fires(self.i)),
            ram.wr_data.eq(self.i.p),
            ram.rd_en.eq(~stored.zero & (~self.o.valid | self.o.ready)),
            self.o.p.eq(ram.rd_data),
            stored.up.eq(ram.wr_en),
            stored.down.eq(ram.rd_en),
            self.empty.eq(stored.zero & ~self.o.valid),
        ]
        with m.If(ram.wr_en):
            m.d.sync += ram.wr_addr.eq(ram.wr_addr + 1)
        with m.If(ram.rd_en):
            m.d.sync += ram.rd_addr.eq(ram.rd_addr + 1)
        m.d.sync += self.o.valid.eq(ram.rd_en | (self.o.valid & ~self.o.ready))
        return m


class Tally(wiring.Component):
    """A count from 0 to ``limit``, whose ``zero`` and ``full`` flags are registers."""

    up: Signal
    down: Signal
    zero: Signal
    full: Signal

    def __init__(self, *, limit: int) -> None:
        self._limit = limit
        super().__init__({"up": In(1), "down": In(1), "zero": Out(1, init=1), "full": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        count = Signal(range(self._limit + 1))
        with m.If(self.up != self.down):
            m.d.sync += [
                count.eq(Mux(self.up, count + 1, count - 1)),
                self.zero.eq(self.down & (count == 1)),
                self.full.eq(self.up & (count == self._limit - 1)),
            ]
        return m
