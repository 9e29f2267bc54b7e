"""Two ways round the rule that no cycle of a transfer serves two rows.

A row that lies in one word moves as that word, and ``compress`` drops the other bytes. Other short
rows are folded into long ones, which a gather reads through a constant list of offsets.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from veclane.isa.config import Config
from veclane.isa.types import MAX_BOUNDARY
from veclane.kernel import arithmetic, selection
from veclane.kernel.integers import Shape
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, UbElement, UbTensor

from .arguments import constant, copies, repeated_bits
from .cost import bus_words, group_cycles
from .loop import Buffer, Loop, Plan, Tile
from .views import broadcast, corner, merged
from .walk import Walk

#: So many rows fold into one, which fills the lanes of any preset. Longer rows are not folded.
_FOLD = 16
_WORD_SIZES = 2, 4, 8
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

    def gather(tile: Tile, index: UbTensor, dst: UbTensor) -> UbTensor:
        by_words.gather(recording, tile, index, repeated_bits(fill, row.dtype, size), dst)
        return dst

    loop = _trimming(recording, by_words.index_buffer(), gather, words.dtype, 0, result)
    return copies(padded, walk.table(row)), [replace(loop, gather=by_words.gather_cycles)]


def without_gaps(recording: Recording, view: GmTensor) -> tuple[Loop, GmTensor] | None:
    """If the rows of ``view`` lie in adjacent words: a loop that makes a dense copy, and that."""
    (rows,) = merged([view])
    if rows.ndim < 2 or rows.strides[-1] != 1:
        return None
    steps = [stride * rows.dtype.itemsize for stride in rows.strides[:-1]]
    if (size := steps[-1]) not in _WORD_SIZES or any(step % size for step in steps):
        return None
    offset = rows.address % size
    words = replace(
        rows[..., 0],
        address=rows.address - offset,
        strides=tuple(step // size for step in steps),
        dtype=np.dtype(f"u{size}"),
    )
    if not rows.extent.stop <= words.extent.stop <= view.allocation.stop:
        return None
    dense, source = recording.reserve_gm(rows.shape, rows.dtype), Buffer(words.dtype, words)
    loop = _trimming(recording, source, lambda tile, loaded, _: loaded, words.dtype, offset, dense)
    return loop, dense.reshape(view.shape)


def _trimming(
    recording: Recording,
    source: Buffer,
    fetch: Callable[[Tile, UbTensor, UbTensor], UbTensor],
    word: np.dtype,
    offset: int,
    sink: GmTensor,
) -> Loop:
    """A loop over the rows of ``sink``, each of which is found ``offset`` bytes into a ``word``.

    ``fetch(tile, loaded, spare)`` gives a tile's words, from what ``source`` has loaded.
    """
    kept = range(offset, offset + sink.shape[-1] * sink.dtype.itemsize)
    mask = sum(1 << bit for bit in range(8) if bit % word.itemsize in kept)

    def work(tile: Tile, loaded: UbTensor, dst: UbTensor, bits: UbTensor, count: UbTensor) -> None:
        words, dst = (each.reshape(-1).view(_BYTE) for each in (fetch(tile, loaded, dst), dst))
        arithmetic.iota(recording, bits.size, _BYTE, mask, 0, bits)
        selection.compress(recording, words, bits, 0, dst, count)

    buffers = [
        source,
        Buffer(word, sink=sink),
        Buffer.of_bits(lambda shape: prod(shape) * word.itemsize),
        Buffer(np.dtype(np.uint32), length=lambda shape: 1),
    ]
    return Loop(sink.shape[:-1], buffers, work)


@dataclass(frozen=True, kw_only=True)
class _Folded(Walk):
    """Its indices are not random: it reads ``view`` in order."""

    view: GmTensor

    def gather_cycles(self, config: Config, tile_shape: Shape) -> float:
        rows = corner(self.view, (*tile_shape[:-2], tile_shape[-2] * _FOLD))
        return group_cycles(config, tile_shape, rows.dtype.itemsize) + bus_words(config, rows)


def folded(
    recording: Recording, views: Sequence[GmTensor]
) -> tuple[list[GmTensor | Walk], list[GmTensor]] | None:
    """Views of one shape with short rows: each with its rows folded, and the rows left over.

    A view that has no such shape becomes a walk.
    """
    views = merged(views)
    if views[0].ndim < 2:
        return None
    *outer, count, length = views[0].shape
    reaches = (len(view[(0,) * len(outer)][:_FOLD].extent) for view in views)
    if not length < _FOLD <= count or max(reaches) > MAX_BOUNDARY:
        return None
    shape = (*outer, count // _FOLD, _FOLD * length)

    def fold(view: GmTensor) -> GmTensor | Walk:
        *strides, pitch, step = view.strides
        if pitch == length * step:
            return replace(view, shape=shape, strides=(*strides, _FOLD * pitch, step))
        offsets = np.add.outer(np.arange(_FOLD) * pitch, np.arange(length) * step).ravel()
        lowest, highest = int(offsets.min()), int(offsets.max())
        given = constant(recording, (offsets - lowest).astype(np.uint32))
        address = view.address + lowest * view.dtype.itemsize
        base = replace(view, address=address, shape=shape, strides=(*strides, _FOLD * pitch, 0))
        indices = broadcast("offsets", given, shape)
        boundary, listed = highest - lowest + 1, [len(shape) - 1]
        return _Folded(given, base, indices, boundary, 1, listed=listed, view=view)

    return list(map(fold, views)), [view[..., count - count % _FOLD :, :] for view in views]
