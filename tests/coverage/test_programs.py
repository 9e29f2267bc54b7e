from collections import defaultdict
from dataclasses import replace

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.sparse import PAGE_BYTES
from veclane.model import execute
from veclane.tb.coverage.programs.address_space import address_space_programs
from veclane.tb.coverage.programs.index_checks import index_check_programs
from veclane.tb.coverage.programs.rounding import rounding_programs
from veclane.tb.coverage.programs.runs import run_programs
from veclane.tb.coverage.programs.walking_ones import walking_ones
from veclane.tb.rules import program_around

SMALL = Config(width=8, bus_bytes=8, lanes=2, ub_bytes=8192)


def test_each_walk_ends_as_its_purpose_needs():
    endings = defaultdict(set)
    for purpose, command in walking_ones(SMALL):
        _, fault = execute(program_around(command, SMALL), SMALL)
        endings[purpose].add(fault and (fault.cause, fault.command))
    assert endings == {
        "each bit of an allocation's bounds": {(Fault.GM_RANGE, 2)},
        "a long axis": {None},
        "each bit of a tensor's length": {(Fault.UB_RANGE, 2)},
        "each bit of a size beside a huge one": {(Fault.UB_RANGE, 2)},
        "a long vector": {None},
        "each bit of a number of rows": {None},
        "each bit of a repeat's strides": {None},
        "each bit of a repeat's mask": {None},
        "each element of a repeat, past the end": {(Fault.UB_RANGE, 2)},
    }


def test_the_address_space_programs_reach_the_top_of_gm_without_a_fault():
    pages = set()
    for _, program in address_space_programs(SMALL):
        image, fault = execute(program, SMALL)
        assert fault is None
        pages |= set(image.gm.pages)
    assert (max(pages) * PAGE_BYTES).bit_length() == SMALL.address_bits


def test_each_index_check_ends_as_its_purpose_needs():
    causes, positions = defaultdict(set), defaultdict(set)
    for purpose, program in index_check_programs(SMALL):
        _, fault = execute(program, SMALL)
        causes[purpose].add(fault and fault.cause)
        positions[purpose].add(fault and fault.address)
    assert causes == {
        "each kind of bad index": {Fault.INDEX_RANGE},
        "a bad index in each lane": {Fault.INDEX_RANGE},
        "a bad index that is not active": {None},
        "indices beside each limit": {None},
        "checked indices in bounds": {None},
        "GM_RANGE, then a bad index": {Fault.GM_RANGE},
        "a bad index, then GM_RANGE": {Fault.INDEX_RANGE},
        "each bit of a bad index's position": {Fault.INDEX_RANGE},
    }
    assert positions["a bad index in each lane"] == set(range(5))
    assert positions["each bit of a bad index's position"] == {1 << bit for bit in range(11)}


def test_each_run_ends_as_its_purpose_needs():
    causes = defaultdict(set)
    for purpose, program in run_programs(replace(SMALL, address_bits=24)):
        _, fault = execute(program, SMALL)
        causes[purpose].add(fault and fault.cause)
    assert causes == {
        "a run that just fits": {None},
        "a run that just does not fit": {Fault.GM_RANGE},
        "each bit of the room after a run": {None},
        "each bit of a run's length": {None},
    }


def test_the_rounding_programs_fit_the_least_buffer_and_need_arithmetic():
    last = dict(rounding_programs(SMALL))
    assert {"hard operands of MUL", "hard operands of reduce=ADD", "hard casts of INT64"} <= {*last}
    for program in last.values():
        assert len(program.image.ub) == SMALL.ub_bytes
        assert execute(program, SMALL)[1] is None
    assert not list(rounding_programs(Config.preset("tiny")))
