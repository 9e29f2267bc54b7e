"""Running a trial on the lane, and holding all that the lane did against the golden model."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.ops import Opcode, Unit
from veclane.isa.program import FaultRecord, Program
from veclane.isa.registers import CYCLE_CLASSES
from veclane.kernel import lower
from veclane.model.machine import Machine
from veclane.sim.check import find_difference, with_guards
from veclane.sim.design import Design
from veclane.sim.errors import SimulationError
from veclane.sim.result import Outcome
from veclane.sim.runner import FilePath
from veclane.sim.session import garbage, simulate

from .random_test import Trial


@dataclass
class Verdict:
    failure: str | None = None
    commands: int = 0
    """Those that the lane completed or faulted at, and that were checked."""
    counters: Counter[str] = field(default_factory=Counter)
    fault: str | None = None
    """The fault that the lane rightly raised."""
    output: str = ""
    """What the design printed."""
    logs: dict[str, str] = field(default_factory=dict)

    @property
    def cycles(self) -> int:
        return self.counters["cycles"]


@dataclass(frozen=True)
class Expectation:
    """A program, and what the golden model makes of it."""

    program: Program
    outcome: Outcome
    offenders: frozenset[int]
    singles: Counter[Unit]
    """The elements that each unit moves one by one, and not in bursts."""


def expectations(trial: Trial) -> list[Expectation]:
    """Of the trial's program and, if that faults, of one that shows the lane to work afterwards."""
    spare = garbage(trial.config, trial.memory)
    first = _expect(with_guards(trial.program(), spare), trial.config, spare)
    if not first.outcome.fault:
        return [first]
    sound = _without_faults(with_guards(lower(trial.kernel), spare), trial.config)
    return [first, _expect(sound, trial.config, spare)]


def judge(
    trial: Trial,
    design: Design,
    backend: str,
    *,
    waves: FilePath | None = None,
    expected: list[Expectation] | None = None,
) -> Verdict:
    """Run a trial. ``expected`` spares the model's work when one trial meets many designs."""
    verdict, config = Verdict(), trial.config
    lane = simulate(design, backend=backend, config=config, memory=trial.memory, waves=waves)
    try:
        with lane as session:
            for expectation in expected or expectations(trial):
                actual = session.run(expectation.program, pushed=trial.pushed)
                if problem := next(problems(trial, expectation, actual), None):
                    verdict.failure = f"after a fault, {problem}" if verdict.fault else problem
                    break
                verdict.commands += actual.counters["commands"] + bool(actual.fault)
                verdict.counters.update(actual.counters)
                verdict.fault = actual.fault.cause.name if actual.fault else verdict.fault
        verdict.logs = session.logs
    except SimulationError as error:
        verdict.failure = verdict.failure or str(error)
    return verdict


def _expect(program: Program, config: Config, spare: bytes) -> Expectation:
    machine = Machine(program.image, config, program.bus_error.place)
    gm, singles, fault = machine.state.gm, Counter[Unit](), None
    for command in program.commands:
        gm.elements_moved = 0
        if fault := machine.step(command):
            break
        if command.axes and not _has_contiguous_rows(command, config):
            singles[command.head.opcode.unit] += gm.elements_moved
    outcome = Outcome(machine.image(), fault, spare_ub=spare[len(program.image.ub) :])
    return Expectation(program, outcome, frozenset(machine.offenders), singles)


def _has_contiguous_rows(command: Command, config: Config) -> bool:
    head, last = command.head, len(command.axes) - 1
    by_rows = head.opcode in (Opcode.INDEX_SELECT, Opcode.INDEX_PUT) and head.dim != last
    is_dense = command.axes[last].stride % (1 << config.address_bits) == 1
    return is_dense and (by_rows or head.opcode in (Opcode.LOAD, Opcode.STORE))


def _without_faults(program: Program, config: Config) -> Program:
    machine = Machine(program.image, config)
    kept = [n for n, command in enumerate(program.commands) if not machine.step(command)]
    return replace(
        program,
        commands=tuple(program.commands[n] for n in kept),
        origins=tuple(program.origins[n] for n in kept),
    )


def problems(trial: Trial, expected: Expectation, actual: Outcome) -> Iterator[str]:
    if difference := find_difference(expected.program, expected.outcome, actual):
        yield difference
    if problem := wrong_address(actual.fault, expected.offenders):
        yield problem
    for name, allowed in _counter_ranges(expected, actual).items():
        if (value := actual.counters[name]) not in allowed:
            most = f" to {allowed[-1]}" if len(allowed) > 1 else ""
            yield f"the counter {name} holds {value}, and should hold {allowed.start}{most}"


def wrong_address(fault: FaultRecord | None, offenders: Collection[int]) -> str | None:
    if fault and fault.address is not None and fault.address not in offenders:
        return f"FAULT_ADDRESS is {fault.address:#x}, which is no element outside the allocation"
    return None


def _counter_ranges(expected: Expectation, actual: Outcome) -> dict[str, range]:
    """What each counter may hold, by the model, the ports and the other counters."""
    counters, seen, fault = actual.counters, actual.observed, actual.fault
    commands = len(expected.program.commands)
    classes = sum(counters[name] for name in CYCLE_CLASSES)
    ranges = {
        "cycles": _between(classes, classes),
        "commands": range(fault.command, commands) if fault else _between(commands, commands),
    }
    for side, unit in ("read", Unit.READER), ("write", Unit.WRITER):
        beats, hits = seen[f"{side}_beats"], expected.singles[unit] - counters[f"{side}_misses"]
        ranges |= {f"{side}_beats": _between(beats, beats), f"{side}_misses": _between(0, beats)}
        if not fault:
            ranges[f"{side}_hits"] = _between(hits, hits)
    return ranges


def _between(least: int, most: int) -> range:
    return range(least, most + 1)
