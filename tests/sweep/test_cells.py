"""Sweeps that map to a Liberty library."""

import re
from pathlib import Path

import numpy as np
import pytest

from veclane.sweep import jobs, runner
from veclane.synth import liberty
from veclane.synth.library import FlipFlop
from veclane.synth.report import Report, Timing

from ..sim.ini_files import ini_file

SWEEP = """
liberty = "my cells.lib"
base = "tiny"
workloads = ["indices.npy"]
config.outstanding = [8, 16, 32]
memory.dram = ["none", "ddr4-3200"]
"""
#: By `outstanding`: the logic's area, the rows of a RAM of 10 bits, and MHz.
DESIGNS = {8: (1000, 32, 100.0), 16: (2000, 64, 400.0), 32: (8000, 64, 500.0)}


@pytest.fixture(autouse=True)
def inputs(records):
    Path("my cells.lib").write_text("library(mine) {}")
    np.save("indices.npy", np.arange(8))


@pytest.fixture
def clocks(batches, monkeypatch):
    """Stands in for the tools. Lists the clock of each simulation with a DRAM."""
    seen = {}

    def install_library(path, work):
        liberty.copy_library(path, work)
        return FlipFlop(5, 0.1, 0.1) if "mine" in (work / "cells.lib").read_text() else None

    def verilog_file(config):
        (path := Path("design.v")).write_text(str(config.outstanding))
        return path

    def map_to_cells(verilog, *_):
        area, rows, mhz = DESIGNS[int(verilog)]
        total = {"logic_area": area, "cells": 1, "ram_bits": 10 * rows}
        shapes = [{"rows": rows, "width": 10, "count": 1}]
        return Report(total, {"all": total}, timing=Timing(mhz, 1, 0, ()), ram_shapes=shapes)

    def measure(case, backend, config, memory):
        if memory.dram:
            seen[config.outstanding] = memory.clock_mhz
        return {"elements": 8, "limit_cycles": 1, "counters": {"cycles": 4}}

    monkeypatch.setattr(liberty, "install_library", install_library)
    monkeypatch.setattr(liberty, "map_to_cells", map_to_cells)
    monkeypatch.setattr(jobs, "verilog_file", verilog_file)
    monkeypatch.setattr(runner, "measure", measure)
    return seen


def test_designs_run_at_their_own_clocks_and_rank_by_speed_for_their_area(sweep, clocks):
    found = sweep(SWEEP, "--json")
    assert clocks == {8: 100, 16: 400, 32: 500}
    assert found.document["jobs"] == 9
    # A register file costs a flip-flop a bit, and an SRAM a tenth of one.
    assert [float(row["total_area"]) for row in found.rows[::2]] == [2600, 2320, 8320]
    for answer in found.document["answers"]:
        assert [point["config"]["outstanding"] for point in answer["pareto"]] == [16, 32]
        assert answer["best"]["elements_per_second_per_area"] == pytest.approx(2 * 400e6 / 2320)

    shown = sweep(SWEEP).stdout
    assert (
        re.search("The fastest for its area is tiny.*outstanding=16:", shown)
        and "Ran 0 jobs" in shown
    )
    assert (
        sweep(Path("out/results.json"), "--json").document["answers"] == found.document["answers"]
    )


def test_another_library_runs_again_what_depends_on_it(sweep, clocks):
    sweep(SWEEP)
    Path("my cells.lib").write_text("library(mine, faster) {}")
    assert sweep(SWEEP, "--json").document["jobs"] == 6
    Path("my cells.lib").write_text("library(untimed) {}")
    assert all("has no timing" in row["reason"] for row in sweep(SWEEP, status=1).rows)


def test_an_edited_dram_runs_again_as_it_was_at_the_sweeps_start(sweep, clocks, monkeypatch):
    text, windows = SWEEP.replace("ddr4-3200", "device.ini"), []
    measure, map_to_cells = runner.measure, liberty.map_to_cells

    def edit_meanwhile(*arguments):
        ini_file(Path(), tFAW=60)
        return map_to_cells(*arguments)

    def note_window(case, backend, config, memory):
        windows.extend([memory.device.tFAW] if memory.dram else [])
        return measure(case, backend, config, memory)

    monkeypatch.setattr(liberty, "map_to_cells", edit_meanwhile)
    monkeypatch.setattr(runner, "measure", note_window)
    ini_file(Path(), tFAW=50)
    assert [sweep(text, "--json").document["jobs"] for _ in range(3)] == [9, 3, 0]
    assert windows == [50] * 3 + [60] * 3


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (SWEEP.replace("my cells.lib", "indices.npy"), [], "indices.npy: "),
        (SWEEP.replace("my cells", "missing"), [], "missing.lib"),
        (SWEEP.replace('"my cells.lib"', "1"), [], "liberty must be a path"),
        (f'{SWEEP}synth = "route"', [], 'cannot go with synth = "route"'),
        (f"{SWEEP}memory.clock_mhz = 500", [], "leave out clock_mhz"),
        (SWEEP, ["--max-luts", "5"], "a budget is for the FPGA"),
    ],
)
def test_what_cannot_go_with_a_library_is_refused(sweep, text, options, message):
    assert message in sweep(text, *options, status=2).stderr
