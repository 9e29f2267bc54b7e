"""The last check of a write, after the RAMs that its address has crossed."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In
from amaranth.utils import exact_log2

from veclane.isa.config import Config
from veclane.isa.faults import Fault

from ..axi import most_beats
from ..lib.logic import below, named, ones_below
from ..lib.pipeline import Pipeline
from ..lib.streams import RegisterSlices, Stage, Stream, chain, fires, link
from . import layouts


class WriteGuard(Stage):
    """Let only well-formed bursts pass, and only the bytes in their command's allocation.

    The address generator has checked every element, so a sound lane's beats pass unchanged. The
    guard makes that promise independent of the write combiner and its RAMs. A beat that breaks it
    loses its strobes, and its command ends with ``BUS_WRITE``, as if the bus had refused it.

    ``allocations`` takes one transfer for each command. Latency is one cycle.
    """

    allocations: Stream

    def __init__(self, config: Config) -> None:
        self._config, beat = config, layouts.write_beat(config)
        bounds = data.StructLayout({"start": config.address_bits, "end": config.address_bits})
        super().__init__(beat, beat, allocations=In(stream.Signature(bounds)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        m.submodules.queue = queue = RegisterSlices(
            self.allocations.p.shape(), depth=config.commands_in_flight
        )
        allocations = chain(m, wiring.flipped(self.allocations), queue)
        framed = self._frame(m, allocations.valid)
        m.d.comb += allocations.ready.eq(fires(framed) & framed.p.end)

        early, late = self._compare(m, framed.p, allocations.p)
        with Pipeline(m, framed, self.o, in_step=True) as pipe:
            checked = pipe.stage("checked", early=early, late=late, padding=framed.p.padding)
            pipe.output()

        reasons = Cat(checked.early, checked.late, checked.padding)
        refused = named(m, "refused", ~checked.end & reasons.any())
        failed = Signal()
        with m.If(fires(self.o)):
            m.d.sync += failed.eq(~checked.end & (failed | refused))
        m.d.comb += [
            self.o.p.strobe.eq(Mux(refused, 0, checked.strobe)),
            self.o.p.fault.eq(Mux(failed & ~checked.fault.any(), Fault.BUS_WRITE, checked.fault)),
        ]
        return m

    def _frame(self, m: Module, may_pass: Value) -> Stream:
        """Give each beat the line that the bus will take it for. Pad a burst that is cut short."""
        beat = self.i.p
        framed = link("framed", **beat.shape().members, padding=1)
        out = framed.p

        in_burst = Signal()
        next_line = Signal.like(beat.line, reset_less=True)
        next_len = Signal.like(beat.burst.len, reset_less=True)
        room = ~beat.line[: exact_log2(most_beats(self._config))]
        first_len = Mux(below(beat.burst.len, room), beat.burst.len, room)
        padding = named(m, "padding", self.i.valid & in_burst & (beat.end | beat.burst.first))
        line = named(m, "line", Mux(in_burst, next_line, beat.line))
        length = named(m, "length", Mux(in_burst, next_len, first_len))
        m.d.comb += [
            framed.valid.eq(self.i.valid & may_pass),
            self.i.ready.eq(framed.ready & may_pass & ~padding),
            out.eq(Cat(beat, padding)),
            out.end.eq(beat.end & ~in_burst),
            out.line.eq(line),
            out.burst.first.eq(~in_burst),
            out.burst.last.eq(length == 0),
            out.burst.len.eq(length),
        ]
        with m.If(fires(framed) & ~out.end):
            m.d.sync += [in_burst.eq(length != 0), next_line.eq(line + 1), next_len.eq(length - 1)]
        return framed

    def _compare(self, m: Module, beat: Any, allocation: Any) -> tuple[Value, Value]:
        """Whether a beat writes before the allocation, and whether after it.

        The strobes decide in the allocation's first and last line, as each comparison's lowest bit.
        """
        bits, size = layouts.offset_bits(self._config), self._config.bus_bytes
        before = named(m, "before", (beat.strobe & ones_below(allocation.start[:bits], size)).any())
        after = named(m, "after", (beat.strobe & ~ones_below(allocation.end[:bits], size)).any())
        return (
            below(Cat(0, beat.line), Cat(before, allocation.start[bits:])),
            below(Cat(0, allocation.end[bits:]), Cat(after, beat.line)),
        )
