"""``veclane synth``."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from veclane.synth.report import DEVICE, LABELS, Area, Report, Timing
from veclane.toolchain.reporting import CHECK_FAILED, fail

from .options import AsJson, ConfigFile, Preset, Settings, make_folder
from .output import print_json, print_table, progress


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
    """Measure area and clock frequency on an ECP5-85k FPGA, or in standard cells."""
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
    inputs = [path for path in (library, config_file) if path]
    if output:
        make_folder(output)
    with scratch() as work, progress() as show:
        flip_flop = liberty.install_library(library, work) if library else None
        with outputs.kept(work, output, inputs) if output else nullcontext():
            show("Generating Verilog", describe(config))
            text = verilog(config).text
            if library:
                report = liberty.map_to_cells(text, flip_flop, work, show)
            else:
                report = flow.synthesize(text, work, route=route, progress=show)
            if output:
                show("Writing the netlist as Verilog", "")
                (gates.write_simulation if library else gates.write_netlist)(work)

    if as_json:
        figures = {"config": asdict(config), **report.total, "blocks": report.blocks}
        figures |= asdict(report.timing) if report.timing else {"fmax_mhz": None}
        if library:
            print_json(figures | {"library": str(library), "ram_shapes": report.ram_shapes})
        else:
            print_json(figures | {"device": DEVICE, "fits": report.fits})
    else:
        target = f"in the cells of {library}" if library else f"on an {DEVICE}"
        print(f"veclane ({describe(config)}) {target}\n")
        _print_report(report, liberty.LABELS if library else LABELS)
    if report.obstacle and route:
        fail(f"{report.obstacle}. It was not routed: make it smaller with --set", CHECK_FAILED)
    if report.obstacle and not as_json:
        print(f"\nNote: {report.obstacle}.")


def _print_report(report: Report, labels: dict[str, str]) -> None:
    blocks, first = report.blocks, next(iter(labels))

    def row(label: str, area: Area) -> list[str]:
        return [label, *(f"{area[name]:,.1f}".removesuffix(".0") for name in labels)]

    def largest_first(name: str) -> tuple[object, ...]:
        outer = name.partition(".")[0]
        return -blocks[outer][first], outer, name != outer, -blocks[name][first]

    rows = [
        row("  " * name.count(".") + name.rpartition(".")[2], blocks[name])
        for name in sorted(blocks, key=largest_first)
    ]
    rows.append(row("Total", report.total))
    if report.capacity:
        rows.append(row("The device has", report.capacity))
    print_table(["Block", *labels.values()], rows, "<" + ">" * len(labels))
    if report.ram_shapes:
        print("\nThe area is in the library's unit, and leaves out the RAMs. They need macros:\n")
        rows = [[f"{number:,}" for number in shape.values()] for shape in report.ram_shapes]
        print_table(["rows", "bits a row", "bits an enable", "RAMs"], rows, ">>>>")
    if report.timing:
        _print_timing(report.timing)


def _print_timing(timing: Timing) -> None:
    from veclane.synth.sta import REGISTER_FILE_ROWS, SRAM_ACCESS

    if timing.timer == Timing.timer:
        print(
            f"\nRouted at {timing.fmax_mhz:.1f} MHz. The critical path has "
            f"{timing.logic_ns:.2f} ns of logic and {timing.routing_ns:.2f} ns of routing:\n"
        )
    else:
        print(
            f"\n{timing.timer} times it at {timing.fmax_mhz:.1f} MHz, with an ideal clock and no "
            "wires. A RAM's pins are timed as a\nflip-flop's, but one of more than "
            f"{REGISTER_FILE_ROWS} rows takes {SRAM_ACCESS} times as long to read. "
            "The critical path:\n"
        )
    rows = [[f"{s.arrival_ns:.2f}", str(s.cells or ""), s.signal] for s in timing.critical_path]
    print_table(["ns", "cells", "signal"], rows, ">><")
