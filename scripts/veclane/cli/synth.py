"""``veclane synth``."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from veclane.synth.report import DEVICE, LABELS, Report, Timing

from .errors import CHECK_FAILED, fail
from .options import AsJson, ConfigFile, Preset, Settings, make_folder
from .output import print_json, print_table, progress

if TYPE_CHECKING:
    from veclane.isa.config import Config
    from veclane.synth.liberty import CellReport

_STAGES = {"map": "Mapping with Yosys", "pack": "Packing", "route": "Placing and routing"}


def synth(
    route: Annotated[
        bool, Option("--route", help="Place and route too, for the frequency. This is slow.")
    ] = False,
    library: Annotated[
        Path | None,
        Option("--liberty", metavar="FILE", help="Map to these standard cells, not to the FPGA."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Keep the netlists and logs here."),
    ] = None,
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Measure area and clock frequency on an ECP5-85k FPGA, or area in standard cells."""
    from veclane.hdl.generate import verilog
    from veclane.io.command_line import describe
    from veclane.io.options import read_config
    from veclane.synth import flow, gates, liberty, outputs
    from veclane.toolchain.disk import scratch

    config = read_config(preset, config_file, settings)
    if library and route:
        raise ValueError("--route is for the FPGA, and cannot go with --liberty")
    if not library:
        flow.require_nextpnr()
    folder = outputs.claim(output, inputs=filter(None, (library, config_file))) if output else None
    if output:
        make_folder(output)
    with scratch() as work, progress() as show:

        def show_stage(stage: str, detail: str) -> None:
            show(_STAGES[stage], detail)

        if library:
            liberty.install_library(library, work)
        show("Generating Verilog", describe(config))
        text = verilog(config).text
        with outputs.kept(work, folder) if folder else nullcontext():
            if library:
                report = liberty.map_to_cells(text, work, show_stage)
            else:
                report = flow.synthesize(text, work, route=route, progress=show_stage)
            if output and not library:
                show("Writing the netlist as Verilog", "")
                (work / outputs.NETLIST).write_text(gates.simulation_netlist(work), "utf-8")

    title = f"veclane ({describe(config)})"
    if isinstance(report, Report):
        _report_fpga(report, config, title, route, as_json)
    else:
        _report_cells(report, config, title, str(library), as_json)


def _report_fpga(report: Report, config: "Config", title: str, route: bool, as_json: bool) -> None:
    if as_json:
        setup = {"config": asdict(config), "device": DEVICE, "fits": not report.excess}
        timing = asdict(report.timing) if report.timing else {"fmax_mhz": None}
        print_json({**setup, **asdict(report.total), **timing, "blocks": _plain(report.blocks)})
    else:
        print(f"{title} on an {DEVICE}\n")
        totals = {"Total": report.total, "The device has": report.capacity}
        _print_blocks(list(LABELS.values()), report.blocks, totals)
        if report.timing:
            _print_timing(report.timing)
    if report.obstacle and route:
        outcome = ", so it was not routed" if report.excess else ""
        fail(f"{report.obstacle}{outcome}. Make it smaller with --set", CHECK_FAILED)
    if report.obstacle and not as_json:
        print(f"\nNote: {report.obstacle}.")


def _report_cells(
    report: "CellReport", config: "Config", title: str, library: str, as_json: bool
) -> None:
    shapes = [{**asdict(shape), "count": count} for shape, count in report.rams.items()]
    if as_json:
        figures = {**asdict(report.total), "ram_shapes": shapes, "blocks": _plain(report.blocks)}
        print_json({"config": asdict(config), "library": library, **figures})
        return
    print(f"{title} in the cells of {library}\n")
    _print_blocks(["logic area", "cells", "RAM bits"], report.blocks, {"Total": report.total})
    print("\nThe area is in the library's unit, and leaves out the RAMs. They need these macros:\n")
    rows = [[f"{number:,}" for number in shape.values()] for shape in shapes]
    print_table(["rows", "bits a row", "bits an enable", "RAMs"], rows, ">>>>")


def _plain(blocks: Mapping[str, Any]) -> dict[str, object]:
    return {name: asdict(area) for name, area in blocks.items()}


def _print_blocks(labels: list[str], blocks: Mapping[str, Any], totals: Mapping[str, Any]) -> None:
    """An area is a dataclass, with a field for each label. The first sets the order."""

    def row(label: str, area: Any) -> list[str]:
        return [label, *(f"{amount:,.1f}".removesuffix(".0") for amount in astuple(area))]

    def largest_first(name: str) -> tuple[object, ...]:
        outer = name.partition(".")[0]
        return -astuple(blocks[outer])[0], outer, name != outer, -astuple(blocks[name])[0]

    rows = [
        row("  " * name.count(".") + name.rpartition(".")[2], blocks[name])
        for name in sorted(blocks, key=largest_first)
    ]
    rows += [row(label, area) for label, area in totals.items()]
    print_table(["Block", *labels], rows, "<" + ">" * len(labels))


def _print_timing(timing: Timing) -> None:
    print(
        f"\nRouted at {timing.fmax_mhz:.1f} MHz. The critical path has "
        f"{timing.logic_ns:.2f} ns of logic and {timing.routing_ns:.2f} ns of routing:\n"
    )
    rows = [[f"{s.arrival_ns:.2f}", str(s.cells or ""), s.signal] for s in timing.critical_path]
    print_table(["ns", "cells", "signal"], rows, ">><")
