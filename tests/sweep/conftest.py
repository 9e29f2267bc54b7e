import csv
import json

import pytest
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.jobs.job import attempt
from veclane.sweep import jobs, runner
from veclane.sweep.results import Design, Results, Row


@pytest.fixture(autouse=True)
def records(tmp_path, monkeypatch):
    """Each test works in a folder of its own, with no results cached. The builds are shared."""
    (folder := tmp_path / "records").mkdir()
    monkeypatch.setattr(jobs, "_folder", lambda: folder)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def batches(monkeypatch):
    """Has jobs run in this process, which is quicker and can be patched, and lists them."""
    seen = []

    def run_jobs(function, shared, batches, **_):
        for job in batches:
            seen.append(job)
            yield job, attempt(function, shared, job)

    monkeypatch.setattr(runner, "run_jobs", run_jobs)
    return seen


@pytest.fixture
def sweep(tmp_path):
    """Runs the command on some TOML, or on a path. The result also has the CSV's ``rows``."""

    def call(source, *options, status=0):
        if isinstance(source, str):
            (tmp_path / "sweep.toml").write_text(source)
            source = "sweep.toml"
        result = CliRunner().invoke(
            app, ["sweep", str(source), "-o", "out", *options], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        if (table := tmp_path / "out/results.csv").exists():
            with table.open(newline="") as file:
                result.rows = list(csv.DictReader(file))
        if "--json" in options:
            result.document = json.loads(result.stdout)
        return result

    return call


@pytest.fixture
def invented():
    """Results with round figures. On the first memory, lanes=2 beats 4, and 8 needs RAMs."""

    def make(workloads=("a", "b"), synth="area"):
        # lanes: LUTs, RAMs, MHz, and on each memory the cycles for 100 elements of each workload.
        figures = {
            1: (1000, 1, 100.0, [(100, 100), (200, 200)]),
            2: (2000, 2, 100.0, [(25, 100), (400, 400)]),
            4: (3000, 2, 300.0, [(50, 50), (100, 100)]),
            8: (1500, 9, None, [(20, 20), (200, 200)]),
        }
        designs, rows = [], []
        for number, (lanes, (luts, rams, clock, memories)) in enumerate(figures.items()):
            blocks = {"reader": {"luts": 600, "rams": rams}, "vector": {"luts": luts - 600}}
            area = {"luts": luts, "flip_flops": 7, "rams": rams, "multipliers": 3}
            named = {"width": 8, "lanes": lanes}, f"lanes={lanes}", f"generate {lanes}"
            clock = clock if synth == "route" else None
            found = {} if synth == "none" else {"area": area, "blocks": blocks, "fmax_mhz": clock}
            designs.append(Design(*named, **found))
            for memory, each in enumerate(memories):
                for name, cycles in zip(workloads, each, strict=True):
                    counters = {"cycles": cycles, "working": 10, "stall_memory": cycles - 10}
                    rows.append(Row(number, memory, name, "", "ok", "", 100, 10, counters))
        memories = [{"latency": 20}, {"latency": 200}]
        return Results(
            title=workloads[0],
            synth=synth,
            tools={},
            notes=[f"about {workloads[0]}"],
            designs=designs,
            memories=memories,
            rows=rows,
        )

    return make
