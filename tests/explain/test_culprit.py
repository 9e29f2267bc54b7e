"""The search for a culprit, in the record of a sound lane and in doctored ones."""

import re
from dataclasses import replace

import numpy as np
import pytest

from veclane.isa.faults import Fault
from veclane.isa.program import FaultRecord
from veclane.kernel import Kernel, lower
from veclane.sim import Memory
from veclane.sim.check import with_guards
from veclane.sim.explain.culprit import clash, find_culprit, judge
from veclane.sim.explain.deeds import UNKNOWN, Kind
from veclane.sim.explain.elements import inputs
from veclane.sim.recorder.timeline import read_timeline
from veclane.sim.rig import FEW_SAMPLES, Rig
from veclane.sim.session import garbage
from veclane.tb.stimulus import random_kernel

from .bugs import MEMORY, TINY


def recorded(kernel, record, memory=MEMORY):
    """The arguments of `judge`."""
    spare = garbage(TINY, memory)
    program = with_guards(lower(kernel), spare)
    Rig("verilator", TINY, memory).record_writes(program, record)
    image = replace(program.image, ub=program.image.ub + spare[len(program.image.ub) :])
    timeline = read_timeline(record, commands=len(program.commands), samples=FEW_SAMPLES)
    return replace(program, image=image), TINY, record, timeline


@pytest.mark.parametrize("seed", [0, 8, 27, 57])
def test_no_command_of_a_sound_lane_is_blamed(seed, tmp_path):
    k = random_kernel(seed, ub_bytes=TINY.ub_bytes, commands=40)
    deeds = list(judge(*recorded(k, tmp_path / "record", Memory(latency=9, stall=seed % 2 / 4))))
    assert len(deeds) >= 40 and any(running for _, running in deeds)
    for deed, running in deeds:
        assert deed.flaw() is None
        assert not any(clash(other, deed) for other in running)
        assert all(deed.span.start < write.cycle <= deed.span.end for write in deed.writes)
        for address in deed.effect.written[:1].tolist():
            inputs(k, deed.effect, address, 1)


@pytest.fixture
def doctored(tmp_path):
    """Command 0 gathers, while command 1 selects. Edits are to the lines of their RAM writes."""
    k = Kernel(strict=False)
    index, ones = k.ub(np.arange(64, dtype=np.int32)), k.ub(np.ones(2, np.int32))
    k.gather_out_to_ub(k.gm(np.arange(100, 164, dtype=np.int32)), index, 64, 0)
    k.select(ones, 7, ones)

    def culprit(*edits, fault=None):
        program, config, record, timeline = recorded(k, tmp_path / "record")
        for old, new in edits:
            text, count = re.subn(old, new, record.read_text(), flags=re.MULTILINE)
            assert count == 1
            record.write_text(text)
        return find_culprit(program, config, record, timeline, fault)

    return culprit


LAST_GATHERED = "000000a3000000a2$"


def test_an_unknown_byte_is_wrong_even_where_0_is_right(doctored):
    culprit = doctored((f"^(U2 .*){LAST_GATHERED}", r"\g<1>000000a3x00000a2"))
    assert (culprit.deed.effect.number, culprit.flaw.kind) == (0, Kind.VALUE)
    assert culprit.deed.actual[culprit.deed.wrong].tolist() == [UNKNOWN]


def test_a_word_that_was_never_written_is_missed(doctored):
    culprit = doctored((r"^U1 .*\n", ""))
    assert (culprit.deed.effect.number, culprit.flaw.kind) == (1, Kind.MISSING)
    assert culprit.flaw.write is None


def test_a_stray_write_is_blamed_and_not_the_earlier_command_that_read_it(doctored):
    wrong_element = (f"^(U2 .*){LAST_GATHERED}", r"\g<1>0000006b0000006b")
    onto_the_last_indices = (r"^(U1 \d+ \d+) \d+ \w+", r"\1 1 f")
    assert doctored(wrong_element).deed.effect.number == 0
    culprit = doctored(wrong_element, onto_the_last_indices)
    assert (culprit.deed.effect.number, culprit.flaw.kind, culprit.victim) == (1, Kind.STRAY, 0)


def test_a_needless_fault_is_blamed_only_if_all_before_it_was_right(doctored):
    fault = FaultRecord(Fault.UB_RANGE, 1, None)
    assert doctored() is None
    culprit = doctored(fault=fault)
    assert (culprit.deed.effect.number, culprit.flaw) == (1, None)
    wrong_element = (f"^(U2 .*){LAST_GATHERED}", r"\g<1>0000006b0000006b")
    assert doctored(wrong_element, fault=fault).deed.effect.number == 0
