"""``veclane run``."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .options import AsJson, ConfigFile, Latency, Preset, Seed, Settings, Stall, make_memory
from .output import print_json, print_table

if TYPE_CHECKING:
    from veclane.kernel import Kernel
    from veclane.sim import Config, Result

_MOST_TENSORS = 24
_MOST_VALUES = 8


def run(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="A saved kernel, or a Python file that defines 'kernel'."),
    ],
    backend: Annotated[
        str, Option(metavar="NAME", help="icarus, verilator for long runs, or model.")
    ] = "icarus",
    waves: Annotated[
        Path | None, Option(metavar="FILE", help="Write waves: FST, or VCD if it ends in .vcd.")
    ] = None,
    window: Annotated[
        str | None, Option(metavar="FIRST:LAST", help="Keep only these cycles in the waves.")
    ] = None,
    trace: Annotated[
        Path | None, Option(metavar="FILE", help="Write a timeline for Perfetto, in JSON.")
    ] = None,
    check: Annotated[bool, Option(help="Compare the results with the golden model.")] = True,
    verilog: Annotated[
        Path | None, Option(metavar="FILE", help="Run this Verilog, and not the generated one.")
    ] = None,
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    latency: Latency = None,
    stall: Stall = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Run a kernel, check it, and print its tensors, counters, profile and cycles."""
    from veclane.io.command_line import describe
    from veclane.io.names import choose
    from veclane.io.options import read_config
    from veclane.kernel import read_kernel
    from veclane.sim.result import profile_of
    from veclane.sim.runner import BACKENDS, run_design
    from veclane.waves.ranges import parse_range

    backend = choose("back end", backend, BACKENDS)
    config, memory = read_config(preset, config_file, settings), make_memory(latency, stall, seed)
    cycles = None if window is None else parse_range(window, what="--window")
    _require_distinct(
        outputs={"--waves": waves, "--trace": trace},
        inputs={"kernel": file, "Verilog": verilog, "configuration": config_file},
    )
    if verilog:
        verilog, config = _own_lane(verilog, config if preset or config_file or settings else None)
    kernel, variables = read_kernel(file)
    result = run_design(
        kernel,
        verilog,
        backend=backend,
        config=config,
        memory=memory,
        waves=waves,
        check=check,
        window=cycles,
        trace=trace,
    )
    checked, profile = check and result.cycles is not None, profile_of(result)

    if as_json:
        print_json(
            {"backend": backend, "config": asdict(config), "memory": asdict(memory)}
            | {"checked": checked, "cycles": result.cycles, "counters": result.counters}
            | {"profile": result.profile, "lines": profile.line_records() if profile else []}
        )
        return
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


def _own_lane(path: Path, chosen: "Config | None") -> tuple[Path, "Config"]:
    """A file that a simulator cannot take as it is, such as one in UTF-16, is copied."""
    from veclane.sim.design import given_file
    from veclane.sim.user_verilog import config_of_verilog, read_verilog

    text, stated = read_verilog(path)
    config = config_of_verilog(path, stated, chosen)
    is_plain = path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == text
    return path if is_plain else given_file(text), config


def _require_distinct(*, outputs: dict[str, Path | None], inputs: dict[str, Path | None]) -> None:
    for option, output in outputs.items():
        for name, path in inputs.items():
            if output and path and output.exists() and path.exists() and output.samefile(path):
                raise ValueError(f"{option} {output} would overwrite the {name}")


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
