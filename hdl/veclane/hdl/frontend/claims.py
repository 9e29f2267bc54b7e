"""The parts of the buffer that a command touches."""

from enum import IntEnum
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.command import Head, Source, VectorBody
from veclane.isa.config import Config
from veclane.isa.types import BLOCK_BYTES, MAX_REPEATS, REPEAT_BLOCKS, REPEAT_BYTES

from .. import buffer
from ..jobs import count_bits
from ..lib.logic import delayed, scaled
from .counts import PRODUCT_LATENCY, bits_in_bytes, capped, in_bytes, product
from .records import layout_of
from .traits import TRAITS

_BLOCK_BITS = exact_log2(BLOCK_BYTES)
COUNT_BYTES = 4


class Operand(IntEnum):
    DST = 0
    COUNT = 1
    SRC0 = 2
    SRC1 = 3
    AUX = 4


WRITTEN = (Operand.DST, Operand.COUNT)


def claim_layout(config: Config) -> data.StructLayout:
    """The blocks from ``first`` to ``last``."""
    block = buffer.address_bits(config) - _BLOCK_BITS
    return data.StructLayout({"used": 1, "first": block, "last": block})


class Measurer(wiring.Component):
    """Find each operand's claim, and whether any reaches past the buffer.

    The outputs are valid once the inputs have been steady for `LATENCY` cycles.
    ``tile_elements`` and ``indices`` describe a memory op.
    """

    LATENCY = 1 + PRODUCT_LATENCY + 2

    head: Any
    traits: Any
    body: Any
    tile_elements: Signal
    indices: Signal
    elements: Signal
    bytes: Signal
    is_empty: Signal
    claims: Any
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
                "elements": Out(count + 3),  # as in `vector_job`
                "bytes": Out(count),  # of a tensor of the data type
                "is_empty": Out(1),
                "claims": Out(data.ArrayLayout(claim_layout(config), len(Operand))),
                "out_of_range": Out(len(Operand)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, head, traits, body = self._config, self.head, self.traits, self.body
        size, aux_size = head.dtype[:2], head.aux_dtype[:2]

        rows = delayed(
            m,
            "rows",
            Mux(traits.select | traits.repeats, capped(config, body.rows), traits.uses_dst),
        )
        count = delayed(m, "count", capped(config, body.count))
        pitch = delayed(
            m, "pitch", capped(config, Mux(traits.repeats, body.repeat_stride, body.pitch))
        )
        elements = Mux(traits.memory, self.tile_elements, product(m, "area", rows, count))
        pitched = product(m, "pitched", rows, pitch)

        repeats = body.rows[: MAX_REPEATS.bit_length()]
        repeat_bits = delayed(m, "repeat_bits", scaled(repeats, REPEAT_BYTES) >> size)
        # An upper bound, for hazards only: the unit checks the blocks that it really reads.
        repeat_blocks = pitched + scaled(body.block_stride, REPEAT_BLOCKS) + 1
        repeat_reach = capped(config, scaled(repeat_blocks, BLOCK_BYTES))

        data_bytes = delayed(m, "data_bytes", in_bytes(config, elements, size))
        bit_bytes = delayed(m, "bit_bytes", bits_in_bytes(config, elements))
        aux_elements = Mux(traits.select, pitched, Mux(traits.axis_indexed, self.indices, elements))
        aux_bytes = delayed(m, "aux_bytes", in_bytes(config, aux_elements, aux_size))
        source_bytes = Mux(traits.repeats, delayed(m, "repeat_reach", repeat_reach), data_bytes)
        result_bits = Mux(traits.repeats, capped(config, repeat_bits >> 3), bit_bytes)
        m.d.sync += [
            self.elements.eq(Mux(traits.repeats, repeat_bits, elements)),
            self.is_empty.eq(Mux(traits.repeats, repeats == 0, elements == 0)),
        ]
        m.d.comb += self.bytes.eq(data_bytes)

        def claim(operand: Operand, used: Value, address: Value, length: Value) -> None:
            bits = buffer.address_bits(config)
            starts_past = delayed(m, f"{operand.name.lower()}_past", address[bits:].any())
            last = (address[:bits] + length - 1).as_unsigned()
            overflows = last[bits:].any()
            is_bound = traits.repeats if operand in (Operand.SRC0, Operand.SRC1) else Const(0)
            m.d.sync += [
                self.claims[operand].used.eq(used),
                self.claims[operand].first.eq(address[_BLOCK_BITS:]),
                self.claims[operand].last.eq(Mux(overflows, -1, last[_BLOCK_BITS:])),
                self.out_of_range[operand].eq(used & (starts_past | (overflows & ~is_bound))),
            ]

        runs = ~self.is_empty
        dst_bytes = Mux(traits.compares, result_bits, data_bytes)
        claim(Operand.DST, runs & traits.uses_dst, head.dst, dst_bytes)
        claim(Operand.COUNT, traits.compress, body.pitch, Const(COUNT_BYTES))
        claim(
            Operand.AUX,
            runs & traits.uses_aux,
            head.aux,
            Mux(traits.takes_bits, bit_bytes, aux_bytes),
        )
        for operand, used, kind, address in (
            (Operand.SRC0, traits.uses_src0, head.src0_kind, head.src0),
            (Operand.SRC1, traits.uses_src1, head.src1_kind, head.src1),
        ):
            # An element is aligned, so its first byte stands for all of it.
            length = Mux(kind == Source.TENSOR, source_bytes, 1)
            claim(operand, runs & used & (kind != Source.IMMEDIATE), address, length)

        # A scalar stands for a tile that would fit.
        with m.If(traits.writes & (data_bytes > config.ub_bytes)):
            m.d.sync += self.out_of_range[Operand.SRC0].eq(1)
        return m
