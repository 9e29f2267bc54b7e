"""Sweeps on the RTL: their rows, the cache, failures, a hang-up, and a cluster."""

import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster

from veclane.kernel import Kernel
from veclane.perf.streams import stream_trial
from veclane.sim import Config, Memory, run, runner
from veclane.sweep import jobs, work
from veclane.sweep.results import Results
from veclane.sweep.runner import Sweep
from veclane.sweep.study import read_study
from veclane.synth import flow
from veclane.synth.report import Report, Timing
from veclane.toolchain import cache, process, tools
from veclane.workloads.method import Method

ROOT = Path(__file__).parents[2]
TINY = Config.preset("tiny")
INDICES = np.random.default_rng(0).integers(500, size=100)
ONE = 'base = "tiny"\nsynth = "none"\nworkloads = "indices.npy"\n'


@pytest.fixture(autouse=True)
def indices(records):
    np.save("indices.npy", INDICES)


def save_gather(path, index, boundary, padding=0):
    k = Kernel()
    k.ub(np.zeros(padding + 1, np.uint8))
    k.gather_out_to_ub(k.gm(np.float32([1, 2])), k.load(k.gm(np.int32(index))), boundary, 0)
    k.save(path)
    return k


def test_each_row_has_the_hardwares_own_figures_or_else_the_reason(sweep):
    kernel = save_gather("large.vlk", [1, 0, 1], 2, padding=20_000)
    save_gather("faults.vlk", [7], 8)
    text = """
        workloads = ["indices.npy", "large.vlk", "faults.vlk"]
        synth = "none"
        config = [{ preset = ["tiny", "default"] }, { lanes = 3 }]
        memory.latency = [5, 90]
    """
    first = sweep(text, "--jobs=2", status=1)
    rows = {(row["lanes"], row["latency"], row["workload"]): row for row in first.rows}
    assert len(rows) == len(first.rows) == 18

    for key, k, config, elements in [
        (("1", "5", "indices.npy"), stream_trial("gather", INDICES, TINY).kernel, TINY, 100),
        (("8", "90", "large.vlk"), kernel, Config(), 3),
    ]:
        alone = run(k, backend="verilator", config=config, memory=Memory(latency=int(key[1])))
        assert {name: int(rows[key][name]) for name in alone.counters} == alone.counters
        assert (rows[key]["status"], rows[key]["elements"]) == ("ok", str(elements))
        assert float(rows[key]["elements_per_cycle"]) < float(rows[key]["limit"])
    for key, status, reason in [
        (("3", "5", "indices.npy"), "refused", "lanes must be a power of two"),
        (("1", "5", "large.vlk"), "refused", "bytes of UB"),
        (("8", "5", "faults.vlk"), "failed", "LaneFault"),
    ]:
        assert rows[key]["status"] == status and reason in rows[key]["reason"]
        assert rows[key]["cycles"] == rows[key]["elements"] == rows[key]["luts"] == ""
    assert "4 of 18 rows failed" in first.stderr and "12 of 12 jobs" in first.stderr
    assert "faults.vlk ran on no design" in first.stdout
    assert "The fastest is default:\n  veclane generate -o out --preset=default" in first.stdout

    again = sweep(text, "--json", status=1)
    assert (again.document["jobs"], again.document["cached"], again.rows) == (0, 12, first.rows)


def test_a_stream_that_the_buffer_cannot_hold_runs_whole(sweep, batches):
    [row] = sweep('base = "tiny"\nsynth = "none"\nworkloads = "runs"\nlength = 2100').rows
    assert (row["elements"], row["commands"], row["read_beats"]) == ("2100", "2", "2100")


def test_a_sampled_file_stands_for_all_of_its_indices(sweep, batches):
    method = Method(dtype="uint16", row=30)
    np.save("indices.npy", np.tile(np.arange(method.window), 20))
    text = f'{ONE}dtype = "uint16"\nrow = 30\n'.replace("tiny", "default")
    [whole], [first] = sweep(text).rows, sweep(f"{text}length = {method.window}").rows
    assert int(whole["elements"]) == 20 * int(first["elements"]) == 20 * 30 * method.window
    assert int(whole["cycles"]) == 20 * int(first["cycles"])


