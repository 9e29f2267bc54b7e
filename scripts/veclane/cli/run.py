"""``veclane run``."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .options import AsJson, ConfigFile, Latency, Preset, Seed, Settings, Stall, make_memory
from .output import print_json, print_table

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
        str, Option(metavar="NAME", help="icarus, verilator for long runs, or model.")
    ] = "icarus",
    waves: Annotated[
        Path | None, Option(metavar="FILE", help="Write waves: FST, or VCD if it ends in .vcd.")
    ] = None,
    check: Annotated[bool, Option(help="Compare the results with the golden model.")] = True,
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    latency: Latency = None,
    stall: Stall = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Run a kernel, check it, and print its tensors, cycles and counters."""
    from veclane import sim
    from veclane.inputs.config import read_config
    from veclane.inputs.kernel import read_kernel
    from veclane.inputs.names import choose
    from veclane.sim.naming import describe
    from veclane.sim.runner import BACKENDS

    backend = choose("back end", backend, BACKENDS)
    config, memory = read_config(preset, config_file, settings), make_memory(latency, stall, seed)
    if waves and waves.exists() and file.exists() and waves.samefile(file):
        raise ValueError(f"--waves {waves} would overwrite the kernel")
    kernel, variables = read_kernel(file)
    result = sim.run(
        kernel, backend=backend, config=config, memory=memory, waves=waves, check=check
    )
    checked = check and result.cycles is not None

    if as_json:
        setup = {"backend": backend, "config": asdict(config), "memory": asdict(memory)}
        print_json(
            setup | {"checked": checked, "cycles": result.cycles, "counters": result.counters}
        )
        return
    _print_tensors(kernel, variables, result)
    if result.cycles is None:
        print("\nRan on the golden model, which counts no cycles.")
        return
    print()
    print_table(["Counter", ""], [[n, f"{value:,}"] for n, value in result.counters.items()], "<>")
    verdict = (
        "The results equal the golden model's." if checked else "The results were not checked."
    )
    print(f"\n{result.cycles:,} cycles on veclane ({describe(config)}), in {backend}. {verdict}")
    if waves:
        print(f"Wrote {waves}")


def _print_tensors(kernel: "Kernel", variables: dict[str, Any], result: "Result") -> None:
    """Each is called by its variable in the Python file, or else by its place in ``tensors``."""
    from veclane.kernel.tensor import GmTensor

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
