from collections import defaultdict

from veclane.isa.faults import Fault
from veclane.isa.sparse import PAGE_BYTES
from veclane.model import execute
from veclane.tb.coverage.distances import distant_programs
from veclane.tb.coverage.walks import walks
from veclane.tb.regress.timing import SMALL
from veclane.tb.rules import program_around


def test_each_walk_ends_as_its_purpose_needs():
    endings = defaultdict(set)
    for purpose, command in walks(SMALL):
        _, fault = execute(program_around(command, SMALL), SMALL)
        endings[purpose].add(fault and (fault.cause, fault.command))
    assert endings == {
        "each bit of an allocation's bounds": {(Fault.GM_RANGE, 2)},
        "a long axis": {None},
        "each bit of a tensor's length": {(Fault.UB_RANGE, 2)},
        "each bit of a size beside a huge one": {(Fault.UB_RANGE, 2)},
        "a long vector": {None},
        "each bit of a repeat's strides": {None},
        "each bit of a repeat's mask": {None},
        "each element of a repeat, past the end": {(Fault.UB_RANGE, 2)},
    }


def test_distant_programs_reach_the_top_of_gm_without_a_fault():
    pages = set()
    for _, program in distant_programs(SMALL):
        image, fault = execute(program, SMALL)
        assert fault is None
        pages |= set(image.gm.pages)
    assert (max(pages) * PAGE_BYTES).bit_length() == SMALL.address_bits
