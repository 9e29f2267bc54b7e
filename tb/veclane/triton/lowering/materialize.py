"""Computing a symbolic value on the lane, when a command needs its elements."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from veclane.isa.arithmetic import Operation
from veclane.isa.command import CmpMode
from veclane.isa.types import DType

from . import commands
from .commands import Operand
from .layout import Layout, common_sizes, dense_strides
from .multiply import multiply
from .trace import current
from .values import Constant, Linear, Mask, Patched, Value, View, bounded, fits


def take(value: Value, positions: Layout) -> Value:
    """``value[positions]``: a broadcast, a transpose or a slice. It seldom needs a command."""
    taken = _taken(value, positions) or _taken(dense(value), positions)
    assert taken
    return taken


def _taken(value: Value, positions: Layout) -> Value | None:
    layouts = [each for layout in _layouts(value) if (each := layout.at(positions))]
    if len(layouts) < len(_layouts(value)):
        return None
    match value:
        case Constant():
            return replace(value, size=positions.size)
        case View():
            return replace(value, layout=layouts[0])
        case Linear(index=index):
            index = index and replace(index, layout=layouts[1])
            return replace(value, layout=layouts[0], index=index)
        case Mask(negatives=negatives, predicates=predicates):
            pairs = zip(predicates, layouts[len(negatives) :], strict=True)
            views = tuple(replace(view, layout=layout) for view, layout in pairs)
            return Mask(positions.size, tuple(layouts[: len(negatives)]), views)
        case Patched():
            return None


def _layouts(value: Value) -> list[Layout]:
    match value:
        case Constant():
            return []
        case View():
            return [value.layout]
        case Linear(index=index):
            return [value.layout, index.layout] if index else [value.layout]
        case Mask():
            return [*value.negatives, *(view.layout for view in value.predicates)]
        case Patched():
            return [Layout.dense(value.size)]


def pointwise(function: Callable[..., View], *values: Value) -> View:
    """``function(*values)``, computed once along any axis that none of them varies on."""
    layouts = [layout for value in values for layout in _layouts(value)]
    sizes = common_sizes([Layout.constant(values[0].size), *layouts]) or ()
    strides = [layout.strides_over(sizes) for layout in layouts]
    kept = [size if any(each[n] for each in strides) else 1 for n, size in enumerate(sizes)]
    if tuple(kept) == sizes:
        return function(*values)
    positions = Layout.of(kept, dense_strides(sizes))
    result = function(*(take(value, positions) for value in values))
    spread = [stride * (size > 1) for size, stride in zip(kept, dense_strides(kept), strict=True)]
    return replace(result, layout=Layout.of(sizes, spread, result.layout.start))


def on_lane(command: Callable[..., View], *values: Value) -> View:
    """`pointwise`, for a function of operands."""
    return pointwise(lambda *each: command(*map(operand, each)), *values)


def operand(value: Value) -> Operand:
    """As a command takes it: a repeated value stays a scalar."""
    if isinstance(value, Constant):
        return value
    view = in_ub(value)
    return view if view.layout.is_constant and view.size > 1 and not view.packed else dense(view)


def dense(value: Value) -> View:
    """As a tensor in UB. A bool takes a byte."""
    view = in_ub(value)
    return view if view.is_dense and not view.packed else _once(_copied, view)


def bits(value: Value) -> View:
    """Bools, as packed bits."""
    view = in_ub(value)
    return view if view.is_dense and view.packed else _once(_packed, view)


def scalar(value: Value) -> Constant:
    """The first element, for the host. If the lane has it, that is a scalar load."""
    match value:
        case Constant():
            return replace(value, size=1)
        case Linear(index=None):
            return Constant.of(value.layout.start, value.dtype)
        case Mask(predicates=()):
            return Constant(DType.BOOL, all(layout.start < 0 for layout in value.negatives))
    view = in_ub(value)
    return current().read_scalar(dense(view) if view.packed else view)


def in_ub(value: Value) -> View:
    """As a view, which may repeat or skip elements of its buffer."""
    match value:
        case View():
            return value
        case Constant():
            return commands.fill(value)
        case Linear():
            with current().charged_to(value.origin):
                return _once(_summed, value)
        case Mask():
            return _once(_conjunction, value)
        case Patched():
            # By identity, since 0.0 equals -0.0. The entry keeps the value alive.
            computed = current().computed
            if id(value) not in computed:
                computed[id(value)] = _assembled(value), value
            return computed[id(value)][0]


def logical(operation: Operation, a: Value, b: Value) -> View:
    """And, or or xor of bools."""
    if current().config.arithmetic:
        return pointwise(lambda a, b: commands.combine_bits(operation, bits(a), bits(b)), a, b)
    if operation is Operation.XOR:
        return on_lane(partial(commands.compare, CmpMode.NE), a, b)
    choices = (b, a) if operation is Operation.AND else (a, b)
    return select(a, *choices)


def select(condition: Value, if_true: Value, if_false: Value) -> View:
    return pointwise(
        lambda c, a, b: commands.select(bits(c), operand(a), operand(b)),
        condition,
        if_true,
        if_false,
    )


def _once(function: Callable[..., View], value: View | Linear | Mask) -> View:
    computed = current().computed
    if (function, value) not in computed:
        computed[function, value] = function(value)
    return computed[function, value]


def _copied(view: View) -> View:
    """UB has no shuffle, so elements change places by way of GM."""
    least, most = view.layout.bounds
    if view.packed:
        whole = replace(view, layout=Layout.dense(most + 1))
        unpacked = commands.select(whole, Constant(DType.BOOL, True), Constant(DType.BOOL, False))
        return dense(replace(unpacked, layout=view.layout))
    if view.layout.is_constant:
        return replace(commands.fill(view), bounds=view.bounds)
    while not replace(view, layout=Layout.dense(1, least)).is_dense:
        least -= 1
    span = replace(view, layout=Layout.dense(most + 1 - least, least))
    address = current().scratch(span.size * view.dtype.itemsize)
    commands.store(address, Layout.dense(span.size), span)
    copy = commands.load(address, view.layout.shifted(-least), view.dtype)
    return replace(copy, bounds=view.bounds)


def _packed(view: View) -> View:
    return commands.compare(CmpMode.NE, dense(view), Constant(DType.BOOL, False, view.size))


def _summed(value: Linear) -> View:
    dtype, layout, start = value.dtype, value.layout, value.layout.start
    parts: list[Value] = []
    if value.index and value.step == 1:
        parts.append(on_lane(lambda index: commands.cast(index, dtype), value.index))
    elif value.index:
        step = Constant(DType.INT64, value.step, value.size)
        parts.append(on_lane(partial(multiply, dtype=dtype), value.index, step))
    for axis, (size, stride) in enumerate(zip(layout.sizes, layout.strides, strict=True)):
        if stride:
            along = Layout.of(layout.sizes, (int(n == axis) for n in range(len(layout.sizes))))
            parts.append(replace(commands.iota(dtype, size, start, stride), layout=along))
            start = 0
    if start or not parts:
        parts.append(Constant.of(start, dtype, value.size))
    total = reduce(partial(on_lane, partial(commands.elementwise, Operation.ADD)), parts)
    return bounded(replace(in_ub(total), bounds=None), value.unwrapped_bounds)


def _conjunction(mask: Mask) -> View:
    views = list(mask.predicates)
    for layout in mask.negatives:
        dtype = DType.INT32 if fits(layout.bounds, DType.INT32) else DType.INT64
        zero = Constant(dtype, 0, mask.size)
        views.append(on_lane(partial(commands.compare, CmpMode.LT), Linear(dtype, layout), zero))
    return reduce(partial(logical, Operation.AND), views)


def _assembled(value: Patched) -> View:
    address = current().scratch(value.size * value.dtype.itemsize)
    for positions, part in value.patches:
        commands.store(address, positions, part)
    return commands.load(address, Layout.dense(value.size), value.dtype)


def patched(base: Value | None, size: int, *patches: tuple[Layout, Value]) -> Value:
    """``base``, with each value at its positions. Without a base, they must cover the block."""
    parts = [(positions, operand(part)) for positions, part in patches]
    if isinstance(base, Patched) and id(base) not in current().computed:
        parts[:0] = base.patches
    elif base:
        parts.insert(0, (Layout.dense(size), operand(base)))
    value = Patched(parts[0][1].dtype, size, tuple(parts))
    # Until it is assembled, every patch stays in UB.
    return in_ub(value) if sum(part.size for _, part in parts) >= 2 * size else value
