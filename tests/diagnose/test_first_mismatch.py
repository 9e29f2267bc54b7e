"""The search for the first mismatch, in the record of a sound lane and in edited copies of it."""

import re
from dataclasses import replace

import numpy as np
import pytest

from veclane.isa.faults import Fault
from veclane.isa.program import BusError, FaultRecord
from veclane.kernel import Kernel, lower
from veclane.sim import Memory
from veclane.sim.check import with_guards
from veclane.sim.diagnose import FailedRun, diagnose_error, diagnose_mismatch
from veclane.sim.diagnose.first_mismatch import compare_commands, find_hazard
from veclane.sim.diagnose.reference import model_steps
from veclane.sim.recorder.timeline import read_timeline
from veclane.sim.simulator import Simulator
from veclane.tb.rules import all_cases, program_around
from veclane.tb.stimulus import random_kernel
from veclane.toolchain import disk

from .bugs import MEMORY, TINY


def recorded(kernel, record, memory=MEMORY):
    """Returns the program, with all of UB."""
    spare = memory.garbage(TINY)
    program = with_guards(lower(kernel), spare)
    Simulator("verilator", TINY, memory).record_writes(program, record)
    image = replace(program.image, ub=program.image.ub + spare[len(program.image.ub) :])
    return replace(program, image=image)


@pytest.mark.parametrize("seed", [0, 8, 27, 57])
def test_no_command_of_a_sound_lane_is_blamed(seed, tmp_path):
    k, record = random_kernel(seed, ub_bytes=TINY.ub_bytes, commands=40), tmp_path / "record"
    program = recorded(k, record, Memory(latency=9, stall=seed % 2 / 4))
    timeline = read_timeline(record, commands=len(program.commands), samples=1)
    commands = list(compare_commands(program, TINY, record, timeline))
    assert len(commands) >= 40 and any(running for _, running in commands)
    for command, running in commands:
        assert command.first_wrong_byte() is None
        assert not any(find_hazard(other, command) for other in running)
        assert all(command.span.start < write.cycle <= command.span.end for write in command.writes)


def test_the_reference_stops_at_any_fault_of_a_hand_made_command():
    for case in all_cases(TINY)[::23]:
        *_, (step, _) = model_steps(program_around(case.command, TINY), TINY)
        expected = (2, case.fault) if case.fault else (3, None)
        assert (step.number, step.fault and step.fault.cause) == expected, case.rule


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A program and its record. Command 0 gathers, while command 1 selects."""
    k, record = Kernel(strict=False), tmp_path_factory.mktemp("sound") / "record"
    index, ones = k.ub(np.arange(64, dtype=np.int32)), k.ub(np.ones(2, np.int32))
    k.gather_out_to_ub(k.gm(np.arange(100, 164, dtype=np.int32)), index, 64, 0)
    k.select(ones, 7, ones)
    return recorded(k, record), record.read_text()


@pytest.fixture
def diagnose(sound):
    """Returns the message for the record after some edits, each a pattern and its replacement."""

    def call(*edits, fault=None, **changes):
        program, text = sound
        for old, new in edits:
            text, count = re.subn(old, new, text, flags=re.MULTILINE)
            assert count == 1
        rerun = lambda record: record.write_text(text)  # noqa: E731
        run = FailedRun(replace(program, **changes), TINY, b"", rerun)
        return str(diagnose_mismatch(run, "they differ", fault))

    return call


LAST_GATHERED = "^(Ureader_tile .*)000000a3000000a2$"
WRONG_ELEMENT = (LAST_GATHERED, r"\g<1>0000006b0000006b")


def test_a_sound_record_explains_nothing(diagnose):
    assert diagnose() == "they differ\nThe writes of no command explain this."


def test_an_unknown_byte_is_wrong_even_where_0_is_right(diagnose):
    message = diagnose((LAST_GATHERED, r"\g<1>000000a3x00000a2"))
    assert message.startswith("command 0 ") and "actual   unknown (bits 0xxx0000a2)" in message


def test_a_word_that_was_never_written_is_missed(diagnose):
    message = diagnose((r"^Uvector_dst ", "? "))
    assert message.startswith("command 1 ") and "which had not written the element" in message


def test_a_write_outside_the_results_is_blamed_and_not_the_command_that_read_it(diagnose):
    onto_the_last_indices = (r"^(Uvector_dst \d+ \d+) \d+ \w+", r"\1 1 f")
    assert diagnose(WRONG_ELEMENT).startswith("command 0 ")
    message = diagnose(WRONG_ELEMENT, onto_the_last_indices)
    assert message.startswith("command 1 ") and "pointed outside the results" in message
    assert "corrupts a source that command 0 (gather_out_to_ub at " in message


def test_a_needless_fault_is_blamed_only_if_all_before_it_was_right(diagnose):
    fault = FaultRecord(Fault.UB_RANGE, 1, None)
    message = diagnose(fault=fault)
    assert message.startswith("command 1 ") and "expected no fault\n  actual   UB_RANGE" in message
    assert diagnose(WRONG_ELEMENT, fault=fault).startswith("command 0 ")


def test_a_bus_error_that_the_lane_ignored_is_named(diagnose):
    message = diagnose(bus_error=BusError(range(0x1000, 0x1080), 2))
    assert "expected BUS_READ in " in message and "actual   no fault" in message


def test_an_index_fault_at_another_position_is_a_mismatch(diagnose, sound):
    gather, select = sound[0].commands
    head, body = replace(gather.head, check_index=1), replace(gather.body, boundary=60)
    commands = (replace(gather, head=head, body=body), select)
    message = diagnose(commands=commands, fault=FaultRecord(Fault.INDEX_RANGE, 0, 61))
    assert re.search(r"expected INDEX_RANGE .* position 60\n  actual .* position 61\n", message)


@pytest.mark.parametrize("lost", [r"(?s)^D.*?Z.*", r"^Z.*\n", r"^Uvector_dst .*\n", r"(?<=\d)\n\Z"])
def test_a_record_that_lost_writes_gives_no_diagnosis_and_hides_no_mismatch(diagnose, lost):
    first, second = diagnose((lost, "")).splitlines()
    assert first == "they differ" and second.startswith("The first wrong command cannot be told")
    assert "/record: the simulator wrote only a part of it" in second


def test_a_record_on_a_full_disk_names_its_folder_and_the_cause(diagnose, monkeypatch):
    monkeypatch.setattr(disk.tempfile, "TemporaryFile", lambda **_: open("/dev/full", "wb"))  # noqa: SIM115
    cause = f"because of {disk.temporary_root()}: No space left on device."
    assert diagnose((r"^Z.*\n", "")).endswith(cause)


def test_an_error_that_needs_no_search_is_not_said_to_lack_one(sound):
    message = "in cycle 7, an assertion failed"
    diagnosis = diagnose_error(FailedRun(sound[0], TINY, b""), message)
    assert (str(diagnosis), diagnosis.cycle) == (message, 7)
