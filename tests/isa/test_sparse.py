import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from veclane.isa.sparse import PAGE_BYTES, SparseMemory

BASE = 1 << 50
near_edges = st.builds(lambda n, by: n * PAGE_BYTES + by, st.integers(0, 2), st.integers(0, 2))


@given(st.lists(st.tuples(near_edges, near_edges, st.integers(0, 2)), max_size=5), near_edges)
def test_it_behaves_as_a_dense_array(writes, start):
    sparse, dense = SparseMemory(), np.zeros(5 * PAGE_BYTES, np.uint8)
    for address, size, factor in writes:
        data = (np.arange(size) % 251 * factor).astype(np.uint8)
        sparse.write(BASE + address, data)
        dense[address : address + size] = data
    assert np.array_equal(sparse.read(BASE + start, dense.size - start), dense[start:])


def test_zeros_make_no_page_and_a_copy_shares_none():
    memory = SparseMemory()
    memory.write(PAGE_BYTES - 1, np.array([0, 7], np.uint8))
    memory.copy().write(PAGE_BYTES, np.array([9], np.uint8))
    assert list(memory.pages) == [1]
    assert memory.read(PAGE_BYTES, 1).tolist() == [7]
