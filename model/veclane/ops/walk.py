"""The elements of a tensor that indices name, and the commands that reach a tile of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any

from veclane.isa.config import Config
from veclane.kernel import indexed
from veclane.kernel.integers import Shape
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, UbTensor

from .cost import (
    ADDER_LATENCY,
    burst_cycles,
    bus_words,
    group_cycles,
    misses,
    random_misses,
    write_out_cycles,
)
from .loop import Buffer, Tile
from .views import arrangements, broadcast, common_shape, corner, repeated, still_axes, with_axis


@dataclass(frozen=True)
class Walk:
    """The positions of an indexing op. Each names the element at ``base + index * stride``."""

    given: GmTensor
    """The indices as the user gave them, for errors to refer to."""
    base: GmTensor
    """For each position, the element that index 0 names."""
    indices: GmTensor
    """Broadcast to the shape of ``base``."""
    boundary: int
    stride: int
    name: str = "indices"
    listed: Sequence[int] | None = None
    """The adjacent axes that one command's list of indices spans. Each index then names a slice.
    With None, a command has an index for each element."""
    batched: Sequence[int] = ()
    """The other axes on which the list changes, so that each position needs its own command."""

    @staticmethod
    def by_slices(a: GmTensor, indices: GmTensor, axis: int) -> "Walk":
        """The axes of ``indices`` take the place of ``axis``."""
        base = repeated(a, axis, indices.shape)
        spread = broadcast("indices", indices[..., *[None] * (a.ndim - axis - 1)], base.shape)
        return Walk(indices, base, spread, a.shape[axis], a.strides[axis])

    @staticmethod
    def by_elements(a: GmTensor, indices: GmTensor, axis: int) -> "Walk":
        """``indices`` broadcasts with ``a`` on every other axis."""
        if indices.ndim != a.ndim:
            raise ValueError(
                f"indices has rank {indices.ndim} and a has rank {a.ndim}, "
                "but they must have the same rank"
            )
        first = repeated(a, axis, (1,))
        try:
            shape = common_shape(a=first.shape, indices=indices.shape)
        except ValueError:
            raise ValueError(
                f"a of shape {a.shape} and indices of shape {indices.shape} "
                f"do not broadcast together on the axes other than axis {axis}"
            ) from None
        base, spread = broadcast("a", first, shape), broadcast("indices", indices, shape)
        return Walk(indices, base, spread, a.shape[axis], a.strides[axis])

    def table(self, base: GmTensor) -> GmTensor:
        """All that the positions of ``base`` could name."""
        return with_axis(base, 0, self.boundary or 1, self.stride)

    def index_buffer(self) -> Buffer:
        source = self.indices
        if self.listed is not None:
            kept = [*self.listed, *self.batched]
            source = corner(source, [n if d in kept else 1 for d, n in enumerate(source.shape)])
        return Buffer(source.dtype, source)

    def gather(
        self, recording: Recording, tile: Tile, index: UbTensor, fill: Any, dst: UbTensor
    ) -> None:
        arguments, shape = self._arguments(recording, tile, index)
        record = indexed.gather if self.listed is None else indexed.index_select
        record(recording, arguments, fill, dst.reshape(shape))

    def scatter(
        self, recording: Recording, tile: Tile, index: UbTensor, value: Any, reduce: str | None
    ) -> None:
        arguments, shape = self._arguments(recording, tile, index)
        arguments = replace(arguments, reduce=reduce)
        value = value.reshape(shape) if isinstance(value, UbTensor) else value
        if self.listed is None:
            indexed.scatter(recording, arguments, value)
        else:
            indexed.index_put_tile(recording, arguments, shape, value)

    def gather_cycles(self, config: Config, tile_shape: Shape) -> float:
        """An estimate for one tile. Tiles that all draw on the whole table keep its lines."""
        cycles, lines = self._cost(config, tile_shape)
        base = corner(self.base, tile_shape)
        if self.table(base).extent == self.table(self.base).extent:
            in_all = misses(config, self.base.shape, partial(self._lines, config))
            lines = min(lines, in_all * base.size / self.base.size)
        return cycles + lines

    def scatter_cycles(self, config: Config, tile_shape: Shape, *, reduce: str | None) -> float:
        """An estimate for one tile. The indices of a sum are as likely to be sorted as random."""
        cycles, lines = self._cost(config, tile_shape, reduces=bool(reduce))
        cycles += lines
        if reduce == "add" and self.listed is not None and self.base.dtype.kind not in "iu":
            cycles = (cycles + max(cycles, self._sorted_sum_cycles(tile_shape))) / 2
        return cycles + write_out_cycles(config, prod(tile_shape), lines, reduces=bool(reduce))

    def _sorted_sum_cycles(self, tile_shape: Shape) -> int:
        """A row waits for the sum before it. Single elements have other banks to go on with."""
        _, dim, shape = self._operand(corner(self.base, tile_shape))
        return prod(shape[: dim + 1]) * (ADDER_LATENCY if dim < len(shape) - 1 else 1)

    def _cost(
        self, config: Config, tile_shape: Shape, *, reduces: bool = False
    ) -> tuple[float, float]:
        """A tile's cycles if it never misses, and its misses if the indices are random."""
        base = corner(self.base, tile_shape)
        table, dim, shape = self._operand(base)
        has_rows = self.listed is not None and dim < len(shape) - 1
        in_bursts = has_rows and table.strides[-1] == 1
        if in_bursts and not reduces:
            return burst_cycles(config, shape, table), 0
        lines = misses(config, tile_shape, partial(self._lines, config))
        if in_bursts:
            return max(0, burst_cycles(config, shape, table) - lines), lines
        itemsize = max(base.dtype.itemsize, 1 if has_rows else self.indices.dtype.itemsize)
        return group_cycles(config, shape, itemsize, aligned=self.listed is not None), lines

    def _lines(self, config: Config, shape: Shape) -> float:
        """How many lines that part of a tile is likely to bring in."""
        base, still = corner(self.base, shape), still_axes(self.indices)
        one_slice = corner(base, [n if d in still else 1 for d, n in enumerate(shape)])
        draws = base.size // one_slice.size * bus_words(config, one_slice)
        return random_misses(config, draws, bus_words(config, self.table(base)))

    def _arguments(
        self, recording: Recording, tile: Tile, index: UbTensor
    ) -> tuple[indexed.Arguments, Shape]:
        if recording.rules.check_index:
            recording.note_indices(self.name, self.given)
        table, dim, shape = self._operand(self.base[tile])
        index = index.reshape(shape) if self.listed is None else index
        return indexed.Arguments(table, index, self.boundary, dim), shape

    def _operand(self, base: GmTensor) -> tuple[GmTensor, int, Shape]:
        """For a tile of ``base``: the command's GM tensor, its ``dim``, and its tile's shape."""
        axes = self.listed or []
        kept = [size > 1 and axis not in axes for axis, size in enumerate(base.shape)]
        rest = base[tuple(slice(None) if keep else 0 for keep in kept)]
        dim = sum(kept[: min(axes, default=0)])
        shape = (*rest.shape[:dim], prod(base.shape[axis] for axis in axes), *rest.shape[dim:])
        return with_axis(rest, dim, self.boundary, self.stride), dim, shape


def forms(
    walks: Sequence[Walk], data: Sequence[GmTensor], *, writes: bool
) -> Iterator[tuple[list[Walk], list[GmTensor]]]:
    """The ways to take walks of one shape side by side, each with ``data`` arranged to match.

    With ``writes``, the first walk meets each element in the same order in all of them.
    """
    count = len(walks)
    views = [*(walk.base for walk in walks), *(walk.indices for walk in walks), *data]
    for arranged in arrangements(views, keep_order=writes):
        bases, indices, rest = arranged[:count], arranged[count : 2 * count], arranged[2 * count :]
        each = [
            replace(w, base=b, indices=i) for w, b, i in zip(walks, bases, indices, strict=True)
        ]
        moving = [axis for axis in range(bases[0].ndim) if any(i.strides[axis] for i in indices)]
        listed = [axis for axis in moving if not any(base.strides[axis] for base in bases)]
        while listed and listed[-1] - listed[0] >= len(listed):
            del listed[0]
        batched = [axis for axis in moving if axis not in listed]
        if batched:
            yield each, rest
        yield [replace(walk, listed=listed, batched=batched) for walk in each], rest
