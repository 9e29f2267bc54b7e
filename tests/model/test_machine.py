"""Running programs: order, what is left untouched, and the cost of a sparse GM."""

import numpy as np
import pytest

from veclane.isa.command import Axis, Command, Head, MemoryBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Source
from veclane.isa.program import FaultRecord, Image, Program
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import DType
from veclane.kernel import Kernel, lower, read_tensor
from veclane.model import Machine, execute


def scatter(ub_index, value, allocation):
    head = Head(
        opcode=Opcode.SCATTER,
        aux_dtype=DType.UINT32,
        rank=1,
        src0_kind=Source.IMMEDIATE,
        src0=value,
    )
    body = MemoryBody(allocation_end=allocation, boundary=2**32)
    command = Command(head, body, (Axis(size=len(ub_index), stride=1, end=len(ub_index)),))
    return Program((command,), (), Image(np.array(ub_index, np.uint32).tobytes(), SparseMemory()))


def test_the_last_of_many_duplicates_wins():
    index = np.random.default_rng(0).integers(0, 100, 20_000, np.int32)
    k = Kernel(strict=False)
    table = k.gm(np.zeros(100, np.int32))
    k.scatter_ub_to_out(table, k.ub(np.arange(index.size, dtype=np.int32)), k.ub(index), 100, 0)
    image, _ = execute(lower(k), Config())
    last = {slot: position for position, slot in enumerate(index.tolist())}
    assert read_tensor(table, image).tolist() == [last[slot] for slot in range(100)]


def test_the_program_is_left_as_it_was():
    k = Kernel()
    table = k.gm(np.ones(8, np.float32))
    k.store(table, k.ub(np.full(8, 2, np.float32)))
    program = lower(k)
    image, _ = execute(program, Config())
    assert read_tensor(table, image).tolist() == [2] * 8
    assert read_tensor(table, program.image).tolist() == [1] * 8


@pytest.mark.parametrize(("value", "pages"), [(7, {0, 2**19, 2**20 - 1}), (0, set())])
def test_only_pages_that_get_data_come_to_exist(value, pages):
    image, fault = execute(scatter([5, 2**31, 2**32 - 1], value, 2**32), Config())
    assert fault is None
    assert set(image.gm.pages) == pages
    assert image.gm.read(2**31 - 1, 3).tolist() == [0, value, 0]
    assert not image.gm.read(PAGE_BYTES, PAGE_BYTES).any()


def test_a_fault_names_the_first_address_outside_and_changes_nothing():
    program = scatter([1, 900, 100, 2], 7, allocation=100)
    machine = Machine(program.image, Config())
    assert machine.step(program.commands[0]) == FaultRecord(Fault.GM_RANGE, 0, 900)
    assert machine.image().gm.pages == {}


def test_an_image_larger_than_the_buffer_is_refused():
    with pytest.raises(ValueError, match="needs 1025 bytes of UB, but ub_bytes=1024"):
        Machine(Image(bytes(1025), SparseMemory()), Config(ub_bytes=1024))
