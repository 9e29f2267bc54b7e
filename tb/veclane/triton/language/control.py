"""Loops, assertions, printing, and hints that the lane has no use for."""

import builtins
from collections.abc import Iterator
from typing import Any

from ..lowering.trace import refuse
from ..lowering.values import Constant
from .core import builtin, integers, tensor, to_tensor
from .dtypes import promoted


def _steps(start: Any, end: Any, step: Any) -> builtins.range:
    start, end = (0, start) if end is None else (start, end)
    return builtins.range(*integers(start, end, 1 if step is None else step))


def range(
    arg1: Any, arg2: Any = None, step: Any = None, *hints: Any, **named: Any
) -> Iterator[Any]:
    """A loop whose variable is a scalar, with the type of its bounds and at least int32."""
    lane = to_tensor(0).value.dtype
    for bound in arg1, arg2, step:
        if bound is not None:
            lane = promoted(lane, to_tensor(bound).value.dtype)
    return (to_tensor(number, lane) for number in _steps(arg1, arg2, step))


def static_range(arg1: Any, arg2: Any = None, step: Any = None) -> builtins.range:
    return _steps(arg1, arg2, step)


def static_assert(cond: Any, msg: str = "") -> None:
    if not cond:
        raise AssertionError(msg or "the assertion failed")


def device_assert(cond: Any, msg: str = "", mask: Any = None) -> None:
    """Checks a scalar. Like Triton outside its debug mode, it does not check a block."""
    if not any(isinstance(each, tensor) and each.shape for each in (cond, mask)):
        static_assert(cond or (mask is not None and not mask), msg)


def static_print(*values: Any, **options: Any) -> None:
    print(*values, **options)


@builtin
def device_print(prefix: Any, *args: Any, hex: bool = False) -> None:
    shown = []
    for each in prefix, *args:
        if isinstance(each, tensor):
            if each.shape or not isinstance(each.handle, Constant):
                refuse("printing a block or a pointer is not supported: store it, and print that")
            each = builtins.hex(each.handle.bits) if hex else each.handle.value
        shown.append(each)
    print(*shown)


def multiple_of(input: Any, values: Any) -> Any:
    return input


max_contiguous = max_constancy = multiple_of


def assume(cond: Any) -> None:
    """A hint."""


def debug_barrier() -> None:
    """A program's accesses take effect in order without it."""
