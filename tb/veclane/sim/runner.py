"""Running a kernel, or a program of hand-made commands, on one of the back ends."""

import os
from pathlib import Path

import numpy as np

from veclane.isa.config import PRESETS, Config, command_bus_bytes, ram_bytes, ram_count
from veclane.isa.program import Image, Program
from veclane.kernel import Kernel
from veclane.kernel.lowering import lower, require_fit
from veclane.model import execute

from . import cache, design, icarus, protocol, verilator
from .check import describe_fault, find_difference, with_guards
from .errors import LaneFault, Mismatch
from .host import Host
from .memory import Memory
from .progress import progress_bar
from .result import Outcome, Result
from .waves import waves_kept

_SIMULATORS = {"icarus": icarus.launch, "verilator": verilator.launch}
BACKENDS = (*_SIMULATORS, "model")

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
    with cache.scratch() as folder, waves_kept(waves, folder) as waves_name:
        source = design.verilog_file(config) if verilog is None else Path(verilog)
        launch = _SIMULATORS[backend](source, waves_name)
        return _simulate(program, launch, folder, config, memory, label=backend)


def garbage(config: Config, memory: Memory) -> bytes:
    """What the buffer holds wherever no tensor is."""
    return np.random.default_rng(memory.seed).bytes(config.ub_bytes)


def _simulate(
    program: Program,
    launch: protocol.Launch,
    folder: Path,
    config: Config,
    memory: Memory,
    *,
    label: str,
) -> Outcome:
    commands, used = program.commands, len(program.image.ub)
    (folder / protocol.UB_FILE).write_bytes(program.image.ub + garbage(config, memory)[used:])
    protocol.write_pages(folder / protocol.GM_FILE, program.image.gm)
    packets = (command.encode() for command in commands)
    protocol.write_commands(folder / protocol.COMMANDS_FILE, packets, command_bus_bytes(config))

    with protocol.connect(launch, folder) as ask, progress_bar(label, len(commands)) as show:
        host = Host(ask, config)
        ask("start", max(memory.latency, 1), int(memory.stall * 2**32), memory.seed)
        host.require_config()
        ask("load", ram_count(config), ram_bytes(config))
        seen = host.wait(commands, launch.cycles_a_request, show)
        fault, counters = host.fault(len(commands)), host.counters()
        ask("save")

    ub = (folder / protocol.UB_FILE).read_bytes()
    observed = {
        "cycles": seen.last_transfer - seen.first_command,
        "read_beats": seen.read_beats,
        "write_beats": seen.write_beats,
    }
    image = Image(ub[:used], protocol.read_pages(folder / protocol.GM_FILE))
    return Outcome(image, fault, counters, observed, spare_ub=ub[used:])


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
