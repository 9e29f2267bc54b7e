"""Queues and register slices, for any payload.

Every stream obeys the rule of `amaranth.lib.stream`: a transfer happens when ``valid`` and
``ready`` are both high, and until then a valid payload holds still. A payload that is not valid
may be X.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value, signed
from amaranth.hdl import ShapeLike
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .ram import Ram

#: A `stream.Interface`. The fields of its payload are only known at elaboration.
Stream = Any


def fires(port: Stream) -> Value:
    """High in a cycle in which ``port`` transfers."""
    return port.valid & port.ready


def is_free(port: Stream) -> Value:
    """High in a cycle in which the register that drives ``port`` may take a new payload."""
    return ~Value.cast(port.valid) | port.ready


def link(name: str, **fields: ShapeLike) -> Stream:
    """A stream inside a component, whose payload has these fields."""
    return stream.Signature(data.StructLayout(fields)).create(path=(name,))


def chain(m: Module, source: Stream, *stages: Any) -> Stream:
    """Pass ``source`` through components with ports ``i`` and ``o``; return the last ``o``."""
    for stage in stages:
        wiring.connect(m, source, stage.i)
        source = stage.o
    return source


class Stage(wiring.Component):
    """A component with one stream in, ``i``, one out, ``o``, and any ``others``."""

    i: Stream
    o: Stream

    def __init__(self, i: ShapeLike, o: ShapeLike, **others: wiring.Member) -> None:
        super().__init__({"i": In(stream.Signature(i)), "o": Out(stream.Signature(o)), **others})


class RegisterSlices(Stage):
    """A short queue of ``depth`` registers in a row, which needs no multiplexer.

    Latency is ``depth`` cycles, at one transfer a cycle. ``ready`` passes straight through.
    """

    def __init__(self, shape: ShapeLike, *, depth: int) -> None:
        self._depth = depth
        super().__init__(shape, shape)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        full = Signal(self._depth)
        # Whether no slice is empty from there on. As registers, they leave each load one gate.
        backed_up = Signal(self._depth)
        loads = [self.o.ready | ~stuck for stuck in backed_up]
        next_full = Cat(self.i.valid, full[:-1]) | ~Cat(loads)
        m.d.sync += [
            full.eq(next_full),
            backed_up.eq(Cat(next_full[n:].all() for n in range(self._depth))),
        ]
        payload = self.i.p
        for n, load in enumerate(loads):
            held = Signal.like(payload, name=f"held{n}", reset_less=True)
            with m.If(load):
                m.d.sync += held.eq(payload)
            payload = held
        m.d.comb += [self.i.ready.eq(loads[0]), self.o.valid.eq(full[-1]), self.o.p.eq(payload)]
        return m


class SkidBuffer(Stage):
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

        with m.If(is_free(self.o)):
            m.d.sync += [self.o.valid.eq(spare_full | self.i.valid), spare_full.eq(0)]
            m.d.sync += held.eq(Mux(spare_full, spare, payload))
        with m.Elif(self.i.valid):
            m.d.sync += spare_full.eq(1)
        with m.If(self.i.ready):
            m.d.sync += spare.eq(payload)
        return m


def registered(m: Module, name: str, source: Stream, *, skid: bool) -> Stream:
    """``source``, a cycle later. With ``skid``, which costs a multiplexer, ``ready`` stops here."""
    shape = source.p.shape()
    m.submodules[f"{name}_slice"] = stage = (
        SkidBuffer(shape) if skid else RegisterSlices(shape, depth=1)
    )
    later = stream.Signature(shape).create(path=(name,))
    wiring.connect(m, chain(m, source, stage), wiring.flipped(later))
    return later


class Fifo(Stage):
    """A first-in, first-out queue in a `Ram`, of at least ``depth`` entries.

    Latency is two cycles, at one transfer a cycle. ``i.ready`` and ``o.valid`` are registers.
    ``stored`` counts the entries in the RAM.
    """

    empty: Signal

    def __init__(self, shape: ShapeLike, *, depth: int) -> None:
        self._ram = Ram(width=Shape.cast(shape).width, depth=depth)
        self.stored = UpDownCounter(limit=1 << len(self._ram.wr_addr))
        super().__init__(shape, shape, empty=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram
        m.submodules.stored = stored = self.stored
        m.d.comb += [
            self.i.ready.eq(~stored.full),
            ram.wr_en.eq(fires(self.i)),
            ram.wr_data.eq(self.i.p),
            ram.rd_en.eq(~stored.zero & is_free(self.o)),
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


class UpDownCounter(wiring.Component):
    """A count from 0 to ``limit``, whose ``zero`` and ``full`` flags are registers.

    ``up`` must be low while it is full, and ``down`` while it is zero.
    """

    up: Signal
    down: Signal
    zero: Signal
    full: Signal

    def __init__(self, *, limit: int) -> None:
        self._limit = limit
        self.count = Signal(range(limit + 1), name="count")
        super().__init__({"up": In(1), "down": In(1), "zero": Out(1, init=1), "full": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The adder runs a cycle behind, so `up` and `down` may come late in theirs.
        earlier, change = Signal(range(self._limit + 1)), Signal(signed(2))
        count = self.count
        m.d.comb += count.eq(earlier + change)
        m.d.sync += [
            earlier.eq(count),
            change.eq(Cat(self.up ^ self.down, self.down & ~self.up)),
            self.zero.eq(~self.up & (self.zero | (self.down & (count == 1)))),
            self.full.eq(~self.down & (self.full | (self.up & (count == self._limit - 1)))),
        ]
        return m
