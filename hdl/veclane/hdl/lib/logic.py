"""Small combinational functions of bits, bytes and words."""

from collections.abc import Callable, Iterable, Sequence
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import exact_log2

#: An element's size is given everywhere as log2 of its bytes.
SIZES = range(4)


def named(m: Module, name: str, value: Any) -> Any:
    """A wire that carries ``value``, so that it is computed once and has a name in waves."""
    wire = Signal(value.shape(), name=name)
    m.d.comb += wire.eq(value)
    return wire


def below(a: Value, b: Value) -> Value:
    """``a < b``, as one carry chain. Yosys builds most comparisons with an equality test too."""
    return (a - b)[-1]


def scaled(value: Value, factor: int) -> Value:
    """``value`` times a power of two."""
    return value.shift_left(exact_log2(factor))


def pick(words: Value, index: Value, width: int) -> Value:
    """Word number ``index`` of ``words``, each ``width`` bits wide. The index wraps."""
    return (words >> scaled(index[: exact_log2(len(words) // width)], width))[:width]


def cut(word: Value, width: int) -> list[Value]:
    """``word`` in pieces of ``width`` bits, the lowest first."""
    return [word[n : n + width] for n in range(0, len(word), width)]


def choose(index: Value, options: Sequence[Any]) -> Any:
    """``options[index]``, as a tree of multiplexers. An index past the end picks any option."""
    if len(options) == 1:
        return options[0]
    bit = (len(options) - 1).bit_length() - 1
    return Mux(index[bit], choose(index, options[1 << bit :]), choose(index, options[: 1 << bit]))


def rotate_down(value: Value, count: Value, unit: int = 8) -> Value:
    """``value`` rotated towards bit 0 by ``count`` units of ``unit`` bits. The count wraps."""
    steps = count[: exact_log2(len(value) // unit)]
    return (Cat(value, value) >> scaled(steps, unit))[: len(value)]


def ones_below(count: Value, width: int) -> Value:
    """``width`` bits, of which the lowest ``count`` are 1."""
    return ~(Const(-1, width).as_unsigned() << count[: width.bit_length()])[:width]


def spread(mask: Value, times: int) -> Value:
    """Each bit of ``mask``, repeated."""
    return Cat(bit.replicate(times) for bit in mask)


def merge_bytes(mask: Value, ones: Value, zeros: Value) -> Value:
    """Byte n of ``ones`` where bit n of ``mask`` is 1, and of ``zeros`` elsewhere."""
    wide = spread(mask, 8)
    return (ones & wide) | (zeros & ~wide)


def repeat_element(element: Value, size: Value) -> Value:
    """64 bits filled with copies of the low ``2**size`` bytes of ``element``."""
    filled = element[:8]
    for s in SIZES[1:]:
        filled = Cat(filled, Mux(size < s, filled, element[len(filled) : 8 << s]))
    return filled


def tree(combine: Callable[[Any, Any], Any], values: Iterable[Any]) -> Any:
    """Combine one or more values in a balanced tree."""
    level = list(values)
    if len(level) == 1:
        return level[0]
    half = len(level) // 2
    return combine(tree(combine, level[:half]), tree(combine, level[half:]))


def one_hot_choose(select: Iterable[Value], options: Iterable[Any]) -> Value:
    """The option whose select bit is 1, or 0 if there is none."""
    return tree(or_, (Mux(bit, option, 0) for bit, option in zip(select, options, strict=True)))


def lowest_one(mask: Value) -> Value:
    """Only the lowest 1 of ``mask``."""
    return Cat(mask[n] & ~mask[:n].any() if n else mask[0] for n in range(len(mask)))


def pairs(values: Sequence[Value], relation: Callable[[Value, Value], Value]) -> list[Value]:
    """A symmetric relation as a matrix: bit k of row n relates ``values`` n and k."""
    count = range(len(values))
    cells = {(n, k): relation(values[n], values[k]) for n in count for k in count if n <= k}
    return [Cat(cells[min(n, k), max(n, k)] for k in count) for n in count]


def count_ones(mask: Value) -> Value:
    return tree(lambda a, b: a + b, mask)


def delayed(m: Module, name: str, value: Any) -> Any:
    """A register that holds what ``value`` was in the last cycle."""
    register = Signal(value.shape(), name=name, reset_less=True)
    m.d.sync += register.eq(value)
    return register


def element_at(word: Value, offset: Value) -> Value:
    """Move the element at byte ``offset``, a multiple of its size, to the low end of ``word``."""
    if len(word) == 8:
        return word
    half = len(word) // 2
    low = Mux(offset[exact_log2(half // 8)], word[half:], word[:half])
    return Cat(element_at(low, offset), word[half:])
