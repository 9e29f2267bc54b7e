"""``veclane synth``."""

from contextlib import nullcontext
from dataclasses import asdict, astuple
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Option

from veclane.synth.report import RESOURCES, Area, Report, Timing

from .errors import CHECK_FAILED, fail
from .options import AsJson, ConfigFile, Preset, Settings, make_folder
from .output import print_json, print_table, progress

if TYPE_CHECKING:
    from veclane.isa.config import Config

_LABELS = dict(zip(RESOURCES, ("LUTs", "flip-flops", "RAMs", "multipliers"), strict=True))
_STAGES = {"map": "Mapping with Yosys", "pack": "Packing", "route": "Placing and routing"}


def synth(
    route: Annotated[
        bool, Option("--route", help="Place and route too, for the frequency. This is slow.")
    ] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Keep the netlists and logs here."),
    ] = None,
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Measure area and clock frequency on an ECP5-85k FPGA."""
    from veclane.hdl.generate import verilog
    from veclane.inputs.config import read_config
    from veclane.isa.files import atomic_write
    from veclane.sim.naming import describe
    from veclane.synth import flow, gates

    config = read_config(preset, config_file, settings)
    flow.require_nextpnr()
    if output:
        make_folder(output)
    folder = nullcontext(output) if output else TemporaryDirectory(prefix="veclane-synth-")
    with folder as work, progress() as show:
        show("Generating Verilog", describe(config))
        report = flow.synthesize(
            verilog(config),
            Path(work),
            route=route,
            progress=lambda stage, detail: show(_STAGES[stage], detail),
        )
        if output:
            show("Writing the netlist as Verilog", "")
            with atomic_write(output / "netlist.v") as file:
                file.write(gates.simulation_netlist(output).encode())

    if as_json:
        print_json(_document(report, config, flow.DEVICE))
    else:
        print(f"veclane ({describe(config)}) on an {flow.DEVICE}\n")
        _print_area(report)
        if report.timing:
            _print_timing(report.timing)
    if report.excess:
        needs = " and ".join(
            f"{getattr(report.total, name):,} {_LABELS[name]} of {getattr(report.capacity, name):,}"
            for name in report.excess
        )
        problem = f"the design does not fit an {flow.DEVICE}: it needs {needs}"
        if route:
            fail(f"{problem}, so it was not routed. Make it smaller with --set", CHECK_FAILED)
        if not as_json:
            print(f"\nNote: {problem}.")
    if report.shared_wires:
        fail(
            f"the design is too congested to route on an {flow.DEVICE}: the router stopped gaining "
            f"with {report.shared_wires:,} wires still shared. Make it smaller with --set",
            CHECK_FAILED,
        )


def _document(report: Report, config: "Config", device: str) -> dict[str, object]:
    timing = asdict(report.timing) if report.timing else {"fmax_mhz": None}
    return {
        "config": asdict(config),
        "device": device,
        "fits": not report.excess,
        **asdict(report.total),
        **timing,
        "blocks": {name: asdict(area) for name, area in report.blocks.items()},
    }


def _print_area(report: Report) -> None:
    def row(label: str, area: Area) -> list[str]:
        return [label, *(f"{amount:,}" for amount in astuple(area))]

    def largest_first(name: str) -> tuple[object, ...]:
        outer = name.partition(".")[0]
        return -report.blocks[outer].luts, outer, name != outer, -report.blocks[name].luts

    rows = [
        row("  " * name.count(".") + name.rpartition(".")[2], report.blocks[name])
        for name in sorted(report.blocks, key=largest_first)
    ]
    rows += [row("Total", report.total), row("The device has", report.capacity)]
    print_table(["Block", *_LABELS.values()], rows, "<>>>>")


def _print_timing(timing: Timing) -> None:
    print(
        f"\nRouted at {timing.fmax_mhz:.1f} MHz. The critical path has "
        f"{timing.logic_ns:.2f} ns of logic and {timing.routing_ns:.2f} ns of routing:\n"
    )
    rows = [[f"{s.arrival_ns:.2f}", str(s.cells or ""), s.signal] for s in timing.critical_path]
    print_table(["ns", "cells", "signal"], rows, ">><")
