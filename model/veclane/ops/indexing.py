"""NumPy's four ways to index: by slices or by elements, to read or to write."""

from veclane.kernel import Kernel, operands
from veclane.kernel.integers import Integer, flag
from veclane.kernel.tensor import GmTensor, Scalar

from .arguments import apart_from, assigned, copies, flattened, index_tensor, indexed_axis
from .pipeline import call, run_fastest
from .transfers import read, write
from .walk import Walk


def take(
    k: Kernel,
    a: GmTensor,
    indices: GmTensor | Integer,
    axis: Integer | None = 0,
    *,
    fill: Scalar | None = None,
    wrap_negative: bool = True,
) -> GmTensor:
    """``np.take``, as a new tensor. An index out of range reads ``fill``, or else is an error."""
    with call(k, "take", padded=fill is not None, wrap_negative=wrap_negative) as recording:
        a = operands.gm_tensor(recording, "a", a)
        if axis is None or not a.ndim:
            a = flattened(recording, a)
        indices = index_tensor(recording, indices)
        walk = Walk.by_slices(a, indices, indexed_axis(a, 0 if axis is None else axis))
        return read(recording, walk, fill)


def take_along_axis(
    k: Kernel,
    a: GmTensor,
    indices: GmTensor,
    axis: Integer | None,
    *,
    fill: Scalar | None = None,
    wrap_negative: bool = True,
) -> GmTensor:
    """``np.take_along_axis``. An index out of range reads ``fill``, or else is an error."""
    padded = fill is not None
    with call(k, "take_along_axis", padded=padded, wrap_negative=wrap_negative) as recording:
        a = operands.gm_tensor(recording, "a", a)
        if axis is None:
            a, axis = flattened(recording, a), 0
        walk = Walk.by_elements(a, index_tensor(recording, indices), indexed_axis(a, axis))
        return read(recording, walk, fill)


def index_copy(
    k: Kernel,
    a: GmTensor,
    indices: GmTensor | Integer,
    values: GmTensor | Scalar,
    axis: Integer = 0,
    *,
    reduce: str | None = None,
    drop: bool = False,
    wrap_negative: bool = True,
) -> None:
    """``a[indices] = values`` on ``axis``, or with ``reduce``, ``np.add.at`` and its like.

    An index out of range is an error, unless ``drop``.
    """
    with call(k, "index_copy", padded=flag("drop", drop), wrap_negative=wrap_negative) as recording:
        a = operands.gm_tensor(recording, "a", a)
        indices = apart_from(recording, a, index_tensor(recording, indices))
        walk = Walk.by_slices(a, indices, indexed_axis(a, axis))
        write(recording, walk, assigned(recording, a, values, walk.base.shape), reduce)


def put_along_axis(
    k: Kernel,
    a: GmTensor,
    indices: GmTensor,
    values: GmTensor | Scalar,
    axis: Integer | None,
    *,
    reduce: str | None = None,
    drop: bool = False,
    wrap_negative: bool = True,
) -> None:
    """``np.put_along_axis``, in place. ``reduce`` and ``drop`` are as in `index_copy`."""
    padded = flag("drop", drop)
    with call(k, "put_along_axis", padded=padded, wrap_negative=wrap_negative) as recording:
        given = a = operands.gm_tensor(recording, "a", a)
        if axis is None:
            a, axis = flattened(recording, a), 0
        indices = apart_from(recording, a, index_tensor(recording, indices))
        walk = Walk.by_elements(a, indices, indexed_axis(a, axis))
        write(recording, walk, assigned(recording, a, values, walk.base.shape), reduce)
        if a.allocation != given.allocation:
            run_fastest(recording, copies(given, a.reshape(given.shape)))
