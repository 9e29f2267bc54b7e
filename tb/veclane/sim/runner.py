"""Running a kernel on one of the back ends."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from veclane.io.command_line import describe
from veclane.isa.config import PRESETS, Config
from veclane.isa.fit import require_fit
from veclane.kernel import Kernel, lower
from veclane.model import execute

from .check import predict, with_guards
from .diagnose import (
    Diagnosis,
    FailedRun,
    diagnose_error,
    diagnose_fault,
    diagnose_mismatch,
    replay_hint,
    run_options,
)
from .dram.usage import usage
from .errors import AssertionFailure, SimulationError
from .memory import Memory
from .profile.entries import Profile
from .profile.perfetto import TRACE_SAMPLES, write_trace
from .recorder.timeline import Timeline
from .result import LaneFault, Mismatch, Outcome, Result
from .simulator import FEW_SAMPLES, SIMULATORS, Simulator
from .user_verilog import UserVerilog
from .waves import require_outputs, require_window

BACKENDS = (*SIMULATORS, "model")

FilePath = str | os.PathLike[str]


def run(
    kernel: Kernel,
    *,
    backend: str = "icarus",
    config: Config = Config(),  # noqa: B008 (frozen)
    memory: Memory = Memory(),  # noqa: B008 (frozen)
    waves: FilePath | None = None,
    check: bool = True,
    window: tuple[int, int] | None = None,
    trace: FilePath | None = None,
    verilog: UserVerilog | None = None,
) -> Result:
    """Run a kernel on ``"icarus"``, ``"verilator"`` or the golden ``"model"``.

    ``waves`` is the path of an FST file to write, or of a VCD file if it ends in ``.vcd``, and
    ``window`` is the first and the last cycle in it. ``trace`` is the path of a Perfetto trace.
    ``verilog`` is a lane of ``config``, to simulate in place of the generated one.

    Raises `LaneFault` if a command faults. With ``check``, raises `Mismatch` if GM or UB ends
    up other than in the golden model; without, the model is not run.
    """
    _require_type("kernel", kernel, Kernel)
    waves, trace = require_setup(backend, config, memory, waves, window, trace, verilog)
    program, garbage = lower(kernel), memory.garbage(config)
    require_fit(program, config)
    program = with_guards(program, garbage)
    if backend == "model":
        return _run_on_model(kernel, FailedRun(program, config, garbage))

    simulator = Simulator(backend, config, memory, verilog)
    missing_probe = simulator.missing_probe
    require_outputs(waves, trace, verilog.files if verilog else ())
    if trace and missing_probe:
        raise ValueError(f"there can be no trace, because {missing_probe}, as in a flat netlist")
    rerun = partial(simulator.record_writes, program)
    failed = FailedRun(program, config, garbage, rerun, missing_probe, check)

    def message(diagnosis: Diagnosis) -> str:
        options = run_options(
            backend, config, memory, verilog.paths if verilog else (), check=check
        )
        return f"{diagnosis}\n{replay_hint(diagnosis, kernel, options, waves, window)}"

    def keep(timeline: Timeline) -> None:
        if trace:
            write_trace(Profile(timeline, program), trace, f"veclane ({describe(config)})")

    try:
        samples = TRACE_SAMPLES if trace else FEW_SAMPLES
        outcome = simulator.run(program, waves=waves, window=window, samples=samples, observe=keep)
    except SimulationError as error:
        # An assertion has its own line and cycle, so there is no cause to search for.
        searched = replace(failed, rerun=None) if isinstance(error, AssertionFailure) else failed
        if diagnosis := diagnose_error(searched, str(error)):
            raise type(error)(message(diagnosis)) from None
        raise
    profile = outcome.timeline and Profile(outcome.timeline, program)
    completed = program.commands[: outcome.fault and outcome.fault.command]
    dram = memory.device and usage(memory.device, config, outcome.observed, completed)
    result = Result(kernel, outcome, profile, dram)

    if check and (difference := predict(program, config, garbage).difference(outcome)):
        found = diagnose_mismatch(failed, difference.message, outcome.fault)
        raise Mismatch(message(found), result, found.command, found.cycle, difference.details)
    if outcome.fault:
        found = diagnose_fault(failed, outcome)
        raise LaneFault.of(outcome.fault, message(found), result, found.cycle)
    return result


def require_setup(
    backend: str,
    config: Config,
    memory: Memory,
    waves: FilePath | None,
    window: tuple[int, int] | None,
    trace: FilePath | None,
    verilog: UserVerilog | None,
) -> tuple[Path | None, Path | None]:
    """Check these arguments of `run`, and return the paths of the waves and the trace."""
    if backend not in BACKENDS:
        raise ValueError(f"unknown backend {backend!r}: choose from {', '.join(BACKENDS)}")
    if isinstance(config, str) and config in PRESETS:
        raise TypeError(f"config must be a Config: pass Config.preset({config!r})")
    _require_type("config", config, Config)
    _require_type("memory", memory, Memory)
    if verilog is not None:
        _require_type("verilog", verilog, UserVerilog)
        if backend == "model":
            raise ValueError("the model back end runs no Verilog: choose icarus or verilator")
    waves, trace = _output("waves", waves, backend), _output("trace", trace, backend)
    require_window(window, waves)
    return waves, trace


def _run_on_model(kernel: Kernel, run: FailedRun) -> Result:
    outcome = Outcome(*execute(run.program, run.config))
    result = Result(kernel, outcome)
    if outcome.fault:
        raise LaneFault.of(outcome.fault, str(diagnose_fault(run, outcome)), result, None)
    return result


def _output(name: str, path: FilePath | None, backend: str) -> Path | None:
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{name} must be the path of a file to write, not {path!r}")
    if backend == "model":
        raise ValueError(f"the model back end has no {name}: choose icarus or verilator")
    return Path(path)


def _require_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
