"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from veclane.io.names import choose

if TYPE_CHECKING:
    from veclane.sim import Memory

Preset = Annotated[
    str | None,
    Option("--preset", metavar="NAME", help="The hardware: tiny, default or wide."),
]
ConfigFile = Annotated[
    Path | None,
    Option("--config", metavar="FILE.toml", help="Fields of Config that change the preset."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="FIELD=VALUE", help="Change a field of Config. May be repeated."),
]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]
Simulator = Annotated[
    str, Option("--backend", metavar="NAME", help="icarus, or verilator for long runs.")
]
Latency = Annotated[
    int | None, Option("--latency", metavar="CYCLES", help="Memory latency, in place of 64.")
]
Stall = Annotated[
    float | None,
    Option("--stall", metavar="CHANCE", help="Chance that a bus channel pauses in a cycle."),
]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="Seed of those pauses.")]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", metavar="J", min=1, max=1024, help="Processes, if not one a core."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run the jobs on a Dask cluster.")
]


def choose_simulator(name: str) -> str:
    from veclane.sim.runner import BACKENDS

    if (backend := choose("back end", name, BACKENDS)) == "model":
        raise ValueError("the model counts no cycles: choose icarus or verilator")
    return backend


def make_memory(latency: int | None, stall: float | None, seed: int | None) -> "Memory":
    from veclane.sim import Memory

    given: dict[str, Any] = {"latency": latency, "stall": stall, "seed": seed}
    return Memory(**{name: value for name, value in given.items() if value is not None})


def make_folder(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file, but -o takes a folder")
    output.mkdir(parents=True, exist_ok=True)
