"""The model gives each hand-made command the fault that the rules call for, and no other."""

import pytest

from veclane.isa.config import Config
from veclane.isa.program import FaultRecord
from veclane.model import Machine
from veclane.tb.rules import all_cases, program_around

CONFIG = Config.preset("tiny")
CASES = all_cases(CONFIG)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rule", dict.fromkeys(case.rule for case in CASES))
def test_rule(rule):
    for case in (case for case in CASES if case.rule == rule):
        before = program_around(case.command, CONFIG).image
        machine = Machine(before, CONFIG)
        fault = machine.step(case.command)
        assert fault == (FaultRecord(case.fault, 0, None) if case.fault else None), case
        if fault:
            assert (machine.image().ub, machine.image().gm.pages) == (before.ub, before.gm.pages)
