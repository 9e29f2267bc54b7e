"""Where operands live. Sharing bytes with recent commands is what makes commands depend."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import BLOCK_BYTES
from veclane.kernel import GmTensor, Kernel, UbTensor, skip_gm

from .rng import Rng

#: The most operands that a command has. This many full-size buffers always exist.
_SCRATCH_BUFFERS = 5
_MAX_OPERAND_BYTES = 4096
#: Room is kept for the indices of this many faulty commands.
MAX_FAULTS = 2
#: A larger table starts as zeros, and address space is kept for the smaller ones.
_MAX_DENSE_BYTES = 1 << 19
_DENSE_GM_BYTES = 12 << 20


@dataclass(frozen=True)
class _Use:
    """Bytes of a flat ``uint8`` tensor that were an operand."""

    tensor: Any
    offset: int
    size: int


class Operands:
    """A kernel in the making, and the tensors and scalars that it hands to each command."""

    def __init__(
        self, rng: Rng, ub_bytes: int, address_bits: int, *, may_load: bool, may_reduce: bool
    ) -> None:
        self.rng, self.may_reduce = rng, may_reduce
        self._gm_limit = 1 << address_bits
        self.dialect = rng.choice(["documented", "device"])
        self.kernel = Kernel(strict=False, dialect=self.dialect, ub_bytes=ub_bytes)
        self.max_bytes = min(ub_bytes // 16, _MAX_OPERAND_BYTES) // BLOCK_BYTES * BLOCK_BYTES
        """No UB operand may be larger."""
        self._sharing = rng.choice([0.1, 0.5, 0.5, 0.8])
        self._may_load = may_load
        self._free = ub_bytes - MAX_FAULTS * (self.max_bytes + BLOCK_BYTES)
        self._ub_uses: list[_Use] = []
        self._gm_uses: list[_Use] = []
        self._buffers: list[UbTensor] = []

        if rng.chance(0.1):
            self._allocate(np.zeros(rng.randrange(self._free // 2), np.uint8))
        for _ in range(_SCRATCH_BUFFERS):
            buffer = self._allocate(rng.noise(self.max_bytes))
            self._ub_uses.append(_Use(buffer, 0, self.max_bytes))

    def next_command(self) -> None:
        self._buffers.clear()

    @property
    def spare_gm(self) -> int:
        """Bytes of address space that one gap, or one sparse table, may take."""
        used = skip_gm(self.kernel, 0)
        return max(0, self._gm_limit - used - _DENSE_GM_BYTES) // 2

    def source(self, values: np.ndarray) -> UbTensor:
        """A tensor that holds ``values``, or else one like it over an earlier operand's bytes."""
        return self._operand(values, fresh=self._is_fresh(values))

    def index(self, values: np.ndarray, *, exact: bool) -> UbTensor:
        """Like `source`, but more often, or if ``exact`` always, holding ``values``.

        A ``load`` may bring them.
        """
        if exact or self._is_fresh(values):
            return self._operand(values, fresh=True)
        index = self._operand(values, fresh=False)
        if self._may_load and self.rng.chance(0.8):
            loaded = self.gm(values.size, values.dtype, values).reshape(values.shape)
            self.kernel.load(loaded, dst=index)
        return index

    def data(self, shape: tuple[int, ...], dtype: np.dtype) -> UbTensor:
        return self.source(self.rng.values(prod(shape), dtype).reshape(shape))

    def bits(self, count: int) -> UbTensor:
        return self.source(np.packbits(self.rng.flags(count), bitorder="little"))

    def scalar(self, dtype: np.dtype) -> Any:
        """An immediate, or a UB element that an earlier command has often just written."""
        if self.rng.chance(0.6):
            return self.rng.values(1, dtype)[0]
        count = self.rng.length(2 * BLOCK_BYTES // dtype.itemsize)
        return self.data((count,), dtype)[self.rng.randrange(count)]

    def result(self, shape: tuple[int, ...], dtype: np.dtype, *in_place: Any) -> UbTensor:
        """A ``dst`` that holds old data. Sometimes it is exactly one of ``in_place``."""
        candidates = [
            source
            for source in in_place
            if isinstance(source, UbTensor)
            and (source.shape, source.dtype.itemsize) == (shape, dtype.itemsize)
            and sum(_holds(buffer, source) for buffer in self._buffers) == 1
        ]
        if candidates and self.rng.chance(0.25):
            return self.rng.choice(candidates).view(dtype)
        old = self.rng.noise(prod(shape) * dtype.itemsize).view(dtype).reshape(shape)
        return self._operand(old, fresh=self._is_fresh(old), alone=True)

    def gm(self, count: int, dtype: np.dtype, contents: np.ndarray | None = None) -> GmTensor:
        """A flat view of ``count`` elements, at any alignment, often at an allocation's edge."""
        rng, size = self.rng, count * dtype.itemsize
        shared = contents is None and rng.chance(self._sharing + 0.2)
        use = next(self._near(self._gm_uses, size, dtype.itemsize), None) if shared else None
        if use is None and self.spare_gm and rng.chance(0.1):
            gap = rng.choice([rng.length(self.spare_gm), rng.randrange(self.spare_gm)])
            skip_gm(self.kernel, gap)
        if use is None and size > _MAX_DENSE_BYTES:
            zeros = np.broadcast_to(np.uint8(0), size + rng.choice([0, rng.randrange(1024)]))
            use = _Use(self.kernel.gm(zeros), 0, size)
        if use is None:
            lead = rng.choice([0, rng.randrange(256), -rng.randint(0, size) % PAGE_BYTES])
            lead -= lead % dtype.itemsize
            data = rng.noise(lead + size + rng.choice([0, rng.randrange(1024)]))
            if contents is None and rng.chance(0.3):
                contents = rng.values(count, dtype)
            if contents is not None:
                data[lead : lead + size] = contents.ravel().view(np.uint8)
            use = _Use(self.kernel.gm(data), lead, size)
        self._gm_uses.append(use)
        return _window(use, (count,), dtype)

    def _is_fresh(self, values: np.ndarray) -> bool:
        return values.nbytes + BLOCK_BYTES <= self._free and not self.rng.chance(self._sharing)

    def _operand(self, values: np.ndarray, *, fresh: bool, alone: bool = False) -> UbTensor:
        """With ``alone``, it shares no buffer with the command's other operands."""
        if fresh:
            data = np.concatenate([values.ravel().view(np.uint8), self.rng.noise(1)])
            use = _Use(self._allocate(data), 0, values.nbytes)
        else:
            taken = {id(buffer) for buffer in self._buffers} if alone else set()
            uses = [use for use in self._ub_uses if id(use.tensor) not in taken]
            use = next(self._near(uses, values.nbytes, BLOCK_BYTES))
        self._ub_uses.append(use)
        self._buffers.append(use.tensor)
        return _window(use, values.shape, values.dtype)

    def _near(self, uses: list[_Use], size: int, alignment: int) -> Iterator[_Use]:
        """Places for ``size`` bytes that overlap earlier operands, the latest ones first."""
        skipped = self.rng.choice([0, 0, 0, 1, 1, 2, 3, self.rng.randint(0, len(uses))])
        latest_first = uses[::-1]
        for use in latest_first[skipped:] + latest_first[:skipped]:
            if (room := use.tensor.shape[0] - size) >= 0:
                shift = self.rng.randint(-size, use.size) if self.rng.chance(0.3) else 0
                offset = max(0, min(room, use.offset + shift))
                yield _Use(use.tensor, offset - offset % alignment, size)

    def _allocate(self, data: np.ndarray) -> UbTensor:
        padded = np.concatenate([data, self.rng.noise(-data.size % BLOCK_BYTES)])
        self._free -= padded.size
        return self.kernel.ub(padded)


def _window(use: _Use, shape: tuple[int, ...], dtype: np.dtype) -> Any:
    return use.tensor[use.offset : use.offset + use.size].view(dtype).reshape(shape)


def _holds(buffer: UbTensor, tensor: UbTensor) -> bool:
    return buffer.address <= tensor.address < buffer.address + buffer.shape[0]