def test_the_cache_goes_by_content(sweep, batches, records, monkeypatch):
    def jobs_run(text=ONE):
        return sweep(text, "--json").document["jobs"]

    assert jobs_run() == 1
    Path("copy.txt").write_text("\n".join(map(str, INDICES)))
    assert jobs_run(ONE.replace("indices.npy", "copy.txt")) == 0
    [record] = records.iterdir()
    record.write_text(record.read_text().replace('"elements": 100', '"elements": 900'))
    assert jobs_run() == 1
    np.save("indices.npy", INDICES[::-1])
    assert jobs_run() == 1
    assert len(batches) == 3

    def jobs_due():
        return sweep(ONE, "--dry-run", "--json").document["jobs"]

    assert jobs_due() == 0
    with monkeypatch.context() as patch:
        newer = replace(tools.find("verilator"), version="9.0")
        patch.setattr(tools, "find", lambda _: newer)
        assert jobs_due() == 1
    read = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda p: read(p) + b"#" * (p.name == "veclane_ram.v"))
    assert jobs_due() == 1


def test_a_result_that_differs_from_the_model_has_no_figures(sweep, batches, monkeypatch):
    def predict(program, config, garbage):
        return true_predict(program, config, garbage[:-1] + bytes([garbage[-1] ^ 1]))

    true_predict = runner.predict
    monkeypatch.setattr(runner, "predict", predict)
    save_gather("k.vlk", [1], 2)
    for row in sweep(ONE.replace('"indices.npy"', '["indices.npy", "k.vlk"]'), status=1).rows:
        assert (row["status"], row["cycles"]) == ("failed", "") and "Mismatch" in row["reason"]


@pytest.mark.parametrize("error", [OSError("no space left"), ValueError("a file is cut short")])
def test_a_failure_of_the_machine_is_tried_again_next_time(sweep, batches, monkeypatch, error):
    def fail(*_, **__):
        raise error

    save_gather("k.vlk", [1], 2)
    text = ONE.replace('"indices.npy"', '["indices.npy", "k.vlk"]')
    monkeypatch.setattr(work, "run_trial", fail)
    for _ in range(2):
        for row in sweep(text, status=1).rows:
            assert row["status"] == "failed" and str(error) in row["reason"]
    assert len(batches) == 4


@pytest.mark.parametrize(("start", "tool"), [("work.py", "icarus"), ("jobs.py", "yosys")])
def test_all_the_code_that_a_job_imports_is_in_its_key(monkeypatch, start, tool):
    keyed = []
    monkeypatch.setattr(jobs, "source_digest", lambda *names: keyed.extend(names))
    jobs.find_toolchain(tool)
    assert f"sweep/{start}" in keyed
    packages = [name for name in keyed if "/" not in name]
    sources = [path for name in packages for path in ROOT.glob(f"*/veclane/{name}/**/*.py")]
    sources += [Path(work.__file__)] * (tool == "icarus")
    text = "".join(path.read_text("utf-8") for path in sources)
    assert set(re.findall(r"^ *(?:from|import) veclane\.(\w+)", text, re.MULTILINE)) <= set(keyed)


def test_the_terminal_says_how_to_open_a_failure_and_no_row_names_the_machine(sweep, batches):
    save_gather("k.vlk", [7], 8)
    result = sweep(ONE.replace("indices.npy", "k.vlk") + 'backend = "icarus"', status=1)
    assert "LaneFault" in result.rows[0]["reason"] and str(cache.root()) in result.stderr
    assert not any(str(cache.root()) in path.read_text("utf-8") for path in Path("out").iterdir())


def test_a_comment_reruns_only_the_kernel_whose_reason_quotes_its_source(sweep, batches):
    def jobs_and_reason(above, beside):
        for name, index in (("good.py", 1), ("bad.py", 7)):
            Path(name).write_text(
                f"{above}import numpy as np\nfrom veclane.kernel import Kernel\n"
                "k = kernel = Kernel()\n"
                f"k.gather_out_to_ub(k.gm(np.float32([1, 2])), k.ub([{index}]), 8, 0){beside}\n"
            )
        result = sweep(ONE.replace('"indices.npy"', '["good.py", "bad.py"]'), "--json", status=1)
        return result.document["jobs"], result.rows[1]["reason"]

    count, reason = jobs_and_reason("", "")
    assert count == 2 and "bad.py:4" in reason
    assert jobs_and_reason("", "") == (0, reason)
    count, reason = jobs_and_reason("# above\n", "")
    assert count == 1 and "bad.py:5" in reason
    count, reason = jobs_and_reason("# above\n", "  # beside")
    assert count == 1 and "# beside" in reason


def test_a_worker_with_other_tools_gives_no_result(batches, records, monkeypatch):
    Path("sweep.toml").write_text(ONE)
    plan = Sweep(read_study(Path("sweep.toml")))
    monkeypatch.setattr(jobs, "version", lambda _: "0.1")
    [(_, failure)] = plan.run()
    assert "ran with other amaranth" in failure and not list(records.iterdir())


