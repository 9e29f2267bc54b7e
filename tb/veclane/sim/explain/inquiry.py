"""From a failed run to its message."""

import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from veclane.isa.faults import Fault
from veclane.isa.program import FaultRecord, Program
from veclane.kernel import Kernel
from veclane.toolchain import cache
from veclane.waves.dump import Dump
from veclane.waves.lane import Lane
from veclane.waves.views import write_views

from ..check import describe_fault, describe_origin
from ..errors import IndexFault, LaneFault, Mismatch, SimulationError
from ..recorder.timeline import Timeline, read_timeline
from ..result import Outcome, Result
from ..rig import FEW_SAMPLES, Rig
from ..session import garbage
from .account import (
    Account,
    add_completion,
    add_fault_moment,
    add_flaw,
    add_neighbours,
    add_offender,
    unit_name,
)
from .culprit import Culprit, find_culprit
from .effects import effects
from .index_fault import describe_index_fault
from .replay import replay_line, viewer_line


@dataclass(frozen=True)
class Inquiry:
    """A run as it was asked for. Without ``check``, nothing here runs the golden model."""

    kernel: Kernel
    program: Program
    rig: Rig
    check: bool
    waves: Path | None
    window: tuple[int, int] | None

    def mismatch(self, difference: str, outcome: Outcome, result: Result) -> Mismatch:
        account = Account(self.program)
        if outcome.timeline is None:
            account.title(difference, None)
            account.lines.append(self._blind("The first wrong command and its cycle"))
        elif self._investigate(account, outcome)[0]:
            account.lines.append(f"In the end, {difference.splitlines()[0]}.")
        else:
            account.title(difference, None)
            account.lines.append("The writes of no command explain this.")
        return Mismatch(self._finish(account), result, account.command, account.cycle)

    def fault(self, fault: FaultRecord, outcome: Outcome, result: Result) -> LaneFault:
        account = Account(self.program)
        error = IndexFault if fault.cause is Fault.INDEX_RANGE else LaneFault
        if error is IndexFault:
            account.title(describe_index_fault(self.program, fault, outcome.image), fault.command)
        else:
            account.title(describe_fault(self.program, fault), fault.command)
        if (
            fault.cause is Fault.GM_RANGE
            and fault.address is not None
            and (self.check or self.rig.backend == "model")
        ):
            [(effect, _)] = deque(effects(self.program, self.rig.config), maxlen=1)
            add_offender(account, effect, fault.address)
        if self.rig.backend == "model":
            return error("\n".join(account.lines), result, fault.command)
        if outcome.timeline is None:
            account.lines.append(self._blind("The element's cycle and signal"))
        else:
            add_fault_moment(account, outcome.timeline, fault)
            if span := outcome.timeline.spans.get(fault.command):
                account.add_span(span)
        return error(self._finish(account), result, fault.command, account.cycle)

    def breakdown(self, error: SimulationError) -> SimulationError:
        """A hang, an X or a broken bus rule, with what led to it. Any other error is unchanged."""
        if not (found := re.match(r"(?:in|by) cycle (\d+), ", str(error))):
            return error
        account = Account(self.program, lines=[str(error)])
        if not self.rig.blindness:
            has_culprit, timeline = self._investigate(account, None)
            running = [span for span in timeline.spans.values() if span.end is None]
            for span in [] if has_culprit else running:
                assert span.unit
                since = f"in the {unit_name(span.unit)} since cycle {span.start}"
                account.add("running", f"{account.name(span.number)}, {since}")
            if running and not has_culprit and str(error).startswith("by"):
                account.cycle = running[0].start
        account.cycle = account.cycle or int(found[1])
        return type(error)(self._finish(account))

    def _investigate(self, account: Account, outcome: Outcome | None) -> tuple[bool, Timeline]:
        """Run again, with every write recorded. Returns whether a culprit was found.

        A run that broke down has no ``outcome``, and so cannot be blamed for how it faulted.
        """
        config, image = self.rig.config, self.program.image
        whole = replace(image, ub=image.ub + garbage(config, self.rig.memory)[len(image.ub) :])
        program, fault = replace(self.program, image=whole), outcome.fault if outcome else None
        with cache.scratch() as folder:
            (record := folder / "record").touch()
            with suppress(SimulationError):
                self.rig.record_writes(self.program, record)
            timeline = read_timeline(record, commands=len(program.commands), samples=FEW_SAMPLES)
            culprit = find_culprit(program, config, record, timeline, fault) if self.check else None
            if culprit is None or not (culprit.flaw or outcome):
                return False, timeline
            self._accuse(account, culprit, record, timeline, fault)
        return True, timeline

    def _accuse(
        self,
        account: Account,
        culprit: Culprit,
        record: Path,
        timeline: Timeline,
        fault: FaultRecord | None,
    ) -> None:
        deed, effect = culprit.deed, culprit.deed.effect
        call = describe_origin(self.program.origins[effect.number])
        account.title(f"command {effect.number} is the first to go wrong: {call}", effect.number)
        if culprit.flaw:
            add_flaw(account, record, deed, culprit.flaw)
        else:
            fault = fault if fault and fault.command == effect.number else None
            for label, each in (("expected", effect.fault), ("actual", fault)):
                account.add(label, describe_fault(self.program, each) if each else "no fault")
            if fault:
                add_fault_moment(account, timeline, fault)
            else:
                add_completion(account, deed.span, "with no fault")
        account.add_span(deed.span)
        add_neighbours(account, culprit)

    def _blind(self, what: str) -> str:
        return f"{what} cannot be told, because {self.rig.blindness}, as in a flat netlist."

    def _finish(self, account: Account) -> str:
        """The message, which ends with the line that opens the waves."""
        cycle = account.cycle
        there = "" if cycle is None else f" at cycle {cycle}"
        try:
            line = replay_line(self.kernel, self.rig, cycle, check=self.check)
        except (OSError, ValueError) as error:
            return "\n".join([*account.lines, f"The kernel could not be kept: {error}"])
        commands, number = self.program.commands, account.command
        unit = None if number is None else commands[number].head.opcode.unit
        first, last = self.window or (0, float("inf"))
        if self.waves and self.waves.is_file() and (cycle is None or first <= cycle <= last):
            # What a failed simulator leaves may not reach the cycle.
            with suppress(ValueError):
                write_views(
                    Lane(Dump(self.waves)),
                    self.waves,
                    focus=cycle,
                    unit=unit,
                    signal=account.signal,
                )
                line = viewer_line(self.waves)
        return "\n".join([*account.lines, f"To open the waves{there}:", f"  {line}"])
