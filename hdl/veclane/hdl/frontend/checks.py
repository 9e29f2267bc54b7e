"""The rules that make a command malformed, apart from its length."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Mux, Value
from amaranth.utils import exact_log2

from veclane.isa.arithmetic import ALL_TYPES, INTEGERS, Operation, Reduce
from veclane.isa.command import Form, Head
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Role, Slot, Source
from veclane.isa.types import (
    BLOCK_BYTES,
    MASK_BITS,
    MAX_BOUNDARY,
    MAX_RANK,
    MAX_REPEATS,
    DType,
)

from ..lib.logic import below, ones_below
from ..traits import is_one_of
from .records import has_unknown_code


def violations(config: Config, head: Any, traits: Any, vector: Any, memory: Any) -> dict[str, Any]:
    """Each rule by name, high if the command breaks it."""
    size = head.dtype[:2]
    tensor0, tensor1 = head.src0_kind == Source.TENSOR, head.src1_kind == Source.TENSOR
    masks = [dtype for dtype in DType if dtype.is_mask]

    def off_block(address: Value) -> Value:
        return address[: exact_log2(BLOCK_BYTES)].any()

    def off_element(address: Value) -> Value:
        return (address & ones_below(size, 3)).any()

    def misplaced(kind: Value, address: Value) -> Value:
        in_element = (kind == Source.ELEMENT) & off_element(address)
        return Mux(kind == Source.TENSOR, off_block(address), in_element)

    gm_addresses = (memory.pointer, memory.allocation_start, memory.allocation_end)
    return {
        "code": has_unknown_code(Head, head),
        "rank": Mux(traits.memory, (head.rank == 0) | (head.rank > MAX_RANK), head.rank != 0),
        "two_scalars": traits.needs_tensor & ~tensor0 & ~tensor1,
        "kind": Cat(
            traits[f"{field}_no_{source.name.lower()}"] & (head[f"{field}_kind"] == source)
            for field in ("src0", "src1")
            for source in Source
        ).any(),
        "alignment": Cat(
            traits.uses_dst & off_block(head.dst),
            traits.uses_aux & off_block(head.aux),
            traits.uses_src0 & misplaced(head.src0_kind, head.src0),
            traits.uses_src1 & misplaced(head.src1_kind, head.src1),
            traits.uses_count & off_block(vector.pitch),
            traits.memory & off_element(memory.pointer),
        ).any(),
        "aux_type": traits.indexed & ~is_one_of(head.aux_dtype, *INTEGERS),
        "unsupported": Cat(_unsupported(config, head, traits)).any(),
        "mask_type": traits.takes_mask & ~is_one_of(head.aux_dtype, *masks),
        "pitch": traits.takes_mask & below(vector.pitch, vector.count),
        "repeat_type": traits.repeats & ~is_one_of(size, 1, 2),
        "repeats": traits.repeats & _exceeds(vector.rows, MAX_REPEATS),
        "mask_count": traits.repeats
        & (head.form == Form.MASK_COUNT)
        & _exceeds(vector.mask_low, MASK_BITS),
        "dim": traits.indexed & (head.dim >= head.rank),
        "boundary": traits.indexed & _exceeds(memory.boundary, MAX_BOUNDARY),
        "address": traits.memory & Cat(a[config.address_bits :] for a in gm_addresses).any(),
    }


def _unsupported(config: Config, head: Any, traits: Any) -> Iterator[Value]:
    """Each way to ask for an op that this lane lacks, or for a type that the op lacks."""

    def lacks(types: tuple[DType, ...], dtype: Value = head.dtype) -> Value:
        return is_one_of(dtype, *(each for each in DType if each not in types))

    for opcode in Opcode:
        op, is_op = opcode.op, head.opcode == opcode
        if op.arithmetic and not config.arithmetic:
            yield is_op
        elif "operation" in op.options:
            yield from (is_op & (head.operation == each) & lacks(each.types) for each in Operation)
        elif op.types != ALL_TYPES:
            yield is_op & lacks(op.types)
            if opcode.role(Slot.DST) is Role.CONVERTED:
                yield is_op & lacks(op.types, head.aux_dtype)
    for reduce in filter(None, Reduce):
        reduces = traits.may_reduce & (head.reduce == reduce)
        yield reduces & lacks(reduce.types) if config.arithmetic else reduces


def _exceeds(value: Value, limit: int) -> Value:
    """``value > limit``, without a carry chain as long as ``value``."""
    bits = limit.bit_length()
    return value[bits:].any() | (value[:bits] > limit)
