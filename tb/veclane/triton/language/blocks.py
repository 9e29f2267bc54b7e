"""Making blocks, and changing their shapes."""

from math import prod
from typing import Any

from veclane.isa.types import DType

from ..lowering.arithmetic import linear
from ..lowering.layout import Layout, dense_strides
from ..lowering.materialize import patched
from ..lowering.trace import current
from .core import (
    axis_of,
    block_shape,
    broadcast_all,
    builtin,
    common_type,
    converted,
    integers,
    lane_type,
    member,
    named,
    stretched,
    strided,
    tensor,
    to_tensor,
)


def _grid_axis(axis: Any) -> int:
    if (number := integers(axis)[0]) not in (0, 1, 2):
        raise ValueError(f"the grid's axes are 0, 1 and 2, not {number}")
    return number


@builtin
def program_id(axis: Any) -> tensor:
    return to_tensor(current().program_id[_grid_axis(axis)])


@builtin
def num_programs(axis: Any) -> tensor:
    return to_tensor(current().grid[_grid_axis(axis)])


@builtin
def arange(start: Any, end: Any) -> tensor:
    """Of any length, as on Ascend: it need not be a power of two."""
    start, end = integers(start, end)
    shape = block_shape(end - start)
    return tensor(linear(DType.INT32, Layout.dense(end - start, start)), shape)


@builtin
def full(shape: Any, value: Any, dtype: Any) -> tensor:
    if (element := converted(value, lane_type(dtype))).numel > 1:
        raise ValueError(f"tl.full repeats one value, not a {element}")
    shape = block_shape(shape)
    return strided(element, shape, [0] * len(shape))


@builtin
def zeros(shape: Any, dtype: Any) -> tensor:
    return full(shape, 0, dtype)


@builtin
def zeros_like(input: tensor) -> tensor:
    return zeros(input.shape, input.dtype)


@builtin
def broadcast(input: Any, other: Any) -> tuple[tensor, ...]:
    return tuple(broadcast_all(to_tensor(input), to_tensor(other)))


@member
def broadcast_to(input: Any, *shape: Any) -> tensor:
    return stretched(to_tensor(input), block_shape(*shape))


@member
def reshape(input: tensor, *dims: Any, shape: Any = None, can_reorder: bool = False) -> tensor:
    new = block_shape(*dims) if shape is None else block_shape(shape)
    if prod(new) != input.numel:
        raise ValueError(f"a {input} cannot take the shape {new}")
    return tensor(input.handle, new)


@member
def view(input: tensor, *shape: Any) -> tensor:
    return reshape(input, *shape)


@member
def ravel(x: tensor, can_reorder: bool = False) -> tensor:
    return reshape(x, x.numel)


@member
def item(input: tensor) -> tensor:
    return reshape(input, ())


@member
def expand_dims(input: Any, axis: Any) -> tensor:
    block, axes = to_tensor(input), integers(axis)
    shape = list(block.shape)
    for position in sorted(axis_of(each, len(block.shape) + len(axes)) for each in axes):
        shape.insert(position, 1)
    return tensor(block.handle, tuple(shape))


@named("[")
def _subscript(block: tensor, key: Any) -> tensor:
    shape = list(block.shape)
    parts = key if isinstance(key, tuple) else (key,)
    for position, part in enumerate(parts):
        if part is None:
            shape.insert(position, 1)
        elif not isinstance(part, slice) or part != slice(None):
            raise TypeError(f"a block's subscript takes only None and ':', not {part!r}")
    return tensor(block.handle, tuple(shape))


@member
def permute(input: tensor, *dims: Any) -> tensor:
    order = [axis_of(axis, len(input.shape)) for axis in integers(*dims)]
    if sorted(order) != list(range(len(input.shape))):
        raise ValueError(f"{order} is not an order of the axes of a {input}")
    strides = dense_strides(input.shape)
    return strided(input, tuple(input.shape[n] for n in order), (strides[n] for n in order))


@member
def trans(input: tensor, *dims: Any) -> tensor:
    return permute(input, *dims or (*range(len(input.shape) - 2), -1, -2))


@member
def flip(x: tensor, dim: Any = None) -> tensor:
    axis, strides = axis_of(-1 if dim is None else dim, len(x.shape)), list(dense_strides(x.shape))
    strides[axis] *= -1
    return strided(x, x.shape, strides, (1 - x.shape[axis]) * strides[axis])


@member
def split(a: tensor) -> tuple[tensor, ...]:
    if a.shape[-1:] != (2,):
        raise ValueError(f"tl.split needs a last axis of length 2, not a {a}")
    return tuple(strided(a, a.shape[:-1], dense_strides(a.shape)[:-1], side) for side in (0, 1))


@builtin
def join(a: Any, b: Any) -> tensor:
    lane = common_type(a, b)
    sides = broadcast_all(converted(a, lane), converted(b, lane))
    size = sides[0].numel
    patches = [(Layout.of([size], [2], n), side.value) for n, side in enumerate(sides)]
    return tensor(patched(None, 2 * size, *patches), block_shape(*sides[0].shape, 2))


@builtin
def interleave(a: Any, b: Any) -> tensor:
    pairs = join(a, b)
    return reshape(pairs, *pairs.shape[:-2], prod(pairs.shape[-2:]))


@builtin
def cat(input: tensor, other: tensor, can_reorder: bool = False) -> tensor:
    if input.shape[1:] != other.shape[1:] or not (input.shape and other.shape):
        raise ValueError(f"tl.cat cannot put a {other} after a {input}")
    lane = common_type(input, other)
    first = Layout.dense(input.numel), converted(input, lane).value
    second = Layout.dense(other.numel, input.numel), converted(other, lane).value
    shape = block_shape(input.shape[0] + other.shape[0], *input.shape[1:])
    return tensor(patched(None, prod(shape), first, second), shape)


setattr(tensor, "__getitem__", _subscript)  # noqa: B010 (the class does not declare it)
setattr(tensor, "T", property(named("T")(trans)))  # noqa: B010
