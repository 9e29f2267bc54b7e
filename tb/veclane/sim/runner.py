"""Running a kernel, or a program of hand-made commands, on one of the back ends."""

import os
from pathlib import Path

from veclane.isa.config import PRESETS, Config
from veclane.isa.program import Program
from veclane.kernel import Kernel
from veclane.kernel.lowering import lower, require_fit
from veclane.model import execute

from .check import describe_fault, find_difference, with_guards
from .design import Design, verilog_file
from .errors import LaneFault, Mismatch
from .memory import Memory
from .result import Outcome, Result
from .session import SIMULATORS, garbage, simulate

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
) -> Result:
    """Run a kernel on ``"icarus"``, ``"verilator"`` or the golden ``"model"``.

    ``waves`` is the path of an FST file to write, or of a VCD file if it ends in ``.vcd``.

    Raises `LaneFault` if a command faults. With ``check``, raises `Mismatch` if GM or UB ends
    up other than in the golden model; without, the model is not run.
    """
    return run_design(
        kernel, None, backend=backend, config=config, memory=memory, waves=waves, check=check
    )


def run_design(
    kernel: Kernel,
    verilog: FilePath | None,
    *,
    backend: str,
    config: Config,
    memory: Memory,
    waves: FilePath | None = None,
    check: bool = True,
) -> Result:
    """`run`, on a given Verilog file of ``config`` instead of the generated one."""
    _require_type("kernel", kernel, Kernel)
    _require_options(backend, config, memory, waves)
    require_fit(kernel, config)
    guards = garbage(config, memory)
    program = with_guards(lower(kernel), kernel, guards)
    outcome = run_program(
        program, backend=backend, config=config, memory=memory, waves=waves, verilog=verilog
    )
    result = Result(kernel, outcome)
    if check and backend != "model":
        image, fault = execute(program, config)
        expected = Outcome(image, fault, spare_ub=guards[len(image.ub) :])
        if difference := find_difference(kernel, program, expected, outcome):
            raise Mismatch(difference, result)
    if outcome.fault:
        raise LaneFault(describe_fault(program, outcome.fault), result)
    return result


def run_program(
    program: Program,
    *,
    backend: str,
    config: Config,
    memory: Memory,
    waves: FilePath | None = None,
    verilog: FilePath | None = None,
) -> Outcome:
    """Run commands as they are. A fault is reported, not raised, and nothing is compared."""
    _require_options(backend, config, memory, waves)
    if len(program.image.ub) > config.ub_bytes:
        raise ValueError(
            f"the program needs {len(program.image.ub)} bytes of UB, but ub_bytes={config.ub_bytes}"
        )
    if backend == "model":
        return Outcome(*execute(program, config))
    design = Design(verilog_file(config) if verilog is None else Path(verilog))
    with simulate(design, backend=backend, config=config, memory=memory, waves=waves) as session:
        return session.run(program, label=backend)


def _require_options(backend: str, config: Config, memory: Memory, waves: object) -> None:
    if backend not in BACKENDS:
        raise ValueError(f"unknown backend {backend!r}: choose from {', '.join(BACKENDS)}")
    if isinstance(config, str) and config in PRESETS:
        raise TypeError(f"config must be a Config: pass Config.preset({config!r})")
    _require_type("config", config, Config)
    _require_type("memory", memory, Memory)
    if waves is not None and not isinstance(waves, str | os.PathLike):
        raise TypeError(f"waves must be the path of a file to write, not {waves!r}")
    if waves is not None and backend == "model":
        raise ValueError("the model back end has no waves: choose icarus or verilator")


def _require_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
