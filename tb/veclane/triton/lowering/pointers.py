"""Pointer arithmetic, and the check that an access stays inside its tensor."""

from dataclasses import replace
from functools import reduce

import numpy as np

from veclane.isa.types import DType
from veclane.launch import OutOfBounds

from .arithmetic import add, as_linear, cast, linear
from .layout import Layout, Shape
from .materialize import dense, take
from .trace import current
from .values import Argument, Linear, Mask, Pointer, Value

#: A pointer that a loop moves by loaded steps would otherwise keep every one of them in UB.
_MOST_INDICES = 4


def advance(pointer: Pointer, offset: Value) -> Pointer:
    offset = as_linear(offset)
    if not offset.index and (layout := pointer.layout.plus(offset.layout)):
        return replace(pointer, layout=layout)
    if not offset.index:
        offset = as_linear(dense(offset))
    pointer = replace(pointer, indices=(*pointer.indices, offset))
    if len(pointer.indices) > _MOST_INDICES:
        return advance(start_of(pointer.tensor, pointer.size), offsets_of(pointer))
    return pointer


def start_of(tensor: Argument, size: int = 1) -> Pointer:
    return Pointer(tensor, Layout.constant(size))


def offsets_of(pointer: Pointer) -> Value:
    """As one int64 for each element."""
    indices = (cast(index, DType.INT64) for index in pointer.indices)
    return reduce(add, indices, linear(DType.INT64, pointer.layout))


def take_pointers(pointer: Pointer, positions: Layout) -> Pointer:
    parts = Linear(DType.INT64, pointer.layout), *pointer.indices
    taken = (take(part, positions) for part in parts)
    return reduce(advance, taken, start_of(pointer.tensor, positions.size))


def peek_integers(value: Linear) -> np.ndarray:
    """The model's values, as int64s."""
    values = value.layout.values()
    if value.index:
        values = values + current().peek(value.index).astype(np.int64) * np.int64(value.step)
    return values.astype(value.dtype.numpy).astype(np.int64)


def checked_offsets(pointer: Pointer, mask: Mask, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """Each element's offset in the model, and whether it is active, and so must be inside."""
    offsets = sum(map(peek_integers, pointer.indices), pointer.layout.values())
    active = np.ones(pointer.size, bool)
    for layout in mask.negatives:
        active &= layout.values() < 0
    for predicate in mask.predicates:
        active &= current().peek(predicate) != 0
    inside = pointer.tensor.offsets
    outside = active & ((offsets < inside.start) | (offsets >= inside.stop))
    if outside.any():
        first = int(outside.argmax())
        position = [int(n) for n in np.unravel_index(first, shape)]
        raise out_of_bounds(pointer.tensor, int(offsets[first]), position)
    return offsets, active


def out_of_bounds(tensor: Argument, offset: int, position: list[int] | None = None) -> OutOfBounds:
    trace, inside = current(), tensor.offsets
    element = f" for element {position} of the block," if position else ""
    extent = f"offsets {inside.start} to {inside.stop - 1}" if inside else "no elements"
    return OutOfBounds.at(
        trace.origin,
        f"{trace.origin.op} is out of bounds: in program {tuple(trace.program_id)},{element} it "
        f"reaches offset {offset} of {tensor.name}, which has {extent}",
    )
