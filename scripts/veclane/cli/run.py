"""``veclane run``."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from veclane.toolchain.reporting import CHECK_FAILED, fail

from .options import (
    AsJson,
    ConfigFile,
    Latency,
    Preset,
    Seed,
    Settings,
    Stall,
    Verilog,
    chosen_config,
    make_memory,
)
from .output import error_record, print_json, print_table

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
    backend: Annotated[
        str, Option(metavar="NAME", help="icarus (default), verilator or model.")
    ] = "icarus",
    waves: Annotated[
        Path | None, Option(metavar="FILE", help="Write FST, or VCD if named .vcd.")
    ] = None,
    window: Annotated[
        str | None, Option(metavar="FIRST:LAST", help="Keep only these cycles in the waves.")
    ] = None,
    trace: Annotated[
        Path | None, Option(metavar="FILE", help="Write a timeline for Perfetto.")
    ] = None,
    check: Annotated[bool, Option(help="Compare with the golden model (default).")] = True,
    verilog: Verilog = None,
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    latency: Latency = None,
    stall: Stall = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Run a kernel, check it, and print its tensors, counters, profile and cycles.

    A file whose name ends in .py is run as code, but not as __main__. What it prints goes to
    standard error, and an error in it names its line. Any other file is opened as one that
    Kernel.save wrote, which runs no code.
    """
    from veclane.io.atomic import require_apart
    from veclane.io.command_line import describe
    from veclane.io.names import choose
    from veclane.io.reads import files_read
    from veclane.kernel import read_kernel
    from veclane.sim import Config, LaneFault, Mismatch, run
    from veclane.sim.errors import SimulationError
    from veclane.sim.runner import BACKENDS
    from veclane.sim.user_verilog import UserVerilog
    from veclane.waves.ranges import parse_range
    from veclane.waves.views import view_files

    backend = choose("back end", backend, BACKENDS)
    chosen, memory = chosen_config(preset, config_file, settings), make_memory(latency, stall, seed)
    cycles = None if window is None else parse_range(window, what="--window")
    own = UserVerilog.read(verilog) if verilog else None
    config = own.config(chosen) if own else chosen or Config()

    outputs = [*filter(None, (waves, trace)), *(view_files(waves) if waves and waves.name else ())]
    require_apart(outputs, [*filter(None, (file, config_file)), *(own.files if own else ())])
    with files_read() as data_files:
        kernel, variables = read_kernel(file)
    require_apart(outputs, data_files)

    setup = {"backend": backend, "config": asdict(config), "memory": asdict(memory)}
    checked = check and backend != "model"
    try:
        result = run(
            kernel,
            backend=backend,
            config=config,
            memory=memory,
            waves=waves,
            check=check,
            window=cycles,
            trace=trace,
            verilog=own,
        )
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
    _print_profile(result)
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
        return {"checked": False, "cycles": None, "counters": {}, "profile": [], "lines": []}
    lines = profile.line_records() if (profile := profile_of(result)) else []
    figures = {"cycles": result.cycles, "counters": result.counters, "profile": result.profile}
    return {"checked": checked, **figures, "lines": lines}


def _print_profile(result: "Result") -> None:
    from veclane.sim.profile.table import tabulate
    from veclane.sim.result import profile_of

    if not (profile := profile_of(result)):
        print("\nThere is no profile: this Verilog lacks the lane's inner signals.")
    elif (table := tabulate(profile, result.cycles or 0)).rows:
        print()
        print_table(table.header, table.rows, table.align)
        print(*(f"  {note}" for note in table.notes), sep="\n")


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
