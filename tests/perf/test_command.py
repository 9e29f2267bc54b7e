"""``bench``, ``demo`` and the programs that go with them, on the RTL."""

import json
import re
import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.perf import plan, rates

SPMV = str(Path(__file__).parents[2] / "examples/spmv.py")
TINY = ("--preset", "tiny")


@pytest.fixture
def veclane(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return call


def test_demo(veclane, monkeypatch):
    monkeypatch.setattr(rates, "_DEMO_COUNT", 128)
    printed = veclane("demo", *TINY).stdout
    for op in ("compares", "select", "gather_out_to_ub", "index_put"):
        assert re.search(rf"^{op} .* [\d,]+ +\d+\.\d ", printed, re.MULTILINE)


def test_bench_reports_what_the_hardware_counted(veclane, tmp_path):
    np.save("mine.npy", np.arange(64) * 2)
    entries = [{"pattern": [0, 1], "delta": 2, "count": count} for count in (8, 16)]
    (tmp_path / "two.json").write_text(json.dumps(entries))
    report = json.loads(veclane("bench", "mine.npy", "two.json", *TINY, "--json").stdout)

    mine, two = report["results"]
    assert (mine["elements"], mine["counters"]["read_beats"], mine["limit"]) == (64, 64, 0.5)
    assert (two["elements"], two["limit"]) == (48, 48 / (48 + 2 * 64))
    assert two["counters"]["commands"] == 2
    for row in (mine, two):
        assert (row["simulated"], row["simulated_cycles"]) == ("all", row["counters"]["cycles"])
        assert row["elements_per_cycle"] == row["elements"] / row["cycles"] < row["limit"]
    assert mine["bus_use"] == 64 / mine["cycles"]
    mean = (mine["elements_per_cycle"] * two["elements_per_cycle"]) ** 0.5
    assert report["geometric_mean"]["gather"]["elements_per_cycle"] == pytest.approx(mean)


def test_a_fast_start_is_not_taken_for_the_whole_file(veclane):
    random = np.random.default_rng(0).integers(1 << 20, size=120_000)
    np.save("trace.npy", np.r_[:16_384, random])

    def bench(*options):
        printed = veclane("bench", "trace.npy", "--backend", "verilator", "--json", *options)
        [row] = json.loads(printed.stdout)["results"]
        return row

    estimate, start, whole = bench(), bench("--length", "16384"), bench("--length", "200000")
    assert [row["simulated"] for row in (estimate, start, whole)] == ["windows", "first", "all"]
    assert estimate["simulated_elements"] < estimate["elements"] == whole["elements"] == 136_384
    assert estimate["cycles"] == pytest.approx(whole["cycles"], rel=0.02)
    assert start["elements_per_cycle"] > 6 * whole["elements_per_cycle"]


def test_bench_prints_suites_and_rates(veclane):
    options = ("--length", "32", "--dtype", "float16", "--row", "4", "--whole")
    printed = veclane("bench", "consecutive", "load", *options, *TINY).stdout
    assert "Streams of rows of 4 float16, as whole jobs" in printed
    assert re.search(r"Gather .*\nconsecutive +128 .* all\n\nScatter .*\nconsecutive", printed)
    assert re.search(r"load +512 bytes .* 4\.00 ", printed)
    assert "1/256 of their size" in printed


def test_a_missed_target_is_a_failure(veclane, monkeypatch):
    arguments = ("bench", "load", "--backend", "verilator")
    assert "30.4 met" in veclane(*arguments).stdout
    cases = {"load": replace(rates.RATES["load"], target=32)}
    monkeypatch.setattr(plan, "rate_cases", lambda _: cases)
    result = veclane(*arguments, status=1)
    assert "32 MISSED" in result.stdout
    assert "below their targets: load" in result.stderr
    assert "MISSED" not in veclane(*arguments, "--latency", "65").stdout


@pytest.mark.parametrize(("order", "unit"), [("csr", 1), ("csc", 1j)])
def test_spmv_of_a_file(tmp_path, monkeypatch, capsys, order, unit):
    scipy.io.mmwrite(tmp_path / "m.mtx", unit * scipy.sparse.random(40, 90, 0.1, random_state=0))
    options = "--order", order, "--backend", "verilator"
    monkeypatch.setattr(sys, "argv", ["spmv.py", str(tmp_path / "m.mtx"), *options])
    runpy.run_path(SPMV, run_name="__main__")
    printed = capsys.readouterr().out
    assert "40 x 90 with 360 entries: the product matches SciPy" in printed
    assert re.search(r"\d\.\d\d elements a cycle", printed)


@pytest.mark.parametrize("size", ["2 3 9", f"2 {2**32} 2", f"2 3 {10**30}", f"{10**15} 3 2"])
def test_spmv_refuses_a_matrix_that_it_cannot_take(tmp_path, monkeypatch, size):
    text = f"%%MatrixMarket matrix coordinate real general\n{size}\n1 3 4\n2 1 5"
    (tmp_path / "m.mtx").write_text(text)
    monkeypatch.setattr(sys, "argv", ["spmv.py", str(tmp_path / "m.mtx")])
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(SPMV, run_name="__main__")
