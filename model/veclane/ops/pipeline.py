"""Running tiles through the scratch area so that the reader, vector unit and writer overlap.

Commands are dispatched in order, and one that has to wait holds back all behind it. So a tile's
work is split into stages, and the early stages of later tiles are recorded first: while a store
waits for its data, the reads of the next tiles are already under way.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from math import prod

from veclane.isa.command import Dialect
from veclane.isa.types import BLOCK_BYTES
from veclane.kernel import Kernel
from veclane.kernel.integers import Shape, flag
from veclane.kernel.kernel import recording_of
from veclane.kernel.recording import MIN_SCRATCH_BYTES, Recording, Rules
from veclane.kernel.tensor import UbTensor

from .tiling import Buffer, Tile, largest_tile, tile_counts, tiles

#: Sets of buffers, which tiles take in turn. A buffer is free again this many stages later.
SLOTS = 3
#: The scratch area is this fraction of the kernel's ``ub_bytes``.
SCRATCH_SHARE = 4
MAX_TILES = 1 << 20

#: Records the commands of one tile, given its buffers, and yields between stages.
Work = Callable[..., Iterator[None]]

_DONE = object()


def call(
    kernel: Kernel, op: str, *, padded: bool = True, wrap_negative: bool = True
) -> AbstractContextManager[Recording]:
    """Scope a whole-array op. Unless it is ``padded``, an index out of range is a fault."""
    # In the device dialect, a negative index counts from the end.
    dialect = Dialect.DEVICE if flag("wrap_negative", wrap_negative) else Dialect.DOCUMENTED
    rules = Rules(strict=False, dialect=dialect, check_index=not padded, within_views=True)
    return recording_of(kernel).call(f"ops.{op}", rules)


def run_tiles(recording: Recording, shape: Shape, buffers: Sequence[Buffer], work: Work) -> None:
    """Record ``work(tile, *tensors)`` for each tile of ``shape``, with a tensor for each buffer."""
    if not prod(shape):
        return
    scratch = _scratch(recording)
    slot_bytes = len(scratch) // (SLOTS * BLOCK_BYTES) * BLOCK_BYTES
    tile_shape = largest_tile(shape, buffers, slot_bytes)
    if (count := prod(tile_counts(shape, tile_shape))) > MAX_TILES:
        raise ValueError(
            f"{prod(shape)} elements take {count} tiles through a scratch area of "
            f"{len(scratch)} bytes, and the limit for one call is {MAX_TILES}"
        )

    running: list[Iterator[None]] = []
    for number, tile in enumerate(tiles(shape, tile_shape)):
        address = scratch.start + number % SLOTS * slot_bytes
        tensors = []
        for buffer in buffers:
            tensors.append(UbTensor(recording.owner, address, _shape(buffer, tile), buffer.dtype))
            address += buffer.space(tile_shape)
        running = _advance([work(tile, *tensors), *running])
    while running:
        running = _advance(running)


def _shape(buffer: Buffer, tile: Tile) -> Shape:
    return buffer.shape(tuple(part.stop - part.start for part in tile))


def _advance(running: list[Iterator[None]]) -> list[Iterator[None]]:
    """Record the next stage of each tile, and keep those that have more."""
    return [stages for stages in running if next(stages, _DONE) is not _DONE]


def _scratch(recording: Recording) -> range:
    """The scratch area: its share of UB, or what is left when the first op needs it."""
    if recording.progress.scratch is None:
        size = min(recording.ub_bytes // SCRATCH_SHARE, recording.ub_free)
        recording.progress.scratch = recording.reserve_ub(max(size, MIN_SCRATCH_BYTES))
    return recording.progress.scratch
