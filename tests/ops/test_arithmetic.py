import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veclane import ops
from veclane.isa.arithmetic import CAST_TYPES, Operation
from veclane.kernel import Kernel
from veclane.sim import Config, run

from . import cases
from .cases import UFUNCS, check, place, random_numbers, random_shape, shrunk

cast_types = st.sampled_from([member.numpy for member in CAST_TYPES])


@settings(max_examples=40)
@given(k=cases.kernels, rng=cases.generators, operation=st.sampled_from(Operation))
def test_elementwise_equals_numpy(plans, k, rng, operation):
    op, dtype = operation.name.lower(), operation.types[rng.integers(len(operation.types))].numpy
    shape, scalar_side = random_shape(rng), rng.integers(4)
    arrays = [
        random_numbers(rng, () if scalar_side == n else shrunk(rng, shape), dtype) for n in (0, 1)
    ]
    a, b = (x[()] if scalar_side == n else place(k, rng, x) for n, x in enumerate(arrays))
    check(k, ops.elementwise(k, op, a, b), UFUNCS[op](*arrays))


@settings(max_examples=30)
@given(k=cases.kernels, rng=cases.generators, source=cast_types, target=cast_types)
def test_cast_equals_numpy(plans, k, rng, source, target):
    a = rng.uniform(0, 127, random_shape(rng)).astype(source)
    check(k, ops.cast(k, place(k, rng, a), target), a.astype(target))


def test_a_cast_to_an_integer_saturates():
    k = Kernel()
    a = k.gm(np.float32([127.5, 128, -1e9, np.nan]))
    check(k, ops.cast(k, a, np.int8), np.int8([127, 127, -128, 0]))


@settings(max_examples=25)
@given(cases.kernels, cases.generators, cases.dtypes, st.sampled_from([0, 0.1, 0.5, 1]))
def test_compress_equals_numpy(k, rng, dtype, share):
    a = cases.random_bits(rng, (rng.choice([0, 1, 7, 64, 300]),), dtype)
    # Any byte but 0 is true.
    mask = ((rng.random(a.size) < share) * rng.integers(1, 256, a.size)).astype(np.uint8)
    packed, count = ops.compress(k, place(k, rng, a), place(k, rng, mask).view(bool))
    kept = a[mask != 0]
    check(k, packed, np.concatenate([kept, np.zeros(a.size - kept.size, dtype)]))
    check(k, count, np.uint32([kept.size]))


def test_compress_needs_no_arithmetic_and_little_room():
    k = Kernel(ub_bytes=512)
    a = k.gm(np.arange(100))
    packed, _ = ops.compress(k, a, ops.compare(k, a, 90, "GE"))
    result = run(k, backend="model", config=Config.preset("tiny"))
    assert result[packed].tolist() == [*range(90, 100), *[0] * 90]


@pytest.mark.parametrize(
    "call",
    [
        lambda k, a: ops.elementwise(k, "add", a, 1),
        lambda k, a: ops.cast(k, a, np.float32),
        lambda k, a: ops.index_copy(k, a, 0, 1, reduce="max"),
        lambda k, a: ops.aggregate(k, a, k.gm([0]), k.gm([5]), k.gm([0])),
    ],
)
def test_a_lane_without_arithmetic_refuses_the_call(call):
    k = Kernel(ub_bytes=4096)
    call(k, k.gm([1, 2]))
    with pytest.raises(ValueError, match=r"ops\.\w+ at .*test_arithmetic.*arithmetic=False"):
        run(k, config=Config.preset("tiny"))
