"""Random operands, and NumPy's answers where an index may be out of range."""

import numpy as np
from hypothesis import strategies as st

from veclane.isa.arithmetic import Reduce
from veclane.isa.types import DType
from veclane.kernel import Kernel
from veclane.sim import run

DTYPES = [member.numpy for member in DType]
UFUNCS = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "min": np.minimum}
UFUNCS |= {"max": np.maximum, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
dtypes = st.sampled_from(DTYPES)
index_dtypes = st.sampled_from([dtype for dtype in DTYPES if dtype.kind in "iu"])
generators = st.integers(0, 2**32).map(np.random.default_rng)
#: The smaller scratch areas hold only a few elements, so that small arrays take many tiles.
kernels = st.builds(
    Kernel,
    strict=st.booleans(),
    dialect=st.sampled_from(["documented", "device"]),
    ub_bytes=st.sampled_from([1024, 4096, 16384]),
)


def random_shape(rng, most_axes=7, most_elements=300, least_axes=0):
    shape = []
    for _ in range(rng.integers(least_axes, most_axes + 1)):
        length = int(rng.choice([0, 1, 2, 3, 5, 17, 70], p=[0.02, 0.18, 0.3, 0.2, 0.1, 0.1, 0.1]))
        shape.append(length if length <= most_elements else 1)
        most_elements //= max(shape[-1], 1)
    return tuple(rng.permutation(np.array(shape, int)).tolist())


def shrunk(rng, shape, drop_axes=True):
    """A shape that broadcasts to ``shape``."""
    kept = shape[rng.integers(len(shape) + 1) :] if drop_axes and rng.random() < 0.3 else shape
    return tuple(1 if rng.random() < 0.2 else size for size in kept)


def random_bits(rng, shape, dtype):
    """Every bit pattern is as likely, NaNs with payloads among them."""
    dtype = np.dtype(dtype)
    data = rng.integers(0, 2 if dtype.kind == "b" else 256, (*shape, dtype.itemsize), np.uint8)
    return data.view(dtype).reshape(shape)


def random_numbers(rng, shape, dtype):
    """No float is zero or overflows, so NumPy's arithmetic on them is the same everywhere."""
    if not DType.of(dtype).is_float:
        return random_bits(rng, shape, dtype)
    return np.asarray(rng.uniform(0.1, 4, shape) * rng.choice([-1, 1], shape)).astype(dtype)


def random_reduction(rng, dtype):
    """A value for ``reduce`` that takes ``dtype``, and a function that makes data for it."""
    choices = [each for each in Reduce if DType.of(dtype) in each.types]
    if reduction := choices[rng.integers(len(choices)) * rng.integers(2)]:
        return reduction.name.lower(), random_numbers
    return None, random_bits


def update(array, key, values, reduce):
    """``array[key] = values``, where duplicates meet in row-major order."""
    places = np.arange(array.size).reshape(array.shape)[key]
    values = np.broadcast_to(values, (1,) * (np.ndim(values) - places.ndim) + places.shape)
    flat = array.reshape(-1)
    if reduce:
        UFUNCS[reduce].at(flat, places.ravel(), values.ravel())
    else:
        flat[places.ravel()] = values.ravel()
    return flat.reshape(array.shape)


def random_indices(rng, shape, dtype, length):
    """Mostly from ``-length`` to ``length``, with some just outside and some far outside."""
    near = rng.integers(-length - 1 if dtype.kind == "i" else 0, length + 1, shape).astype(dtype)
    return np.where(rng.random(shape) < 0.05, random_bits(rng, shape, dtype), near)


def place(k, rng, array):
    """``array`` as a GM tensor, which is often a strided or reversed view of a larger one."""
    if rng.random() < 0.5:
        return k.gm(array)
    steps = rng.choice([1, 1, -1, 2, -2], array.ndim).tolist()
    shape = [size * abs(step) for size, step in zip(array.shape, steps, strict=True)]
    key = (*(slice(None, None, step) for step in steps), ...)
    whole = random_bits(rng, shape, array.dtype)
    whole[key] = array
    return k.gm(whole)[key]


def with_spare_slice(array, indices, axis, fill):
    """``array`` with a last slice of ``fill``, and indices that name it when out of range."""
    length = array.shape[axis]
    spare = np.full((*array.shape[:axis], 1, *array.shape[axis:][1:]), fill, array.dtype)
    positions = [i % length if -length <= i < length else length for i in indices.ravel().tolist()]
    return np.concatenate([array, spare], axis), np.array(positions, int).reshape(indices.shape)


def assert_same_bits(actual, expected):
    expected = np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(actual.view(bits), expected.view(bits))


def check(k, tensor, expected):
    assert_same_bits(run(k, backend="model")[tensor], expected)
