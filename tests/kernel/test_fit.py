import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veclane.isa.fit import address_bits, require_fit
from veclane.kernel import Kernel, lower
from veclane.sim import Config, LaneFault, run

from .checks import gm, ub


def gather(dialect="documented", index_type="i8", boundary=2, index=1, **arguments):
    k = Kernel(dialect=dialect)
    k.gather_out_to_ub(gm(k, 8), k.ub(np.array([index], index_type)), boundary, 0, **arguments)
    return k


@pytest.mark.parametrize(
    "arguments",
    [
        {"src_stride": (2**38,)},
        {"src_stride": (-(2**38),)},
        {"start_offset": (2**38,)},
        {"start_offset": (-(2**38) + 7,)},
        {"src_stride": (2**7,), "boundary": 2**32, "index_type": "u4"},
        {"src_stride": (2**7,), "boundary": 2**32, "index_type": "i1", "dialect": "device"},
    ],
)
def test_an_address_that_could_wrap_into_the_allocation_needs_a_wider_lane(arguments):
    k = gather(**arguments)
    with pytest.raises(ValueError, match=r"test_fit.py:\d+ .* 41 bits.*address_bits=40"):
        run(k, backend="model")
    require_fit(lower(k), Config(address_bits=41))


@pytest.mark.parametrize(
    "arguments",
    [
        {"src_stride": (2**60,), "boundary": 1},
        {"src_stride": (2**60,), "end_offset": (0,)},
        {"start_offset": (2**60,), "boundary": 0},
        {"start_offset": (2**60,), "dialect": "device"},
        {"src_stride": (2**7,), "boundary": 2**32, "index_type": "i4", "index": 0},
        {"src_stride": (2**7,), "boundary": 2**32, "index_type": "u2", "index": 0},
    ],
)
def test_addresses_that_no_element_can_have_do_not_count(arguments):
    k = gather(**arguments)
    assert run(k, backend="model")[k.tensors[-1]].tolist() == [0]


@pytest.mark.parametrize("stride", [8, -1, -(2**30), 2**38 - 1])
def test_an_element_outside_the_allocation_is_left_to_the_hardware(stride):
    with pytest.raises(LaneFault):
        run(gather(src_stride=(stride,)), backend="model")


def test_the_tensors_must_fit_too():
    k = Kernel()
    ub(k, 16 * 1024, "u1")
    gm(k, 2**40 - 4097, "u1")
    require_fit(lower(k), Config.preset("tiny"))
    gm(k, 0)
    with pytest.raises(ValueError, match="GM tensors need 41 address bits"):
        require_fit(lower(k), Config())
    ub(k, 1, "u1")
    with pytest.raises(ValueError, match="needs 16385 bytes of UB"):
        require_fit(lower(k), Config.preset("tiny"))


def test_an_overflow_is_refused_with_the_values_that_cause_it():
    with pytest.raises(ValueError, match=rf"strides \({2**62},\), start_offset=\(1,\) and .*=2,"):
        gather(src_stride=(2**62,), start_offset=(1,))
    with pytest.raises(ValueError, match=rf"start_offset.*not {2**63}"):
        gather(start_offset=(2**63 - 1,))


powers = st.builds(
    lambda factor, exponent: factor << exponent, st.integers(-2, 2), st.integers(8, 14)
)
pairs = st.tuples(*[powers | st.integers(-3, 3)] * 2)


@settings(max_examples=200)
@given(pairs, pairs, st.integers(0, 1), st.integers(0, 3), st.booleans())
def test_no_element_wraps_into_the_allocation(stride, start, dim, boundary, whole_rows):
    k = Kernel()
    table = gm(k, (3, 3))
    if whole_rows:
        k.index_select(table, ub(k, 2, "i4"), dim, boundary, np.add(start, 2), start, stride)
    else:
        k.gather_out_to_ub(table, ub(k, (2, 2), "i4"), boundary, dim, stride, None, start)
    coordinates = [range(offset, offset + 2) for offset in start]
    coordinates[dim] = np.arange(boundary) + (0 if whole_rows else start[dim])
    modulus = 1 << address_bits(lower(k).commands[0])
    for position in itertools.product(*coordinates):
        address = table.address + 4 * int(np.dot(position, stride))
        assert (address % modulus in table.allocation) == (address in table.allocation)
