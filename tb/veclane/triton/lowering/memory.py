"""Loads, stores and atomics."""

from typing import Any

from veclane.isa.arithmetic import Reduce
from veclane.isa.ops import Opcode
from veclane.launch import ProgramError

from ..schedule.steps import Buffer
from .arithmetic import as_mask, like, where
from .commands import result_view
from .layout import Layout, Shape
from .materialize import dense, operand, patched, take
from .pointers import checked_offsets, take_pointers
from .tiles import Tile, plan
from .trace import current
from .values import Argument, Constant, Mask, Pointer, Value


def load(pointer: Pointer, mask: Value, other: Value, shape: Shape) -> Value:
    dtype = pointer.tensor.dtype
    if not shape:
        [offset], [active] = checked_offsets(pointer, as_mask(mask), shape)
        address = pointer.tensor.address + int(offset) * dtype.itemsize
        return current().load_scalar(address, dtype) if active else other
    if (tile := plan(pointer, as_mask(mask), shape)) is None:
        return other
    opcode = Opcode.GATHER if tile.per_element else Opcode.INDEX_SELECT
    filler = other if isinstance(other, Constant) else like(other, 0)
    buffer = emit_tile(tile, opcode if tile.index else Opcode.LOAD, dtype=dtype, src1=filler)
    loaded = result_view(buffer, dtype, pointer.size)
    return loaded if filler is other else where(mask, loaded, other)


def store(
    pointer: Pointer, mask: Value, value: Value, shape: Shape, reduce: Reduce = Reduce.NONE
) -> None:
    if tile := plan(pointer, as_mask(mask), shape, indexed=bool(reduce)):
        note_write(pointer.tensor)
        opcode = Opcode.SCATTER if tile.per_element else Opcode.INDEX_PUT
        fields = {"dtype": value.dtype, "src0": operand(value), "reduce": reduce}
        emit_tile(tile, opcode if tile.index else Opcode.STORE, **fields)


def fetch_and_reduce(
    pointer: Pointer, mask: Value, value: Value, shape: Shape, reduce: Reduce
) -> Value:
    """An atomic whose result is used: what each element held just before its own update."""
    if not _may_repeat(pointer):
        old = load(pointer, mask, like(value, 0), shape)
        store(pointer, mask, value, shape, reduce)
        return old

    # Two elements may share an address, and the later must see the earlier's update.
    checked_offsets(pointer, as_mask(mask), shape)
    value = operand(value)
    if not isinstance(mask, Constant) and not (isinstance(mask, Mask) and not mask.predicates):
        mask = dense(mask)
    olds: Value = like(value, 0)
    for position in range(pointer.size):
        one = Layout.constant(1, position)
        parts = take_pointers(pointer, one), take(mask, one), take(value, one)
        olds = patched(olds, pointer.size, (one, fetch_and_reduce(*parts, (1,), reduce)))
    return olds


def _may_repeat(pointer: Pointer) -> bool:
    if pointer.indices:
        return pointer.size > 1
    reach = 0
    for stride, size in sorted(
        zip(map(abs, pointer.layout.strides), pointer.layout.sizes, strict=True)
    ):
        if stride <= reach:
            return True
        reach += stride * (size - 1)
    return False


def note_write(tensor: Argument) -> None:
    trace = current()
    if not tensor.writable:
        raise ProgramError.at(
            trace.origin, f"{trace.origin.op} writes {tensor.name}, which is read-only"
        )
    trace.written.add(tensor.name)


def emit_tile(tile: Tile, opcode: Opcode, **fields: Any) -> Buffer:
    if tile.index:
        fields |= {"aux": tile.index, "aux_dtype": tile.index.dtype, "dim": tile.dim}
        # The lane is the only bus master, so a cached line stays good until the lane writes it.
        fields |= {"check_index": not tile.skips, "keep_lines": "keep_lines" in opcode.op.options}
    return current().emit(opcode, tile.body, tile.axes, **fields)