def test_a_closed_terminal_reports_what_finished_and_the_sweep_goes_on(sweep, batches, records):
    Path("sweep.toml").write_text(text := f"{ONE}memory.latency = {[*range(20, 28)]}")
    (scratch := Path("scratch").absolute()).mkdir()
    start = (
        "import pathlib; from veclane.sweep import jobs; from veclane.cli.app import main; "
        "jobs._folder = lambda: pathlib.Path('records'); main()"
    )
    command = [sys.executable, "-c", start, "sweep", "sweep.toml", "-o", "out", "--jobs=1"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with process.spawn(command, env=os.environ | {"TMPDIR": str(scratch)}, **quiet) as first:
        while len(list(records.glob("*.json"))) < 2:
            assert first.poll() is None
            time.sleep(0.01)
        os.kill(first.pid, signal.SIGHUP)
        assert first.wait() == 128 + signal.SIGHUP
    statuses = Counter(row.status for row in Results.open(Path("out/results.json")).rows)
    assert set(statuses) == {"ok", "interrupted"} and not list(scratch.iterdir())

    second = sweep(text)
    assert 0 < len(batches) <= statuses["interrupted"]
    assert np.diff([int(row["cycles"]) for row in second.rows]).tolist() == [1] * 7


def test_a_cluster_gives_the_same_rows_and_reads_no_file(records):
    save_gather("k.vlk", [1, 0], 2)
    text = ONE.replace('"indices.npy"', '["indices.npy", "k.vlk", "load"]')
    Path("sweep.toml").write_text(f"{text}length = 64\nmemory.stall = [0, 0.3]")
    study = read_study(Path("sweep.toml"))
    for name in ("indices.npy", "k.vlk"):
        Path(name).unlink()

    def results(scheduler):
        plan = Sweep(study, scheduler)
        assert len(list(plan.run(1))) == 6
        for record in records.iterdir():
            record.unlink()
        return plan.results()

    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **loopback) as cluster:
        there = results(cluster.scheduler_address)
    assert there == results(None)
    assert {row.status for row in there.rows} == {"ok"}


@pytest.fixture
def small_design(tmp_path, monkeypatch):
    """Synthesis gets a counter in place of the lane, which would take minutes."""
    text = (
        "module veclane(input clk, output reg [9:0] n); always @(posedge clk) n <= n + 1; endmodule"
    )
    (path := tmp_path / "small.v").write_text(text)
    monkeypatch.setattr(jobs, "verilog_file", lambda _: path)


@pytest.mark.slow
def test_a_design_is_synthesized_once_for_all_of_its_rows(sweep, batches, small_design):
    text = ONE.replace("none", "area") + "memory.latency = [1, 2]"
    for row in sweep(text).rows:
        assert (row["flip_flops"], row["rams"], row["fmax_mhz"]) == ("10", "0", "")
        assert int(row["luts"]) >= 10
    sweep(text.replace("[1, 2]", "3"))
    assert sum(job.label == "synthesis" for batch in batches for job in batch) == 1


@pytest.mark.parametrize(
    ("outcome", "status", "reason"),
    [
        ({"timing": Timing(80.5, 1, 1, ())}, "ok", ""),
        ({"obstacle": "too congested"}, "unrouted", "too congested"),
        (None, "failed", "ran out of memory"),
    ],
)
def test_a_route_that_fails_is_a_row_with_the_reason(
    sweep, batches, small_design, monkeypatch, outcome, status, reason
):
    def synthesize(verilog, work, *, route):
        assert route
        if outcome is None:
            raise flow.SynthesisError("Yosys ran out of memory")
        return replace(
            Report({"luts": 6, "flip_flops": 0, "rams": 0, "multipliers": 0}, {}), **outcome
        )

    monkeypatch.setattr(flow, "synthesize", synthesize)
    [row] = sweep(ONE.replace("none", "route"), status=int(status != "ok")).rows
    assert row["status"] == status and reason in row["reason"]
    assert row["fmax_mhz"] == ("80.5" if status == "ok" else "")
    assert bool(row["cycles"]) == bool(row["luts"]) == (status != "failed")


def test_a_sweep_stopped_in_synthesis_has_cycles_but_names_no_design(
    sweep, batches, small_design, monkeypatch
):
    def synthesize(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(flow, "synthesize", synthesize)
    result = sweep(ONE.replace("none", "area"), "--max-luts=9", "--json", status=130)
    [row], [answer] = result.rows, result.document["answers"]
    assert (row["status"], row["elements"], row["luts"]) == ("interrupted", "100", "")
    assert (answer["pareto"], answer["best"]) == ([], None)
