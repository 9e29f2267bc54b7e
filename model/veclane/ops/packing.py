"""``compress``: each tile is packed in UB, and then scattered to where the last one ended."""

import numpy as np

from veclane.kernel import Kernel, indexed, operands
from veclane.kernel.tensor import GmTensor, Scalar, UbTensor

from .arguments import indexed_axis
from .loop import Buffer, Loop, Tile
from .pipeline import call, run_fastest
from .views import broadcast

_COUNT = np.dtype(np.uint32)


def compress(k: Kernel, a: GmTensor, mask: GmTensor) -> tuple[GmTensor, GmTensor]:
    """``a[mask]`` followed by zeros, in a new tensor as long as ``a``; and how many are kept."""
    with call(k, "compress") as recording:
        a, mask = operands.gm_tensor(recording, "a", a), operands.gm_tensor(recording, "mask", mask)
        if a.ndim != 1:
            raise ValueError(f"a has rank {a.ndim}, but it must have rank 1: reshape it")
        indexed_axis(a, 0)
        operands.require_type("mask", mask, np.dtype(np.bool_))
        operands.require_shape("mask", mask, a.shape)
        result, total = recording.new_gm(a.shape, a.dtype), recording.new_gm((1,), _COUNT)
        start: Scalar = 0

        def work(tile: Tile, *tensors: UbTensor) -> None:
            nonlocal start
            data, flags, bits, packed, count, places, ends = tensors
            k.compress(data, k.compares(flags, False, "NE", dst=bits), dst=packed, count_dst=count)
            k.iota(places.size, _COUNT, start=start, dst=places)
            # The next tile overwrites the zeros that follow this one's elements.
            indexed.scatter(recording, indexed.Arguments(result, places, a.size, 0), packed)
            # This adds the count to the start, even on a lane without arithmetic.
            start = k.iota(2, _COUNT, start=start, step=count[0], dst=ends)[1]
            if tile[0].stop == a.size:
                k.store(broadcast("count", total, ends.shape), ends)  # The last write wins.

        buffers = [
            Buffer(a.dtype, a),
            Buffer(mask.dtype, mask),
            Buffer.of_bits(),
            Buffer(a.dtype),
            Buffer(_COUNT, length=lambda shape: 1),
            Buffer(_COUNT),
            Buffer(_COUNT, length=lambda shape: 2),
        ]
        run_fastest(recording, [Loop(a.shape, buffers, work)])
        return result, total
