"""``veclane run``."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from veclane.toolchain.reporting import CHECK_FAILED, fail

from .options import (
    AsJson,
    Backend,
    Check,
    ClockMhz,
    ConfigFile,
    Dram,
    Latency,
    Preset,
    Seed,
    Settings,
    Stall,
    Trace,
    Verilog,
    Waves,
    Window,
    chosen_config,
    make_memory,
    run_outputs,
    run_setup,
)
from .output import error_record, print_json, print_profile, print_table

if TYPE_CHECKING:
    from veclane.kernel import Kernel
    from veclane.sim import Result

_MOST_TENSORS = 24
_MOST_VALUES = 8


def run(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="A saved kernel, or a Python file that defines 'kernel'."),
    ],
    backend: Backend = "icarus",
    waves: Waves = None,
    window: Window = None,
    trace: Trace = None,
    check: Check = True,
    verilog: Verilog = None,
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    latency: Latency = None,
    stall: Stall = None,
    seed: Seed = None,
    dram: Dram = None,
    clock_mhz: ClockMhz = None,
    as_json: AsJson = False,
) -> None:
    """Run a kernel, check it, and print its tensors, counters, profile and cycles.

    A file whose name ends in .py is run as code, but not as __main__. What it prints goes to
    standard error, and an error in it names its line. Any other file is opened as one that
    Kernel.save wrote, which runs no code.
    """
    from veclane.io.atomic import require_apart
    from veclane.io.command_line import describe
    from veclane.io.reads import files_read
    from veclane.kernel import read_kernel
    from veclane.sim import LaneFault, Mismatch, run
    from veclane.sim.errors import SimulationError
    from veclane.sim.result import profile_of

    chosen = chosen_config(preset, config_file, settings)
    memory = make_memory(latency, stall, seed, dram, clock_mhz)
    given = run_setup(backend, chosen, memory, waves, window, trace, verilog, [file, config_file])
    backend, config = given["backend"], given["config"]
    with files_read() as data_files:
        kernel, variables = read_kernel(file)
    require_apart(run_outputs(waves, trace), data_files)

    setup = {"backend": backend, "config": asdict(config), "memory": asdict(memory)}
    checked = check and backend != "model"
    try:
        result = run(kernel, **given, check=check)
    except (Mismatch, LaneFault, SimulationError) as error:
        if not as_json:
            raise
        figures = _figures(None if isinstance(error, SimulationError) else error.result, checked)
        print_json({"error": error_record(error), **setup, **figures})
        fail(str(error), CHECK_FAILED)
    if as_json:
        return print_json({**setup, **_figures(result, checked)})

    _print_tensors(kernel, variables, result)
    if result.cycles is None:
        print("\nRan on the golden model, which counts no cycles.")
        return
    print()
    print_table(["Counter", ""], [[n, f"{value:,}"] for n, value in result.counters.items()], "<>")
    print()
    print_profile(profile_of(result), result.cycles, result.dram)
    verdict = (
        "The results equal the golden model's." if checked else "The results were not checked."
    )
    print(f"\n{result.cycles:,} cycles on veclane ({describe(config)}), in {backend}. {verdict}")
    for written in filter(None, (waves, trace)):
        print(f"Wrote {written}")


def _figures(result: "Result | None", checked: bool) -> dict[str, object]:
    """A run that hung, or was stopped, has no result."""
    from veclane.sim.result import profile_of

    if result is None:
        figures = {"cycles": None, "counters": {}, "profile": []}
        return {"checked": False, **figures, "lines": [], "dram": {}}
    lines = profile.line_records() if (profile := profile_of(result)) else []
    figures = {"cycles": result.cycles, "counters": result.counters, "profile": result.profile}
    return {"checked": checked, **figures, "lines": lines, "dram": result.dram}


def _print_tensors(kernel: "Kernel", variables: dict[str, Any], result: "Result") -> None:
    """Each is called by its variable in the Python file, or else by its place in ``tensors``."""
    from veclane.kernel import GmTensor

    names = {id(value): name for name, value in reversed(variables.items())}
    rows = []
    for number, tensor in enumerate(kernel.tensors[:_MOST_TENSORS]):
        values = " ".join(map(str, result[tensor.reshape(-1)[:_MOST_VALUES]]))
        rows.append(
            [
                names.get(id(tensor), f"tensors[{number}]"),
                "GM" if isinstance(tensor, GmTensor) else "UB",
                f"{tensor.dtype.name}{list(tensor.shape)}",
                values + " ..." * (tensor.size > _MOST_VALUES),
            ]
        )
    if (more := len(kernel.tensors) - len(rows)) > 0:
        rows.append([f"and {more:,} more", "", "", ""])
    print_table(["Tensor", "in", "type", "final values"], rows, "<<<<")
