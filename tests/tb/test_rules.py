"""The released encoding, written out again.

The decoder, the golden model and the rule cases all derive from the table of ops, so a wrong row
would pass everywhere else. Add an op here when it is released, and never change a line.
"""

import re
from itertools import product

import pytest

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Source
from veclane.model import execute
from veclane.tb.rules import all_cases
from veclane.tb.rules.cases import example, program_of

#: The code, the operands, and the legal kinds of src0 and src1: Tensor, Immediate or Element.
RELEASED = {
    "COMPARES": (0x10, "dst=BITS src0=DATA src1=DATA", "TT TI TE IT ET"),
    "SELECT": (0x11, "dst=DATA src0=DATA src1=DATA aux=MASK", "TT TI TE IT ET"),
    "SELECT_BITS": (0x12, "dst=DATA src0=DATA src1=DATA aux=BITS", ".."),
    "COMPRESS": (0x13, "dst=DATA pitch=COUNT src0=DATA src1=DATA aux=BITS", "TI TE"),
    "SET_MASK": (0x14, "", ".."),
    "LOAD": (0x20, "dst=DATA src1=DATA", ".I .E"),
    "GATHER": (0x21, "dst=DATA src1=DATA aux=ELEMENT_INDEX", ".I .E"),
    "INDEX_SELECT": (0x22, "dst=DATA src1=DATA aux=SLICE_INDEX", ".I .E"),
    "STORE": (0x30, "src0=DATA", ".."),
    "SCATTER": (0x31, "src0=DATA aux=ELEMENT_INDEX", ".."),
    "INDEX_PUT": (0x32, "src0=DATA aux=SLICE_INDEX", ".."),
}
CONFIG = Config(ub_bytes=8192)


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_op_keeps_its_code_and_its_operands(name):
    opcode, (code, operands, _) = Opcode[name], RELEASED[name]
    found = [f"{slot.field}={operand.role.name}" for slot, operand in opcode.operands.items()]
    assert (opcode, found) == (code, operands.split())


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_op_takes_the_same_kinds_of_source(name):
    legal = RELEASED[name][2].replace(" ", "|")
    for src0, src1 in product(Source, Source):
        command = example(Opcode[name], src0_kind=src0, src1_kind=src1)
        _, fault = execute(program_of(CONFIG, command), CONFIG)
        is_legal = re.fullmatch(legal, src0.name[0] + src1.name[0])
        assert (fault and fault.cause) == (None if is_legal else Fault.MALFORMED), (src0, src1)


def test_each_op_with_operands_has_a_case_for_each_verdict():
    found = {(case.command.head.opcode, case.fault) for case in all_cases(CONFIG)}
    verdicts = Fault.NONE, Fault.MALFORMED, Fault.UB_RANGE
    assert set(product([op for op in Opcode if op.operands], verdicts)) <= found
