"""From a failed run to its diagnosis: for a mismatch, a fault, and a run that did not finish."""

import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.footprint import shape_of
from veclane.isa.program import FaultRecord, Program
from veclane.toolchain.disk import scratch

from ..check import coordinates, describe_fault
from ..errors import SimulationError
from ..recorder.timeline import Timeline, read_timeline
from ..result import Outcome
from .elements import describe_index
from .first_mismatch import find_first_mismatch
from .index_fault import describe_index_fault
from .message import Diagnosis
from .reference import model_steps


@dataclass(frozen=True)
class FailedRun:
    program: Program
    config: Config
    garbage: bytes
    """What all of UB held before the program's image was put in."""
    rerun: Callable[[Path], object] | None = None
    """Simulates the program again, with every write recorded in that file. None on the model."""
    missing_probe: str | None = None
    """Which signal the lane lacks, if the recorder cannot watch it."""
    check: bool = True
    """Without it, the diagnosis of a simulated run does not use the golden model."""


def diagnose_mismatch(run: FailedRun, difference: str, fault: FaultRecord | None) -> Diagnosis:
    """For a run that ended unlike the model's, as ``difference`` says, and at the ``fault``."""
    diagnosis = Diagnosis(run.program)
    timeline = _search(run, diagnosis, fault, has_finished=True)
    if diagnosis.command is not None:
        diagnosis.lines.append(f"In the end, {difference.splitlines()[0]}.")
        return diagnosis
    diagnosis.lines.insert(0, difference)
    if timeline:
        diagnosis.lines.append("The writes of no command explain this.")
    return diagnosis


def diagnose_fault(run: FailedRun, outcome: Outcome) -> Diagnosis:
    """For a run that stopped at a fault."""
    program, fault, diagnosis = run.program, outcome.fault, Diagnosis(run.program)
    assert fault
    if fault.cause is Fault.INDEX_RANGE:
        diagnosis.add_title(describe_index_fault(program, fault, outcome.image), fault.command)
    else:
        diagnosis.add_title(describe_fault(program, fault), fault.command)

    ran_on_model = not (run.rerun or run.missing_probe)
    if fault.cause is Fault.GM_RANGE and (run.check or ran_on_model):
        [(step, _)] = deque(model_steps(program, run.config), maxlen=1)
        shape = shape_of(step.command)
        for position in step.positions[step.gm_addresses == fault.address][:1].tolist():
            place = coordinates(position, shape)
            diagnosis.add("element", f"{place} of its tile, of shape {shape}")
            diagnosis.add("inputs", *describe_index(program, step, position))

    if outcome.timeline and (span := outcome.timeline.spans.get(fault.command)):
        diagnosis.add_fault_cycle(outcome.timeline, fault)
        diagnosis.add_span(span)
    elif run.missing_probe:
        diagnosis.lines.append(f"The cycle and signal cannot be told, because {run.missing_probe}.")
    return diagnosis


def diagnose_error(run: FailedRun, message: str) -> Diagnosis | None:
    """For a hang, an X or a broken bus rule. None for an error that names no cycle."""
    if not (found := re.match(r"(in|by) cycle (\d+), ", message)):
        return None
    diagnosis, is_hang = Diagnosis(run.program, [message]), found[1] == "by"
    timeline = _search(run, diagnosis, None, has_finished=False)
    if timeline and (is_hang or diagnosis.command is None):
        running = [span for span in timeline.spans.values() if span.end is None]
        for span in running:
            diagnosis.add_running(span)
            if is_hang:
                diagnosis.add_wait(span, running)
        if is_hang and timeline.held:
            diagnosis.add_held(timeline.held)
        if running and is_hang:
            diagnosis.cycle = diagnosis.cycle or running[0].start
    diagnosis.cycle = diagnosis.cycle or int(found[2])
    return diagnosis


def _search(
    run: FailedRun, diagnosis: Diagnosis, fault: FaultRecord | None, *, has_finished: bool
) -> Timeline | None:
    """Simulate again, and add the first mismatch to ``diagnosis``. None if there is no record."""
    if not run.rerun:
        return None
    untold = "The first wrong command cannot be told, because"
    if run.missing_probe:
        diagnosis.lines.append(f"{untold} {run.missing_probe}.")
        return None
    image = run.program.image
    program = replace(run.program, image=replace(image, ub=image.ub + run.garbage[len(image.ub) :]))
    try:
        with scratch() as folder:
            record = folder / "record"
            with suppress(SimulationError):
                run.rerun(record)
            timeline = read_timeline(record, commands=len(program.commands), samples=1)
            found = run.check and find_first_mismatch(program, run.config, record, timeline, fault)
            # A lane that did not finish has had no chance to report its fault.
            if found and (found.wrong_byte or has_finished):
                diagnosis.add_mismatch(found, record, timeline, fault)
    except OSError as error:
        # The failure of the design must still be reported.
        diagnosis.lines.append(f"{untold} of {error.filename}: {error.strerror}.")
        return None
    return timeline
