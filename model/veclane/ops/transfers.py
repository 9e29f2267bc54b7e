"""Reading or writing the elements of a walk, from GM to GM."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import gcd
from typing import Any

import numpy as np

from veclane.isa.types import BLOCK_BYTES
from veclane.kernel import operands
from veclane.kernel.arithmetic import reduction_for
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, Scalar, UbElement, UbTensor

from .arguments import repeated_bits
from .batches import numbering
from .loop import Buffer, Loop, Plan, Tile
from .pipeline import run_fastest
from .short_rows import through_padded_table
from .views import as_words, corner, merged, still_axes, with_axis, word_bytes
from .walk import Walk, forms


def read(recording: Recording, walk: Walk, fill: Scalar | None) -> GmTensor:
    """A new tensor of the elements."""
    fill = 0 if fill is None else fill
    operands.scalar(recording, "fill", fill, walk.base.dtype)
    result = recording.new_gm(walk.base.shape, walk.base.dtype)
    check_unused_indices(recording, walk)
    loops = partial(_gathers, recording, sinks=[result], fill=fill)

    def detours() -> Iterator[Plan | None]:
        yield _through_numbers(recording, walk, loops)
        yield through_padded_table(recording, walk, result, fill)

    run_fastest(recording, loops(walk), detours())
    return result


def write(recording: Recording, walk: Walk, values: GmTensor | Scalar, reduce: str | None) -> None:
    """Write a scalar, or a tensor of the walk's shape, to the elements."""
    reduction_for(reduce, walk.base.dtype)
    check_unused_indices(recording, walk)
    loops = partial(_scatters, recording, values=values, reduce=reduce)

    def detours() -> Iterator[Plan | None]:
        yield _through_numbers(recording, walk, loops)

    run_fastest(recording, loops(walk), detours())


def check_unused_indices(recording: Recording, walk: Walk) -> None:
    """NumPy checks the indices of empty slices too. Each of those fetches the same byte."""
    if recording.rules.check_index and walk.given.size and not walk.base.size:
        byte = with_axis(recording.reserve_gm((), np.dtype(np.uint8)), 0, walk.boundary, 0)
        same = replace(Walk.by_slices(byte, walk.given, 0), name=walk.name)
        run_fastest(recording, _gathers(recording, same, [], 0))


def _through_numbers(
    recording: Recording, walk: Walk, loops: Callable[[Walk], Iterator[Loop]]
) -> Plan | None:
    """Turn the indices of all batches into one list, and run the ``loops`` for that."""
    if not (numbered := numbering(recording, walk)):
        return None
    lookups = _gathers(recording, numbered.lookup, [numbered.numbers], numbered.flat.boundary)
    return [numbered.count], lookups, loops(numbered.flat)


def _gathers(recording: Recording, walk: Walk, sinks: list[GmTensor], fill: Any) -> Iterator[Loop]:
    """``sinks`` has one tensor, or none if the elements are not wanted."""
    walk, sinks, fill = _widened(walk, sinks, fill)

    def loop(walks: list[Walk], sink: list[GmTensor]) -> Loop:
        [walk] = walks

        def work(tile: Tile, index: UbTensor, data: UbTensor) -> None:
            walk.gather(recording, tile, index, fill, data)

        buffers = [walk.index_buffer(), Buffer(walk.base.dtype, sink=next(iter(sink), None))]
        return Loop(walk.base.shape, buffers, work, walk.gather_cycles, single=walk.batched)

    return (loop(*form) for form in forms([walk], sinks, writes=False))


def _scatters(
    recording: Recording, walk: Walk, values: GmTensor | Scalar, reduce: str | None
) -> Iterator[Loop]:
    sources, scalar = ([values], 0) if isinstance(values, GmTensor) else ([], values)
    if not reduce:
        walk, sources, scalar = _widened(walk, sources, scalar)

    def loop(walks: list[Walk], source: list[GmTensor]) -> Loop:
        [walk] = walks

        def work(tile: Tile, index: UbTensor, data: UbTensor) -> None:
            walk.scatter(recording, tile, index, data if source else scalar, reduce)

        # A scalar's buffer stays unused, but index_put takes no tile that UB could not hold.
        buffers = [walk.index_buffer(), Buffer(walk.base.dtype, next(iter(source), None))]
        return Loop(
            walk.base.shape,
            buffers,
            work,
            scatter=partial(walk.scatter_cycles, reduce=reduce),
            ordered=still_axes(walk.base),
            single=walk.batched,
            starts_short=bool(reduce),
            # Each element needs an index as well as a value.
            ends_short=bool(source) and all(walk.indices.strides) and not reduce,
        )

    return (loop(*form) for form in forms([walk], sources, writes=True))


def _widened(walk: Walk, data: list[GmTensor], scalar: Any) -> tuple[Walk, list[GmTensor], Any]:
    """The same bytes in wider elements, of which the lanes move as many a cycle.

    A row of 2, 4 or 8 bytes thus becomes one element. Long rows that go in bursts gain nothing.
    """
    indices, base, *views = merged([walk.indices, walk.base, *data])
    if indices.strides[-1:] != (0,) or isinstance(scalar, UbElement):
        return walk, data, scalar
    itemsize = base.dtype.itemsize
    is_batched = any(map(all, zip(base.strides, indices.strides, strict=True)))
    size = gcd(walk.stride * itemsize, *map(word_bytes, [base, *views]))
    if size == itemsize or (base.shape[-1] * itemsize >= BLOCK_BYTES and not is_batched):
        return walk, data, scalar

    scalar = repeated_bits(scalar, base.dtype, size)
    base, *views = (as_words(view, size) for view in (base, *views))
    stride = walk.stride * itemsize // size
    walk = replace(walk, base=base, indices=corner(indices, base.shape), stride=stride)
    return walk, views, scalar
