"""Ways round the rule that no cycle of a transfer serves two rows.

A row that lies in one word moves as that word, and ``compress`` drops the other bytes. Other short
rows are folded into long ones, which a gather reads through a constant list of offsets. A column
of bytes is spread over its rows by a gather from a constant table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import gcd, prod
from typing import Any

import numpy as np

from veclane.isa.config import Config
from veclane.isa.types import BLOCK_BYTES, MAX_BOUNDARY
from veclane.kernel import arithmetic, selection
from veclane.kernel.integers import Shape, round_up
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, UbElement, UbTensor

from .arguments import LANE_BYTES, constant, copies, repeated_bits
from .cost import bus_words, group_cycles, vector_cycles
from .loop import Buffer, Feed, Loop, Plan, Tile
from .views import broadcast, corner, merged
from .walk import Walk

#: So many rows fold into one, which fills the lanes of any preset. Longer rows are not folded.
_FOLD = 16
_WORD_SIZES = 2, 4, 8
#: A lane repeats one byte a cycle, so rows of up to this many are read from a table instead.
_LONGEST_TABLE_ROW = 128
_BYTE = np.dtype(np.uint8)


def through_padded_table(
    recording: Recording, walk: Walk, result: GmTensor, fill: Any
) -> Plan | None:
    """Copy a table that is no longer than the result, with a word for each row, and read that."""
    indices, base, result = merged([walk.indices, walk.base, result])
    if base.ndim < 2 or indices.strides[-1] or any(base.strides[:-1]):
        return None
    row, indices = base[(0,) * (base.ndim - 1)], indices[..., 0]
    size = next((size for size in _WORD_SIZES if size >= row.nbytes), None)
    if not size or not 0 < walk.boundary <= indices.size or isinstance(fill, UbElement):
        return None
    words = recording.reserve_gm((walk.boundary,), np.dtype(f"u{size}"))
    padded = words.reshape((-1, 1)).view(row.dtype)[:, : row.size]
    by_words = replace(
        Walk.by_slices(words, indices, 0), given=walk.given, listed=range(indices.ndim)
    )
    found = _gathered(recording, by_words, repeated_bits(fill, row.dtype, size))
    return copies(padded, walk.table(row)), [_storing(recording, found, 0, result)]


def without_gaps(recording: Recording, view: GmTensor) -> tuple[Loop, GmTensor] | None:
    """If the rows of ``view`` lie in adjacent words: a loop that makes a dense copy, and that."""
    (rows,) = merged([view])
    if not (found := _words_around(rows)):
        return None
    dense = recording.reserve_gm(rows.shape, rows.dtype)
    return _storing(recording, *found, dense), dense.reshape(view.shape)


def whole_rows(recording: Recording, views: Sequence[GmTensor]) -> list[Feed] | None:
    """Feeds for a loop over the rows of ``views``. None unless some are better than a load."""
    feeds = [_from_byte_table(recording, view) or _from_words(recording, view) for view in views]
    if not any(feeds):
        return None
    plain = (Feed([Buffer(view.dtype, view).of_rows(view.shape[-1])]) for view in views)
    return [feed or load for feed, load in zip(feeds, plain, strict=True)]


def is_byte_column(view: GmTensor) -> bool:
    """Whether each row is one byte over and over, and a table of all 256 such rows is small."""
    is_still = view.ndim > 1 and not view.strides[-1]
    return is_still and view.dtype.itemsize == 1 and view.shape[-1] <= _LONGEST_TABLE_ROW


def _from_words(recording: Recording, view: GmTensor) -> Feed | None:
    found = _words_around(view)
    return found and _trimmed(recording, *found, view)


def _from_byte_table(recording: Recording, view: GmTensor) -> Feed | None:
    if not is_byte_column(view):
        return None
    length = view.shape[-1]
    size = next((size for size in _WORD_SIZES if size >= length), gcd(length, LANE_BYTES))
    # An odd row that no word holds is stored whole, and goes in bursts.
    pitch = size if size > 1 else round_up(length, BLOCK_BYTES)
    table = constant(recording, np.arange(256, dtype=_BYTE).repeat(pitch)).reshape((256, pitch))
    rows = broadcast("rows", table.view(f"u{size}")[:, :length], (256, -(-length // size)))
    column = replace(view[..., 0], dtype=_BYTE)
    walk = replace(Walk.by_slices(rows, column, 0), listed=range(column.ndim))

    def fetch(tile: Tile, index: UbTensor, dst: UbTensor) -> UbTensor:
        walk.gather(recording, tile, index, 0, dst)
        return dst.view(view.dtype)

    def gather_cycles(config: Config, tile_shape: Shape) -> float:
        return walk.gather_cycles(config, (*tile_shape, rows.shape[1]))

    buffers = [Buffer(_BYTE, column), Buffer(rows.dtype).of_rows(rows.shape[1])]
    words = Feed(buffers, fetch, gather_cycles)
    return _trimmed(recording, words, 0, view) if size > length else words


def _words_around(rows: GmTensor) -> tuple[Feed, int] | None:
    """If rows are parts of adjacent words: those words, and how far into each its row starts."""
    if rows.ndim < 2 or rows.strides[-1] != 1:
        return None
    steps = [stride * rows.dtype.itemsize for stride in rows.strides[:-1]]
    if (size := steps[-1]) not in _WORD_SIZES or any(step % size for step in steps):
        return None
    if rows.shape[-1] * rows.dtype.itemsize == size:
        return None
    offset = rows.address % size
    words = replace(
        rows[..., 0],
        address=rows.address - offset,
        strides=tuple(step // size for step in steps),
        dtype=np.dtype(f"u{size}"),
    )
    if not rows.extent.stop <= words.extent.stop <= rows.allocation.stop:
        return None
    return Feed([Buffer(words.dtype, words)]), offset


def _storing(recording: Recording, words: Feed, offset: int, sink: GmTensor) -> Loop:
    """A loop over the rows of ``sink``, which are trimmed from ``words``."""
    feed = _trimmed(recording, words, offset, sink, store=True)
    return Loop(sink.shape[:-1], feed.buffers, feed.fetch, feed.gather)


def _trimmed(
    recording: Recording, words: Feed, offset: int, rows: GmTensor, *, store: bool = False
) -> Feed:
    """Flat tiles of rows like ``rows``, each of which starts ``offset`` bytes into its word."""
    *loads, last = words.buffers
    word, length = last.dtype, rows.shape[-1]
    kept = range(offset, offset + length * rows.dtype.itemsize)
    mask = sum(1 << bit for bit in range(8) if bit % word.itemsize in kept)

    def fetch(tile: Tile, *tensors: UbTensor) -> UbTensor:
        *own, bits, count = tensors
        found = words.fetch(tile, *own[: len(words.buffers)])
        found, dst = (each.reshape(-1).view(_BYTE) for each in (found, own[-1]))
        arithmetic.iota(recording, bits.size, _BYTE, mask, 0, bits)
        selection.compress(recording, found, bits, 0, dst, count)
        return dst.view(rows.dtype)[: own[-1].size * length]

    def cycles(config: Config, tile_shape: Shape) -> float:
        """The mask, the words, and the filling that takes the place of the dropped bytes."""
        sizes = word.itemsize / 8, word.itemsize, word.itemsize - len(kept)
        return vector_cycles(config, (prod(tile_shape) * size for size in sizes))

    # Words are trimmed in place, unless they were loaded: the next tile may share those.
    buffers = [
        *(loads if last.source is None else words.buffers),
        Buffer(word, sink=rows if store else None),
        Buffer.of_bits(lambda shape: prod(shape) * word.itemsize),
        Buffer(np.dtype(np.uint32), length=lambda shape: 1),
    ]
    return Feed(buffers, fetch, words.gather, cycles)


def _gathered(recording: Recording, walk: Walk, fill: int) -> Feed:
    def fetch(tile: Tile, index: UbTensor, dst: UbTensor) -> UbTensor:
        walk.gather(recording, tile, index, fill, dst)
        return dst

    return Feed([walk.index_buffer(), Buffer(walk.base.dtype)], fetch, walk.gather_cycles)


@dataclass(frozen=True, kw_only=True)
class _Folded(Walk):
    """Its indices are not random: it reads ``view`` in order."""

    view: GmTensor

    def gather_cycles(self, config: Config, tile_shape: Shape) -> float:
        rows = corner(self.view, (*tile_shape[:-2], tile_shape[-2] * _FOLD))
        return group_cycles(config, tile_shape, rows.dtype.itemsize) + bus_words(config, rows)


def folded(
    recording: Recording, views: Sequence[GmTensor]
) -> tuple[GmTensor, list[Feed], list[GmTensor]] | None:
    """For a dense result and its operands, with short rows: the result and a feed for each operand
    with their rows folded, and the rows of each view that are left over.
    """
    views = merged(views)
    if views[0].ndim < 2:
        return None
    *outer, count, length = views[0].shape
    reaches = (len(view[(0,) * len(outer)][:_FOLD].extent) for view in views)
    if not length < _FOLD <= count or max(reaches) > MAX_BOUNDARY:
        return None
    shape = (*outer, count // _FOLD, _FOLD * length)

    def fold(view: GmTensor) -> Feed:
        *strides, pitch, step = view.strides
        if pitch == length * step:
            return Feed.of(replace(view, shape=shape, strides=(*strides, _FOLD * pitch, step)))
        offsets = np.add.outer(np.arange(_FOLD) * pitch, np.arange(length) * step).ravel()
        lowest, highest = int(offsets.min()), int(offsets.max())
        given = constant(recording, (offsets - lowest).astype(np.uint32))
        address = view.address + lowest * view.dtype.itemsize
        base = replace(view, address=address, shape=shape, strides=(*strides, _FOLD * pitch, 0))
        indices = broadcast("offsets", given, shape)
        boundary, listed = highest - lowest + 1, [len(shape) - 1]
        walk = _Folded(given, base, indices, boundary, 1, listed=listed, view=view)
        return _gathered(recording, walk, 0)

    result, *inputs = views
    out = replace(result, shape=shape, strides=(*result.strides[:-2], _FOLD * length, 1))
    return out, list(map(fold, inputs)), [view[..., count - count % _FOLD :, :] for view in views]
