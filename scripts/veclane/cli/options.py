"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from veclane.io.names import choose
from veclane.waves.ranges import parse_range

if TYPE_CHECKING:
    from veclane.sim import Config, Memory

Preset = Annotated[
    str | None,
    Option("--preset", metavar="NAME", help="Start from tiny, default, wide or fpga."),
]
ConfigFile = Annotated[
    Path | None,
    Option("--config", metavar="FILE.toml", help="Read fields of Config."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="FIELD=VALUE", help="Set a field. May be repeated."),
]
Verilog = Annotated[
    list[Path] | None,
    Option("--verilog", metavar="FILE", help="Simulate your own Verilog. May be repeated."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Simulator = Annotated[
    str, Option("--backend", metavar="NAME", help="icarus (default), or verilator for long runs.")
]
Backend = Annotated[
    str, Option("--backend", metavar="NAME", help="icarus (default), verilator or model.")
]
Waves = Annotated[
    Path | None, Option("--waves", metavar="FILE", help="Write FST, or VCD if named .vcd.")
]
Window = Annotated[
    str | None,
    Option("--window", metavar="FIRST:LAST", help="Keep only these cycles in the waves."),
]
Trace = Annotated[
    Path | None, Option("--trace", metavar="FILE", help="Write a timeline for Perfetto.")
]
Check = Annotated[bool, Option(help="Compare with the golden model (default).")]
Latency = Annotated[int | None, Option("--latency", metavar="CYCLES", help="Memory latency (64).")]
Stall = Annotated[
    float | None,
    Option("--stall", metavar="CHANCE", help="Chance that a bus channel pauses in a cycle (0)."),
]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="Seed of those pauses (0).")]
Dram = Annotated[
    str | None,
    Option(
        "--dram",
        metavar="NAME_OR_FILE",
        help="Model a DRAM: ddr3-1600, ddr4-3200, hbm2 or a DRAMsim3 .ini file. "
        "--latency is then added to its own.",
    ),
]
ClockMhz = Annotated[
    float | None, Option("--clock-mhz", metavar="N", help="The lane's clock, beside a DRAM (800).")
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", metavar="J", min=1, max=1024, help="Processes (one per core)."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
]


def choose_simulator(name: str) -> str:
    from veclane.sim.runner import BACKENDS

    if (backend := choose("back end", name, BACKENDS)) == "model":
        raise ValueError("the model counts no cycles: choose icarus or verilator")
    return backend


def chosen_config(
    preset: str | None, file: Path | None, settings: list[str] | None
) -> "Config | None":
    """None if no option chooses the hardware."""
    from veclane.io.options import read_config

    return read_config(preset, file, settings) if preset is not None or file or settings else None


def make_memory(
    latency: int | None,
    stall: float | None,
    seed: int | None,
    dram: str | None,
    clock_mhz: float | None,
) -> "Memory":
    from veclane.sim import Memory

    given: dict[str, Any] = {"latency": latency, "stall": stall, "seed": seed}
    given |= {"dram": dram, "clock_mhz": clock_mhz}
    return Memory(**{name: value for name, value in given.items() if value is not None})


def run_setup(
    backend: str,
    chosen: "Config | None",
    memory: "Memory",
    waves: Path | None,
    window: str | None,
    trace: Path | None,
    verilog: list[Path] | None,
    inputs: list[Path | None],
) -> dict[str, Any]:
    """The arguments of `run` for these options. No output may be one of the ``inputs``."""
    from veclane.io.atomic import require_apart
    from veclane.sim import Config
    from veclane.sim.runner import BACKENDS
    from veclane.sim.user_verilog import UserVerilog

    backend = choose("back end", backend, BACKENDS)
    cycles = None if window is None else parse_range(window, what="--window")
    own = UserVerilog.read(verilog) if verilog else None
    config = own.config(chosen) if own else chosen or Config()
    inputs = [*inputs, memory.file]
    require_apart(run_outputs(waves, trace), [*filter(None, inputs), *(own.files if own else ())])
    setup = {"backend": backend, "config": config, "memory": memory, "verilog": own}
    return setup | {"waves": waves, "window": cycles, "trace": trace}


def run_outputs(waves: Path | None, trace: Path | None) -> list[Path]:
    from veclane.waves.views import view_files

    return [*filter(None, (waves, trace)), *(view_files(waves) if waves and waves.name else ())]


def make_folder(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file, but -o takes a folder")
    output.mkdir(parents=True, exist_ok=True)
