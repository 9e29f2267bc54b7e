"""Turning a packet into a checked job."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from veclane.isa.arithmetic import Reduce
from veclane.isa.command import Axis, Dialect, Head, MemoryBody, VectorBody
from veclane.isa.config import Config, has_loader
from veclane.isa.faults import Fault
from veclane.isa.ops import Slot, Source, Unit
from veclane.isa.types import Family

from ..jobs import Indexing, memory_job, vector_job
from ..lib.logic import delayed, ones_below
from ..lib.streams import Stage, fires
from ..traits import TRAITS, traits_of
from .axes import AxisAccumulator
from .checks import violations
from .direct import is_direct
from .footprint import Footprint, range_layout
from .records import PACKET_RECORD, RECORD_BITS, has_reserved_bit, layout_of


def source_layout() -> data.StructLayout:
    """A source operand's word. A scalar's is its bits, or the address to ``fetch`` it from."""
    return data.StructLayout({"word": 64, "is_scalar": 1, "fetch": 1})


def decoded_layout(config: Config) -> data.StructLayout:
    """A command, as both kinds of job. Their scalars and ``expire`` are still to come."""
    return data.StructLayout(
        {
            "fault": Fault,
            "unit": Unit,
            "is_empty": 1,
            "keeps_lines": 1,
            "size": 2,
            "sources": data.ArrayLayout(source_layout(), 2),
            "ranges": data.ArrayLayout(range_layout(config), len(Slot)),
            "vector": vector_job(config),
            "memory": memory_job(config),
        }
    )


class Decoder(Stage):
    """Read one command's records, check it, and hold the result until it is taken.

    While ``halted``, it drops its command and every record.
    """

    halted: Signal
    busy: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(PACKET_RECORD, decoded_layout(config), halted=In(1), busy=Out(1))
        self._head: Any = Signal(layout_of(Head), name="head", reset_less=True)
        self._traits: Any = Signal(TRAITS, name="traits", reset_less=True)
        self._body = Signal(RECORD_BITS, name="body", reset_less=True)
        self._vector: Any = layout_of(VectorBody)(self._body)
        self._memory: Any = layout_of(MemoryBody)(self._body)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.accumulator = accumulator = AxisAccumulator(self._config)
        m.submodules.footprint = footprint = Footprint(self._config)
        m.d.comb += [
            accumulator.head.eq(self._head),
            accumulator.traits.eq(self._traits),
            accumulator.pointer.eq(layout_of(MemoryBody)(self.i.p.bits).pointer),
            footprint.head.eq(self._head),
            footprint.traits.eq(self._traits),
            footprint.body.eq(self._body),
            footprint.tile_elements.eq(accumulator.elements),
            footprint.indices.eq(accumulator.indices),
        ]
        misframed = self._read_records(m, accumulator)

        rules = violations(self._config, self._head, self._traits, self._vector, self._memory)
        broken = [delayed(m, f"breaks_{name}", rule) for name, rule in rules.items()]
        malformed = delayed(m, "malformed", misframed | Cat(broken).any())
        out_of_range = Mux(footprint.out_of_range, Fault.UB_RANGE, Fault.NONE)
        refusal = Mux(malformed, Fault.MALFORMED, out_of_range)
        fetch_failed = Signal()
        with m.If(fires(self.i)):
            m.d.sync += fetch_failed.eq(self.i.p.error)
        m.d.comb += self.o.p.fault.eq(Mux(fetch_failed, Fault.BUS_READ, refusal))

        self._describe(m, footprint)
        self._describe_vector_job(m, footprint)
        self._describe_memory_job(m, accumulator, footprint)
        return m

    def _read_records(self, m: Module, accumulator: AxisAccumulator) -> Signal:
        """Step through a packet. Returns whether its length or a reserved bit was wrong."""
        record, head = self.i.p, self._head
        axis = Signal(layout_of(Axis), reset_less=True)
        m.d.comb += accumulator.axis.eq(axis)
        misframed = Signal()
        ended = Signal()
        wait = Signal(range(max(AxisAccumulator.LATENCY, Footprint.LATENCY) + 1))
        with m.If(wait != 0):
            m.d.sync += wait.eq(wait - 1)

        def take(is_wrong: Any, should_end: Any, following: str, cycles: int = 0) -> None:
            m.d.sync += [
                misframed.eq(misframed | is_wrong | record.short | (record.last != should_end)),
                ended.eq(record.last | should_end),
                wait.eq(cycles),
            ]
            m.next = following

        def settle() -> None:
            m.d.sync += wait.eq(Footprint.LATENCY - 1)
            m.next = "MEASURE"

        with m.FSM(name="reading") as fsm:
            with m.State("HEAD"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid & ~self.halted):
                    new_head: Any = layout_of(Head)(record.bits)
                    traits = traits_of(m, new_head.opcode, new_head.form)
                    m.d.sync += [head.eq(record.bits), self._traits.eq(traits)]
                    take(has_reserved_bit(Head, record.bits), 0, "BODY")
                    with m.If(record.last):
                        settle()
            with m.State("BODY"):
                m.d.comb += [self.i.ready.eq(1), accumulator.begin.eq(1)]
                with m.If(self.halted):
                    m.next = "OFFER"
                with m.Elif(self.i.valid):
                    m.d.sync += self._body.eq(record.bits)
                    reserved = Mux(
                        self._traits.memory,
                        has_reserved_bit(MemoryBody, record.bits),
                        has_reserved_bit(VectorBody, record.bits),
                    )
                    take(reserved, head.rank == 0, "AXIS")
                    with m.If(record.last | (head.rank == 0)):
                        settle()
            with m.State("AXIS"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.halted):
                    m.next = "OFFER"
                with m.Elif(self.i.valid):
                    m.d.sync += axis.eq(record.bits)
                    is_last = accumulator.folded + 1 == head.rank
                    take(
                        has_reserved_bit(Axis, record.bits),
                        is_last,
                        "FOLD",
                        AxisAccumulator.LATENCY,
                    )
            with m.State("FOLD"), m.If(wait == 0):
                m.d.comb += accumulator.fold.eq(1)
                m.next = "AXIS"
                with m.If(ended):
                    settle()
            with m.State("MEASURE"), m.If(wait == 0):
                m.next = "OFFER"
            with m.State("OFFER"), m.If(self.o.ready | self.halted):
                m.d.sync += misframed.eq(0)
                m.next = "HEAD"

        m.d.comb += [self.o.valid.eq(fsm.ongoing("OFFER")), self.busy.eq(~fsm.ongoing("HEAD"))]
        return misframed

    def _describe(self, m: Module, footprint: Footprint) -> None:
        out, head = self.o.p, self._head
        m.d.comb += [
            out.unit.eq(head.opcode[4:]),
            out.is_empty.eq(footprint.is_empty),
            out.keeps_lines.eq(head.keep_lines & self._traits.indexed),
            out.size.eq(head.dtype[:2]),
            out.ranges.eq(footprint.ranges),
        ]
        for n, operand in enumerate((Slot.SRC0, Slot.SRC1)):
            is_element = head[f"src{n}_kind"] == Source.ELEMENT
            m.d.comb += [
                out.sources[n].word.eq(head[f"src{n}"]),
                out.sources[n].is_scalar.eq(head[f"src{n}_kind"] != Source.TENSOR),
                out.sources[n].fetch.eq(is_element & footprint.ranges[operand].used),
            ]

    def _describe_vector_job(self, m: Module, footprint: Footprint) -> None:
        job, head, body = self.o.p.vector, self._head, self._vector
        for name in ("opcode", "dtype", "operation", "mode", "form", "dst", "aux", "src0", "src1"):
            m.d.comb += job[name].eq(head[name])
        for name in ("count", "rows", "pitch", "block_stride", "repeat_stride"):
            m.d.comb += job[name].eq(body[name])
        m.d.comb += [
            job.aux_size.eq(head.aux_dtype[:2]),
            job.result_dtype.eq(head.aux_dtype),
            job.src0_is_scalar.eq(head.src0_kind != Source.TENSOR),
            job.src1_is_scalar.eq(head.src1_kind != Source.TENSOR),
            job.is_empty.eq(footprint.is_empty),
            job.last.eq(footprint.last),
            job.extent.eq(footprint.extent),
            job.mask.eq(Cat(body.mask_low, body.mask_high)),
        ]

    def _describe_memory_job(
        self, m: Module, accumulator: AxisAccumulator, footprint: Footprint
    ) -> None:
        job, head, body, traits = self.o.p.memory, self._head, self._memory, self._traits
        rules, columns, size = job.rules, accumulator.axes[0], head.dtype[:2]

        along_axis = Mux(columns.indexed, Indexing.EACH_COLUMN, Indexing.EACH_ROW)
        indexing = Mux(traits.slice_indexed, along_axis, Indexing.EACH_ELEMENT)
        rows_share_index = ~traits.indexed | (traits.slice_indexed & ~columns.indexed)
        end = body.allocation_end
        m.d.comb += [
            job.base.eq(accumulator.base),
            job.axes.eq(accumulator.axes),
            job.contiguous.eq(accumulator.unit_stride & rows_share_index),
            job.index.eq(head.aux),
            rules.size.eq(size),
            rules.index_size.eq(head.aux_dtype[:2]),
            rules.index_signed.eq(head.aux_dtype[2:] == Family.SIGNED),
            rules.indexing.eq(Mux(traits.indexed, indexing, Indexing.NONE)),
            rules.check_index.eq(head.check_index),
            rules.wrap_negative.eq(head.dialect == Dialect.DEVICE),
            # With no index, every element has index 0, which is then in bounds.
            rules.boundary.eq(body.boundary | ~traits.indexed),
            rules.index_stride.eq(accumulator.index_stride),
            rules.column_stride.eq(columns.stride),
            rules.allocation_start.eq(body.allocation_start),
            rules.allocation_end.eq(Cat(end[:3] & ~ones_below(size, 3), end[3:])),
            job.tile.address.eq(Mux(traits.reads, head.dst, head.src0)),
            job.tile.extent.eq(footprint.extent),
            job.tile.is_scalar.eq(head.src0_kind != Source.TENSOR),
        ]
        if has_loader(self._config):
            is_row = traits.reads & ~traits.indexed & (head.rank == 1)
            m.d.comb += job.direct.eq(is_direct(m, self._config, job, is_row, accumulator.elements))
        if self._config.arithmetic:
            m.d.comb += [
                job.tile.reduce.eq(Mux(traits.may_reduce, head.reduce, Reduce.NONE)),
                job.tile.dtype.eq(head.dtype),
            ]
