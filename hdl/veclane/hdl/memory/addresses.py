"""Turning indices into checked GM addresses, for all lanes at once."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault

from ..jobs import Indexing, address_rules
from ..lib.logic import below, choose, lowest_one, named, one_hot_choose
from ..lib.multiply import MultiplyAdd
from ..lib.pipeline import Pipeline
from ..lib.streams import Fifo, Stage, Stream, UpDownCounter, fires, link
from . import layouts
from .indices import INDEX, INDEX_BITS, lane_index, narrowest_span

#: Groups in the stages and their queue: enough for one a cycle.
_MOST_GROUPS = 16


class AddressLanes(Stage):
    """Give each active element its address, and mark it live if it may touch GM.

    An element is live if its index is in bounds and its address is in the allocation. One that
    fails the second test is a fault, and so is one that fails the first in a command that checks
    its indices. At the first fault ``failing`` rises, and ``fault_address`` takes the address or
    the index's position, until ``resume``.

    ``rules`` has one transfer for each command, and ``words`` one for each group that asked.
    Latency is thirteen cycles, at one group a cycle.

    The stages are too many and too wide to stall in one cycle. So they never do: a group enters
    only if there will be room for it in the queue at their end.
    """

    rules: Stream
    words: Stream
    resume: Signal
    failing: Signal
    fault_address: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            layouts.group(config),
            layouts.addressed(config),
            rules=In(stream.Signature(address_rules(config))),
            words=In(stream.Signature(8 * config.bus_bytes)),
            resume=In(1),
            failing=Out(1),
            fault_address=Out(config.address_bits),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        group, rules = self.i.p, self.rules.p

        m.submodules.output_fifo = output_fifo = Fifo(self.o.p.shape(), depth=_MOST_GROUPS)
        m.submodules.in_flight = in_flight = UpDownCounter(limit=_MOST_GROUPS)
        wiring.connect(m, output_fifo.o, wiring.flipped(self.o))

        joined = link("joined", **group.shape().members)
        addressed = link("addressed", **self.o.p.shape().members)
        supplied = self.rules.valid & (~group.fetch | self.words.valid)
        m.d.comb += [
            joined.valid.eq(self.i.valid & supplied & ~in_flight.full),
            joined.p.eq(group),
            self.i.ready.eq(fires(joined)),
            self.words.ready.eq(fires(joined) & group.fetch),
            self.rules.ready.eq(self.i.valid & ~in_flight.full & group.end),
            addressed.ready.eq(1),
            output_fifo.i.valid.eq(addressed.valid),
            output_fifo.i.p.eq(addressed.p),
            in_flight.up.eq(fires(joined)),
            in_flight.down.eq(fires(self.o)),
        ]
        word = Signal.like(self.words.p, reset_less=True)
        with m.If(self.words.ready):
            m.d.sync += word.eq(self.words.p)

        with Pipeline(m, joined, addressed) as pipe:
            fetched = pipe.stage("fetched", **{name: rules[name] for name in rules.shape().members})
            top_address = self._multiply(
                m, "column", fetched.top_column, fetched.column_stride, fetched.row_address
            )
            indexed = self._read_indices(pipe, fetched, word)
            self._check_range(m, pipe, self._place(m, pipe, indexed, top_address))
            pipe.output()
        return m

    def _read_indices(self, pipe: Pipeline, fetched: Any, word: Value) -> Any:
        """Three stages, as many as a multiplication, that end in each lane's whole index."""
        config = self._config
        kind = (fetched.index_position, fetched.index_size, fetched.index_signed)
        picked = pipe.stage(
            "picked", own=[lane_index(config, n, word, *kind) for n in range(config.lanes)]
        )

        candidates = [index.as_value() for index in picked.own[: narrowest_span(config)]]
        of_row = choose(picked.index_position, candidates)
        common = Mux(picked.indexing == Indexing.NONE, 0, of_row)
        is_common = picked.indexing.matches(Indexing.NONE, Indexing.EACH_ROW)
        indices: list[Any] = [INDEX(Mux(is_common, common, own.as_value())) for own in picked.own]
        shared = pipe.stage(
            "shared",
            index=indices,
            wrap=[Mux(picked.wrap_negative & i.negative, picked.boundary, 0) for i in indices],
        )

        def wrapped(index: Any, wrap: Value) -> Value:
            return (Cat(index.low, index.negative) + wrap)[: INDEX_BITS + 1]

        return pipe.stage(
            "wrapped",
            index=list(map(wrapped, shared.index, shared.wrap)),
            overflow=Cat(index.overflow for index in shared.index),
            behind=_multiples(shared.column_stride, config.lanes),
        )

    def _place(self, m: Module, pipe: Pipeline, wrapped: Any, top_address: Value) -> Any:
        """Test each index against the boundary, and add its multiple of the stride."""
        width = self._config.address_bits
        # A negative index has its top bit set, so it is not below any boundary either.
        in_bounds = (
            Cat(below(index, wrapped.boundary) for index in wrapped.index) & ~wrapped.overflow
        )
        bounded = pipe.stage(
            "bounded",
            live=wrapped.active & in_bounds,
            bad_index=Mux(wrapped.check_index, wrapped.active & ~in_bounds, 0),
            own_indices=wrapped.indexing != Indexing.EACH_ROW,
            index=[index[:INDEX_BITS] for index in wrapped.index],
            base=[(top_address - behind)[:width] for behind in reversed(wrapped.behind)],
        )
        addresses = [
            self._multiply(m, f"lane{n}", index, bounded.index_stride, base)
            for n, (index, base) in enumerate(zip(bounded.index, bounded.base, strict=True))
        ]
        pipe.stage("multiplying")
        adding = pipe.stage("adding")
        multiplied = pipe.stage("multiplied", last_run_start=adding.allocation_end - adding.bytes)
        multiplied.address = addresses
        return multiplied

    def _check_range(self, m: Module, pipe: Pipeline, group: Any) -> None:
        """Drop the elements that lie outside the allocation, and note the fault."""
        compared = pipe.stage(
            "compared",
            early=Cat(below(address, group.allocation_start) for address in group.address),
            late=Cat(~below(address, group.allocation_end) for address in group.address),
            overruns=group.run & below(group.last_run_start, group.address[0]),
        )
        outside = compared.live & (compared.early | compared.late)
        out_of_range = outside | (compared.live & compared.overruns)

        checked = pipe.stage(
            "checked",
            live=compared.live & ~out_of_range,
            offends=(out_of_range | compared.bad_index).any(),
            first_offender=lowest_one(outside | compared.bad_index),
        )
        is_index = named(m, "is_index", (checked.first_offender & checked.bad_index).any())
        faults = named(m, "faults", checked.valid & checked.offends)

        # A command's `end` follows its last group, and takes the cause of its first fault along.
        checked.fault = fault = Signal(Fault, name="fault")
        with m.If(checked.valid & checked.end):
            m.d.sync += fault.eq(Fault.NONE)
        with m.Elif(faults & (fault == Fault.NONE)):
            m.d.sync += fault.eq(Mux(is_index, Fault.INDEX_RANGE, Fault.GM_RANGE))

        with m.If(self.resume):
            m.d.sync += self.failing.eq(0)
        with m.Elif(faults):
            m.d.sync += self.failing.eq(1)
        with m.If(faults & ~self.failing):
            # A run that starts inside the allocation first offends at its end.
            offenders = [*checked.first_offender, ~checked.first_offender.any()]
            address = one_hot_choose(offenders, [*checked.address, checked.allocation_end])
            lane = one_hot_choose(checked.first_offender, range(self._config.lanes))
            position = checked.index_position | Mux(checked.own_indices, lane, 0)
            m.d.sync += self.fault_address.eq(Mux(is_index, position, address))

    def _multiply(self, m: Module, name: str, a: Any, b: Any, c: Any) -> Value:
        m.submodules[name] = unit = MultiplyAdd(a_width=len(a), width=self._config.address_bits)
        m.d.comb += [unit.a.eq(a), unit.b.eq(b), unit.c.eq(c)]
        return unit.o


def _multiples(value: Value, count: int) -> list[Value]:
    """0, 1, 2... times ``value``, by shifts and one adder for each odd multiple."""
    multiples: list[Value] = [Const(0, len(value)), value]
    for n in range(2, count):
        multiple = multiples[n - 1] + value if n % 2 else multiples[n // 2].shift_left(1)
        multiples.append(multiple[: len(value)])
    return multiples[:count]
