"""Measuring one workload on one design. A user's kernel is a case like those of `veclane.perf`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.fit import require_fit
from veclane.isa.footprint import element_count
from veclane.isa.ops import Role, Slot, Unit
from veclane.kernel import Kernel, lower
from veclane.perf.case import Case, Trial, ceil_div
from veclane.perf.measure import add_up, run_trial
from veclane.sim import LaneFault, Memory, Mismatch
from veclane.sim.errors import SimulationError
from veclane.sim.source import source_text
from veclane.toolchain import cache

from .results import FAILED, REFUSED

Record = dict[str, Any]
"""A job's figures, or else its ``status`` and ``reason``."""


def measure(case: Case, backend: str, config: Config, memory: Memory) -> Record:
    """Of all its variants. What would happen again is a result, and any other error is raised."""

    def run(trial: Trial) -> tuple[Trial, dict[str, int]]:
        require_fit(program := lower(trial.kernel), config)
        try:
            counters = run_trial(trial, backend, config, memory).counters
        except ValueError as error:  # The kernel fits, so this may be the machine's fault.
            raise SimulationError(f"{type(error).__name__}: {error}") from error
        # Some rates count bytes, and a sweep always counts elements.
        return replace(trial, work=_count_elements(program.commands)), counters

    try:
        total = add_up(map(run, case.trials(config)), memory.latency)
    except (Mismatch, LaneFault) as error:
        return {"status": FAILED, "reason": f"{type(error).__name__}: {error}"}
    except ValueError as error:
        return {"status": REFUSED, "reason": str(error)}
    return {"elements": total.work, "limit_cycles": total.limit_cycles, "counters": total.counters}


def kernel_case(name: str, kernel: Kernel) -> Case:
    program = lower(kernel)
    if not _count_elements(program.commands):
        raise ValueError(f"{name}: the kernel works on no elements, so it has no throughput")
    pages = [(n, cache.digest(bytes(page))) for n, page in program.image.gm.pages.items()]
    commands = b"".join(command.encode() for command in program.commands)
    # Zeros have no pages, but they count towards the address bits that the kernel needs.
    digest = cache.digest("kernel", commands, program.image.ub, sorted(pages), program.gm_end)
    origins = cache.digest([(each, source_text(each)) for each in dict.fromkeys(program.origins)])
    return Case(name, partial(_kernel_trials, kernel), digest, origins=origins, built_in=False)


def _kernel_trials(kernel: Kernel, config: Config) -> list[Trial]:
    """The limit is what the busiest unit needs at the width of its datapath, lanes and bus.

    That leaves out the latency and the misses, so it is looser than a stream's.
    """
    cycles, commands = Counter[Unit](), lower(kernel).commands
    for command in commands:
        opcode, elements = command.head.opcode, element_count(command)
        size = config.width if opcode.unit is Unit.VECTOR else config.bus_bytes
        words = ceil_div(elements * command.head.dtype.itemsize, size)
        uses_lanes = opcode.role(Slot.AUX) is Role.ELEMENT_INDEX
        cycles[opcode.unit] += max(words, ceil_div(elements, config.lanes) if uses_lanes else 0)
    return [Trial(kernel, None, None, _count_elements(commands), max(cycles.values()))]


def _count_elements(commands: Sequence[Command]) -> int:
    """The elements of every op. Loads and stores count only where there is nothing else."""
    computing = [c for c in commands if (op := c.head.opcode).unit is Unit.VECTOR or op.is_indexed]
    return sum(map(element_count, computing)) or sum(map(element_count, commands))
