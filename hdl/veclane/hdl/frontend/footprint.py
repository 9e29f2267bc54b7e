"""The parts of the buffer that a command touches."""

from functools import partial
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.command import Head, VectorBody
from veclane.isa.config import Config
from veclane.isa.ops import Slot, Source
from veclane.isa.types import BLOCK_BYTES, MAX_REPEATS, REPEAT_BLOCKS, REPEAT_BYTES

from .. import buffer
from ..jobs import count_bits, extent_bits
from ..lib.logic import delayed, named, scaled
from ..traits import TRAITS
from .counts import PRODUCT_LATENCY, capped, product
from .records import layout_of

_BLOCK_BITS = exact_log2(BLOCK_BYTES)


def range_layout(config: Config) -> data.StructLayout:
    """The blocks from ``first`` to ``last``."""
    block = buffer.address_bits(config) - _BLOCK_BITS
    return data.StructLayout({"used": 1, "first": block, "last": block})


class Footprint(wiring.Component):
    """Find each operand's span, and whether any reaches past the buffer.

    The outputs are valid once the inputs have been steady for `LATENCY` cycles.
    ``tile_elements`` and ``indices`` describe a memory op.
    """

    LATENCY = 1 + PRODUCT_LATENCY + 2

    head: Any
    traits: Any
    body: Any
    tile_elements: Signal
    indices: Signal
    last: Signal
    extent: Signal
    is_empty: Signal
    ranges: Any
    out_of_range: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        count = count_bits(config)
        super().__init__(
            {
                "head": In(layout_of(Head)),
                "traits": In(TRAITS),
                "body": In(layout_of(VectorBody)),
                "tile_elements": In(count + 1),
                "indices": In(count + 1),
                "last": Out(count + 3),  # as in `vector_job`
                "extent": Out(extent_bits(config)),
                "is_empty": Out(1),
                "ranges": Out(data.ArrayLayout(range_layout(config), len(Slot))),
                "out_of_range": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, head, traits, body = self._config, self.head, self.traits, self.body
        size, aux_size = head.dtype[:2], head.aux_dtype[:2]

        rows = delayed(
            m,
            "rows",
            Mux(traits.has_rows | traits.repeats, capped(config, body.rows), traits.has_elements),
        )
        count = delayed(m, "count", capped(config, body.count))
        pitch = delayed(
            m, "pitch", capped(config, Mux(traits.repeats, body.repeat_stride, body.pitch))
        )
        elements = Mux(traits.memory, self.tile_elements, product(m, "area", rows, count))
        pitched = product(m, "pitched", rows, pitch)

        repeats = body.rows[: MAX_REPEATS.bit_length()]
        repeat_bits = delayed(m, "repeat_bits", scaled(repeats, REPEAT_BYTES) >> size)
        total = Mux(traits.repeats, repeat_bits, elements[:-1])
        m.d.sync += self.is_empty.eq((total == 0) & (traits.repeats | ~elements[-1]))

        # An extent is the offset of an operand's last element, in bytes or in blocks.
        aux_elements = Mux(
            traits.takes_mask, pitched, Mux(traits.slice_indexed, self.indices, elements)
        )
        last = delayed(m, "last", (total - 1)[: len(total)])
        aux_last = delayed(m, "aux_last", (aux_elements - 1)[: len(aux_elements) - 1])
        data_blocks = named(m, "data_blocks", (last << size)[_BLOCK_BITS:])
        bit_blocks = last[_BLOCK_BITS + 3 :]
        aux_blocks = (aux_last << aux_size)[_BLOCK_BITS:]
        # An upper bound, for hazards only: the unit checks the blocks that it really reads.
        reach = capped(config, pitched + scaled(body.block_stride, REPEAT_BLOCKS))
        source_blocks = Mux(traits.repeats, delayed(m, "reach", reach), data_blocks)
        m.d.comb += [self.last.eq(last), self.extent.eq(last << size)]

        runs, span = ~self.is_empty, partial(self._measure, m)
        dst_blocks = Mux(traits.gives_bits, bit_blocks, data_blocks)
        if config.arithmetic:
            dst_blocks = Mux(traits.converts, aux_blocks, dst_blocks)
        aux_blocks = Mux(traits.takes_bits, bit_blocks, aux_blocks)
        overflows = [
            span(Slot.DST, runs & traits.uses_dst, head.dst, dst_blocks),
            span(Slot.COUNT, traits.uses_count, body.pitch, Const(0)),
            span(Slot.AUX, runs & traits.uses_aux, head.aux, aux_blocks),
        ]
        for operand, used, kind, address in (
            (Slot.SRC0, traits.uses_src0, head.src0_kind, head.src0),
            (Slot.SRC1, traits.uses_src1, head.src1_kind, head.src1),
        ):
            # An element is aligned, so it lies in one block.
            blocks = Mux(kind == Source.TENSOR, source_blocks, 0)
            in_buffer = runs & used & (kind != Source.IMMEDIATE)
            overflows.append(span(operand, in_buffer, address, blocks, is_bound=traits.repeats))

        # A scalar stands for a tile that would fit, unless an index for each element limits it.
        has_runs = traits.writes & (~traits.indexed | traits.slice_indexed)
        tile_overflows = has_runs & data_blocks[len(self.ranges[0].last) :].any()
        is_huge = delayed(m, "is_huge", ~traits.repeats & (elements[-1] | aux_elements[-1]))
        overflows.append(runs & (is_huge | tile_overflows))
        m.d.comb += self.out_of_range.eq(delayed(m, "overflows", Cat(overflows)).any())
        return m

    def _measure(
        self, m: Module, operand: Slot, used: Any, address: Any, extent: Any, is_bound: Any = 0
    ) -> Value:
        """Returns whether the operand is out of range. An extent that ``is_bound`` may be."""
        span, end = self.ranges[operand], buffer.address_bits(self._config)
        first, bits = address[_BLOCK_BITS:end], len(span.last)
        last = first + extent[:bits]
        reaches_past = last[bits] | extent[bits:].any()
        starts_past = delayed(m, f"{operand.name.lower()}_past", address[end:].any())
        m.d.sync += [
            span.used.eq(used),
            span.first.eq(first),
            span.last.eq(Mux(is_bound & reaches_past, -1, last)),
        ]
        return used & (starts_past | Mux(is_bound, 0, reaches_past))
