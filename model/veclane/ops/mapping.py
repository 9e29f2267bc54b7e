"""The loops that compute a new tensor, a tile at a time, from the same tile of each operand."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import prod
from typing import Any

import numpy as np

from veclane.isa.config import Config
from veclane.kernel.integers import Shape
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, UbTensor

from .arguments import widened
from .cost import bus_words, group_cycles, likely_config, random_misses, vector_cycles
from .loop import Buffer, Feed, Loop, Plan, Tile, in_all
from .pipeline import run_fastest
from .short_rows import folded, is_byte_column, whole_rows, without_gaps
from .views import arrangements, broadcast, common_shape, merged


@dataclass(frozen=True)
class Method:
    """One way to fill a tile of the result."""

    work: Callable[..., None]
    """``work(values, dst, *temporaries)`` has each operand's tile in ``values``, by its name."""
    passes: Sequence[int]
    """For each of its vector commands, the item size of the widest operand."""
    temporaries: Sequence[Buffer] = ()
    table: GmTensor | None = None
    """The words that it gathers ``dst`` from, if it does."""


def mapped(
    recording: Recording,
    sources: dict[str, Any],
    dtype: np.dtype,
    plain: Method,
    others: Iterable[Method] = (),
) -> GmTensor:
    """A new tensor, in the shape that the tensors among ``sources`` broadcast to.

    The ``others`` are made only for a job that is long enough to gain from them.
    """
    tensors = {name: value for name, value in sources.items() if isinstance(value, GmTensor)}
    shape = common_shape(**{name: tensor.shape for name, tensor in tensors.items()})
    result = recording.new_gm(shape, dtype)
    views = [result, *(_prepared(recording, broadcast(*item, shape)) for item in tensors.items())]

    def loops(
        methods: Sequence[Method], out: GmTensor, feeds: Sequence[Feed], *, by_rows: bool = False
    ) -> Iterator[Loop]:
        named = dict(zip(tensors, feeds, strict=True))
        return (_loop(method, sources, named, out, by_rows=by_rows) for method in methods)

    def direct(methods: Sequence[Method], views: Sequence[GmTensor]) -> Iterator[Loop]:
        for out, *inputs in arrangements(views):
            yield from loops(methods, out, list(map(Feed.of, inputs)))

    def detours() -> Iterator[Plan]:
        methods = [plain, *others]
        out, *inputs = merged(views)
        if out.ndim > 1 and (feeds := whole_rows(recording, inputs)):
            yield [loops(methods, out, feeds, by_rows=True)]
        packed = [without_gaps(recording, view) for view in views]
        if steps := [[each[0]] for each in packed if each]:
            dense = [each[1] if each else view for each, view in zip(packed, views, strict=True)]
            yield *steps, direct(methods, dense)
        if parts := folded(recording, views):
            out, feeds, left_over = parts
            yield direct([plain], left_over), loops(methods, out, feeds)
        if methods[1:]:
            yield [direct(methods[1:], views)]

    run_fastest(recording, direct([plain], views), detours())
    return result


def _prepared(recording: Recording, view: GmTensor) -> GmTensor:
    """A column is widened in GM, unless a table that stays in the cache can spread it."""
    if is_byte_column(*merged([view])) and likely_config(recording.ub_bytes).cache_lines:
        return view
    return widened(recording, view)


def _loop(
    method: Method, sources: dict[str, Any], feeds: dict[str, Feed], out: GmTensor, *, by_rows: bool
) -> Loop:
    """``by_rows`` leaves the last axis out of the loop, so that tiles are flat runs of rows."""
    shape, row, own = out.shape, 1, [Buffer(out.dtype, sink=out), *method.temporaries]
    if by_rows:
        shape, row = shape[:-1], shape[-1]
        own = [buffer.of_rows(row) for buffer in own]

    def work(tile: Tile, *tensors: UbTensor) -> None:
        rest = iter(tensors)
        tiles = {name: x.fetch(tile, *islice(rest, len(x.buffers))) for name, x in feeds.items()}
        method.work(sources | tiles, *rest)

    def vector(config: Config, tile_shape: Shape) -> float:
        return vector_cycles(config, (prod(tile_shape) * row * size for size in method.passes))

    def gather(config: Config, tile_shape: Shape) -> float:
        if (table := method.table) is None:
            return 0
        size, tiles = table.dtype.itemsize, prod(shape) / prod(tile_shape)
        words = -(-prod(tile_shape) * row * out.dtype.itemsize // size)
        misses = random_misses(config, words * tiles, bus_words(config, table))
        return group_cycles(config, (words,), size) + misses / tiles

    return Loop(
        shape,
        [*(buffer for feed in feeds.values() for buffer in feed.buffers), *own],
        work,
        gather=in_all([gather, *(feed.gather for feed in feeds.values())]),
        vector=in_all([vector, *(feed.vector for feed in feeds.values())]),
        gather_hits=True,
    )
