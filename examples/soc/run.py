"""Build a LiteX system around the lane, and run its firmware under Verilator.

The firmware checks each exported kernel against a plain C loop, and prints the cycles of both.
Then the same kernels run on veclane's own model of the DRAM, for comparison.
"""

import argparse
import importlib.util
import re
import runpy
import subprocess
import sys
from pathlib import Path

from veclane.io.options import read_config
from veclane.sim import Config, run
from veclane.toolchain import process
from veclane.toolchain.reporting import reported, run_main

#: Elements a cycle, while the lane is busy with the random gather.
LEAST_GATHER_RATE = 0.3
MOST_CYCLES = 20_000_000
_PACKAGES = ("litex", "litedram", "pythondata_cpu_vexriscv", "ziglang")
_REPORT = re.compile(r"^(\w+): elements (\d+)" + 4 * r"\D+(\d+)", re.MULTILINE)


@reported()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--output", "-o", type=Path, default=Path("out/soc"), metavar="DIR", help="%(default)s")
    add("--set", action="append", default=[], metavar="FIELD=VALUE", help="change the fpga preset")
    add("--no-model", action="store_false", dest="model", help="leave out the comparison")
    options = parser.parse_args()
    if missing := [name for name in _PACKAGES if not importlib.util.find_spec(name)]:
        raise ValueError(f"{missing[0]} is not installed: run scripts/setup soc")

    from build import build
    from system import ADDRESS_BITS

    config = read_config("fpga", None, [*options.set, f"address_bits={ADDRESS_BITS}"])
    folder = options.output.resolve()
    output = simulate(build(config, folder), folder)
    if not output.endswith("PASS\n"):
        print("error: the firmware did not pass", file=sys.stderr)
        return 1

    rates = {}
    print(f"\n{'Kernel':12}{'Speed-up':>12}{'once prepared':>16}{'Elements a cycle':>20}")
    for name, *numbers in (reports := _REPORT.findall(output)):
        elements, in_c, with_lane, preparing, busy = map(int, numbers)
        first, again, rates[name] = (
            in_c / with_lane,
            in_c / (with_lane - preparing),
            elements / busy,
        )
        print(f"{name:12}{first:12.1f}{again:16.1f}{rates[name]:20.3f}")
    if options.model:
        compare({name: int(busy) for name, *_, busy in reports}, config, folder)
    if rates["gather"] < LEAST_GATHER_RATE:
        print(f"error: the gather is below {LEAST_GATHER_RATE} elements a cycle", file=sys.stderr)
        return 1
    return 0


def simulate(simulator: Path, folder: Path) -> str:
    """Show what the firmware prints, and return it."""
    command, lines = [simulator, str(MOST_CYCLES)], []
    with process.spawn(command, cwd=folder, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or ():
            print(line, end="", flush=True)
            lines.append(line)
    return "".join(lines)


def compare(measured: dict[str, int], config: Config, folder: Path) -> None:
    """The kernels' own indices are drawn as the firmware's are, but from other seeds."""
    from build import KERNELS
    from model import controller, data_sheet, memory

    print("\nThe lane's cycles, and Memory(dram=...) with the timings of")
    print(f"{'Kernel':12}{'the system':>12}{'the controller':>20}{'the data sheet':>20}")
    for path in KERNELS:
        kernel, cycles = runpy.run_path(str(path))["kernel"], measured[path.stem]
        row = f"{path.stem:12}{cycles:12,}"
        for timing in controller, data_sheet:
            result = run(kernel, backend="verilator", config=config, memory=memory(timing, folder))
            row += f"{result.cycles:,} ({result.cycles / cycles - 1:+.0%})".rjust(20)
        print(row, flush=True)


if __name__ == "__main__":
    run_main(main)
