"""Each row of the table of ops has every part that CONTRIBUTING.md lists."""

import numpy as np
import pytest

from veclane.hdl.vector.unit import DATAPATHS
from veclane.isa.command import Head, body_of
from veclane.isa.footprint import accesses, element_count
from veclane.isa.ops import Domain, Opcode, Slot, Unit
from veclane.kernel import Kernel, lower
from veclane.model.machine import GOLDEN
from veclane.tb.stimulus import random_kernel

every_op = pytest.mark.parametrize("opcode", Opcode, ids=lambda opcode: opcode.name)


@pytest.fixture(scope="module")
def drawn():
    """The methods by which the random stimulus records each opcode."""
    methods = {opcode: set() for opcode in Opcode}
    for seed in range(30):
        program = lower(random_kernel(seed, ub_bytes=8192, arithmetic=True))
        for command, origin in zip(program.commands, program.origins, strict=True):
            methods[command.head.opcode].add(origin.op)
    return methods


@every_op
def test_it_has_a_golden_function(opcode):
    assert opcode in GOLDEN, "add it to GOLDEN in model/machine.py"


@every_op
def test_it_has_a_datapath(opcode):
    # The reader and the writer run any op of theirs from its row alone.
    needs_one = opcode.unit is Unit.VECTOR and opcode.op.domain is not Domain.NONE
    assert (opcode in DATAPATHS) == needs_one, "add it to DATAPATHS in hdl/vector/unit.py"


@every_op
def test_it_has_a_kernel_method(opcode):
    assert callable(getattr(Kernel, opcode.op.method, None)), "add the method to Kernel"


@every_op
def test_the_random_stimulus_records_it_through_that_method(opcode, drawn):
    assert opcode.op.method in drawn[opcode], "add it to the draws of tb/stimulus"


@every_op
def test_its_options_are_fields_of_its_command(opcode):
    fields = Head.layout() | body_of(opcode).layout()
    assert set(opcode.op.options) | {slot.field for slot in opcode.operands} <= set(fields)


def test_the_footprint_is_that_of_the_tensors_given():
    k = Kernel(strict=False)
    data, mask, rows = k.ub(np.ones((3, 5), "f4")), k.ub(np.ones((3, 7), "i2")), k.ub([0, 1, 2])
    chosen = k.select(data, data[1, 2], mask)
    bits = k.compares(data, 0, "GT")
    packed, count = k.compress(data, bits)
    k.index_put(k.gm(np.ones((9, 5), "f4")), rows, data, 0, 9)
    expected = [
        {Slot.DST: chosen, Slot.SRC0: data, Slot.SRC1: data[1, 2], Slot.AUX: mask},
        {Slot.DST: bits, Slot.SRC0: data},
        {Slot.DST: packed, Slot.COUNT: count, Slot.SRC0: data, Slot.AUX: bits},
        {Slot.SRC0: data, Slot.AUX: rows},
    ]
    for command, tensors in zip(lower(k).commands, expected, strict=True):
        places = {slot: access.place for slot, access in accesses(command).items() if access.place}
        assert places == {
            slot: range(t.address, t.address + t.nbytes) for slot, t in tensors.items()
        }
        assert element_count(command) == 15
