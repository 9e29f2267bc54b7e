"""Running a kernel, or a program of hand-made commands, on one of the back ends."""

import os
from pathlib import Path

from veclane.io.command_line import describe
from veclane.isa.config import PRESETS, Config
from veclane.isa.fit import require_fit
from veclane.isa.program import Program
from veclane.kernel import Kernel, lower
from veclane.model import execute
from veclane.waves.views import view_files

from .check import find_difference, with_guards
from .errors import LaneFault as LaneFault
from .errors import Mismatch as Mismatch
from .errors import SimulationError
from .explain import Inquiry
from .memory import Memory
from .profile.entries import Profile
from .profile.perfetto import TRACE_SAMPLES, write_trace
from .result import Outcome, Result
from .rig import FEW_SAMPLES, Rig
from .session import SIMULATORS, garbage
from .user_verilog import UserVerilog
from .waves import require_window, require_writable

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
) -> Result:
    """Run a kernel on ``"icarus"``, ``"verilator"`` or the golden ``"model"``.

    ``waves`` is the path of an FST file to write, or of a VCD file if it ends in ``.vcd``, and
    ``window`` is the first and the last cycle in it. ``trace`` is the path of a Perfetto trace.

    Raises `LaneFault` if a command faults. With ``check``, raises `Mismatch` if GM or UB ends
    up other than in the golden model; without, the model is not run.
    """
    return run_design(
        kernel,
        None,
        backend=backend,
        config=config,
        memory=memory,
        waves=waves,
        check=check,
        window=window,
        trace=trace,
    )


def run_design(
    kernel: Kernel,
    verilog: UserVerilog | FilePath | None,
    *,
    backend: str,
    config: Config,
    memory: Memory,
    waves: FilePath | None = None,
    check: bool = True,
    window: tuple[int, int] | None = None,
    trace: FilePath | None = None,
) -> Result:
    """`run`, on a given Verilog file of ``config`` instead of the generated one."""
    _require_type("kernel", kernel, Kernel)
    verilog = verilog.joined_file() if isinstance(verilog, UserVerilog) else verilog
    rig = _rig(backend, config, memory, verilog)
    waves, trace = _output("waves", waves, backend), _output("trace", trace, backend)
    require_window(window, waves)
    program = lower(kernel)
    require_fit(program, config)
    if trace:
        _require_traceable(rig, trace, waves)
    guards = garbage(config, memory)
    program = with_guards(program, guards)

    inquiry = Inquiry(kernel, program, rig, check, waves, window)
    try:
        outcome = _run(program, rig, waves, window, TRACE_SAMPLES if trace else FEW_SAMPLES)
    except SimulationError as error:
        raise inquiry.breakdown(error) from None
    profile = outcome.timeline and Profile(outcome.timeline, program)
    if profile and trace:
        write_trace(profile, trace, f"veclane ({describe(config)})")
    result = Result(kernel, outcome, profile)

    if check and backend != "model":
        image, fault = execute(program, config)
        expected = Outcome(image, fault, spare_ub=guards[len(image.ub) :])
        if difference := find_difference(program, expected, outcome):
            raise inquiry.mismatch(difference, outcome, result)
    if outcome.fault:
        raise inquiry.fault(outcome.fault, outcome, result)
    return result


def run_program(
    program: Program,
    *,
    backend: str,
    config: Config,
    memory: Memory,
    waves: FilePath | None = None,
    verilog: FilePath | None = None,
    window: tuple[int, int] | None = None,
) -> Outcome:
    """Run commands as they are. A fault is reported, not raised, and nothing is compared."""
    rig, waves = _rig(backend, config, memory, verilog), _output("waves", waves, backend)
    if len(program.image.ub) > config.ub_bytes:
        raise ValueError(
            f"the program needs {len(program.image.ub)} bytes of UB, but ub_bytes={config.ub_bytes}"
        )
    return _run(program, rig, waves, window, FEW_SAMPLES)


def _run(
    program: Program, rig: Rig, waves: Path | None, window: tuple[int, int] | None, samples: int
) -> Outcome:
    if rig.backend == "model":
        return Outcome(*execute(program, rig.config))
    return rig.run(program, waves=waves, window=window, samples=samples)


def _rig(backend: str, config: Config, memory: Memory, verilog: FilePath | None) -> Rig:
    if backend not in BACKENDS:
        raise ValueError(f"unknown backend {backend!r}: choose from {', '.join(BACKENDS)}")
    if isinstance(config, str) and config in PRESETS:
        raise TypeError(f"config must be a Config: pass Config.preset({config!r})")
    _require_type("config", config, Config)
    _require_type("memory", memory, Memory)
    if verilog is not None and backend == "model":
        raise ValueError("the model back end runs no Verilog: choose icarus or verilator")
    return Rig(backend, config, memory, None if verilog is None else Path(verilog))


def _output(name: str, path: FilePath | None, backend: str) -> Path | None:
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{name} must be the path of a file to write, not {path!r}")
    if backend == "model":
        raise ValueError(f"the model back end has no {name}: choose icarus or verilator")
    return Path(path)


def _require_traceable(rig: Rig, trace: Path, waves: Path | None) -> None:
    require_writable(trace)
    if waves and waves.name and trace.resolve() in map(Path.resolve, (waves, *view_files(waves))):
        raise ValueError(f"the waves and the trace cannot both be written to {trace}")
    if rig.blindness:
        raise ValueError(f"there can be no trace, because {rig.blindness}, as in a flat netlist")


def _require_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
