"""Turning indices into checked GM addresses, for all lanes at once."""

from typing import Any

from amaranth import Cat, Const, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.faults import Fault

from ..jobs import Indexing, address_rules
from ..lib.logic import below, element_at, lowest_one, named, one_hot_choose
from ..lib.multiply import MultiplyAdd
from ..lib.pipeline import Pipeline
from ..lib.streams import Stage, Stream, fires, link
from . import layouts
from .indices import INDEX, INDEX_BITS, lane_index

#: The rules that are narrow enough to travel with each group.
_CARRIED = ("size", "index_size", "index_signed", "indexing", "check_index", "wrap_negative")


class AddressLanes(Stage):
    """Give each active element its address, and mark it live if it may touch GM.

    An element is live if its index is in bounds and its address is in the allocation. One that
    fails the second test is a fault, and so is one that fails the first in a command that checks
    its indices. At the first fault ``failing`` rises, and ``fault_address`` takes the address or
    the index's position, until ``resume``.

    ``rules`` has one transfer for each command, and ``words`` one for each group that asked.
    Latency is nine cycles, at one group a cycle. A command takes at least seven.
    """

    rules: Stream
    words: Stream
    resume: Signal
    failing: Signal
    fault_address: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        self._joined = link("joined", **layouts.group(config).members)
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
        group, rules, joined = self.i.p, self.rules.p, self._joined
        word = Signal.like(self.words.p, reset_less=True)
        with m.If(self.words.ready):
            m.d.sync += word.eq(self.words.p)

        with Pipeline(m, joined, self.o) as pipe:
            fetched = pipe.stage(
                "fetched",
                **{name: rules[name] for name in (*_CARRIED, "column_stride")},
                index_offset=(group.index_position << rules.index_size)[: len(group.offset)],
            )
            multiplied = self._place(m, pipe, *self._read_indices(m, pipe, fetched, word))
            self._check_range(m, pipe, multiplied)
            pipe.output()

        may_end = ~multiplied.ending
        supplied = (~group.end | may_end) & (~group.fetch | self.words.valid)
        m.d.comb += [
            joined.valid.eq(self.i.valid & self.rules.valid & supplied),
            joined.p.eq(group),
            self.i.ready.eq(fires(joined)),
            self.words.ready.eq(fires(joined) & group.fetch),
            self.rules.ready.eq(self.i.valid & joined.ready & group.end & may_end),
        ]
        return m

    def _hold(self, m: Module, pipe: Pipeline, before: Any, stage: Any, **constants: Any) -> None:
        """Give ``stage`` some of its command's ``constants``, which skip the stages ``before`` it.

        ``rules`` moves on as a command's end enters the first stage. So the constants are frozen,
        and ``ending`` is high, until the end reaches this one. Only one end may be on its way.
        """
        name, joined = stage.valid.name.removesuffix("_valid"), self._joined
        stage.ending = ending = Signal(name=f"{name}_ending")
        with m.If(pipe.advance):
            arrives = before.valid & before.end
            m.d.sync += ending.eq((joined.valid & joined.p.end) | (ending & ~arrives))

        def held(key: str, value: Any) -> Any:
            if isinstance(value, list):
                return [held(f"{key}{n}", item) for n, item in enumerate(value)]
            register = Signal(value.shape(), name=f"{name}_{key}", reset_less=True)
            with m.If(pipe.advance & ~ending):
                m.d.sync += register.eq(value)
            return register

        for key, value in constants.items():
            setattr(stage, key, held(key, value))

    def _read_indices(
        self, m: Module, pipe: Pipeline, fetched: Any, word: Value
    ) -> tuple[Any, Value]:
        """Three stages that end in each lane's whole index, and the highest lane's address."""
        config, rules = self._config, self.rules.p
        indices = element_at(word, fetched.index_offset)[: 64 * config.lanes]
        picked = pipe.stage("picked", word=Mux(fetched.indexing == Indexing.NONE, 0, indices))
        self._hold(m, pipe, fetched, picked, boundary=rules.boundary)
        top_address = self._multiply(
            m, pipe, "column", fetched.top_column, fetched.column_stride, picked.row_address
        )

        first, *others = (
            named(
                m,
                f"own{n}",
                lane_index(config, n, picked.word, picked.index_size, picked.index_signed),
            )
            for n in range(config.lanes)
        )
        of_row = picked.indexing == Indexing.EACH_ROW
        own: list[Any] = [first, *(INDEX(Mux(of_row, first, index)) for index in others)]
        shared = pipe.stage(
            "shared",
            index=own,
            wrap=[Mux(picked.wrap_negative & i.negative, picked.boundary, 0) for i in own],
        )

        def unwrapped(index: Any, wrap: Value) -> Value:
            return (Cat(index.low, index.negative) + wrap)[: INDEX_BITS + 1]

        wrapped = pipe.stage(
            "wrapped",
            index=list(map(unwrapped, shared.index, shared.wrap)),
            overflow=Cat(index.overflow for index in shared.index),
        )
        behind = _multiples(rules.column_stride, config.lanes)
        self._hold(m, pipe, shared, wrapped, index_stride=rules.index_stride, behind=behind)
        return wrapped, top_address

    def _place(self, m: Module, pipe: Pipeline, wrapped: Any, top_address: Value) -> Any:
        """Test each index against the boundary, and add its multiple of the stride."""
        width, rules = self._config.address_bits, self.rules.p
        # A negative index has its top bit set, so it is not below any boundary either.
        in_bounds = (
            Cat(below(index, wrapped.boundary) for index in wrapped.index) & ~wrapped.overflow
        )
        bounded = pipe.stage(
            "bounded",
            live=wrapped.active & in_bounds,
            bad_index=Mux(wrapped.check_index, wrapped.active & ~in_bounds, 0),
            own_indices=wrapped.indexing != Indexing.EACH_ROW,
            base=[*((top_address - b)[:width] for b in reversed(wrapped.behind)), top_address],
        )
        addresses = [
            self._multiply(m, pipe, f"lane{n}", index[:INDEX_BITS], wrapped.index_stride, base)
            for n, (index, base) in enumerate(zip(wrapped.index, bounded.base, strict=True))
        ]
        adding, multiplied = pipe.stage("adding"), pipe.stage("multiplied")
        multiplied.address = addresses
        allocation = {name: rules[name] for name in ("allocation_start", "allocation_end")}
        self._hold(m, pipe, adding, multiplied, **allocation)
        return multiplied

    def _check_range(self, m: Module, pipe: Pipeline, group: Any) -> None:
        """Drop the elements that lie outside the allocation, and note the fault."""
        past_end = [address - group.allocation_end for address in group.address]
        compared = pipe.stage(
            "compared",
            early=Cat(below(address, group.allocation_start) for address in group.address),
            late=Cat(~distance[-1] for distance in past_end),
            past_end=past_end[0][:-1],
        )
        # A run overruns if its extent carries that negative distance up to zero.
        low, high = compared.past_end[: len(group.extent)], compared.past_end[len(group.extent) :]
        overruns = named(m, "overruns", compared.run & high.all() & (low + compared.extent)[-1])
        outside = compared.live & (compared.early | compared.late)
        out_of_range = outside | (compared.live & overruns)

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
        with m.If(fires(self.o) & checked.end):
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

    def _multiply(self, m: Module, pipe: Pipeline, name: str, a: Any, b: Any, c: Any) -> Value:
        unit = MultiplyAdd(a_width=len(a), width=self._config.address_bits)
        m.submodules[name] = EnableInserter(pipe.advance)(unit)
        m.d.comb += [unit.a.eq(a), unit.b.eq(b), unit.c.eq(c)]
        return unit.o


def _multiples(value: Value, count: int) -> list[Value]:
    """1, 2... ``count - 1`` times ``value``, by shifts and one adder for each odd multiple."""
    multiples: list[Value] = [Const(0, len(value)), value]
    for n in range(2, count):
        multiple = multiples[n - 1] + value if n % 2 else multiples[n // 2].shift_left(1)
        multiples.append(multiple[: len(value)])
    return multiples[1:count]
