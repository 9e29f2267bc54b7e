"""What a sweep does to its folder. No simulator runs here, but in the last test."""

import errno
import shutil
from pathlib import Path

import pytest

from veclane.sim import Memory
from veclane.sweep import report, runner
from veclane.sweep.results import Results

RELEASED = Path(__file__).with_name("release-0.1.0")
OUT = Path("out")
REPORTS = {"results.csv", "results.json", "report.html"}
SWEEP = 'base = "tiny"\nsynth = "none"\nbackend = "icarus"\nlength = 8\nworkloads = '
FIRST, SECOND = f'{SWEEP}"runs"', f'{SWEEP}"random"\nmemory.latency = [1, 2, 3]'


@pytest.fixture
def failures(batches, monkeypatch):
    """Jobs give made-up figures, but one whose latency is a key here raises its value."""
    raised = {}

    def measure(case, backend, config, memory):
        if memory.latency in raised:
            raise raised[memory.latency]
        return {"elements": 8, "limit_cycles": 8, "counters": {"cycles": 9}}

    monkeypatch.setattr(runner, "measure", measure)
    return raised


def contents():
    return {path.name: path.read_bytes() for path in OUT.glob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("name", [*sorted(REPORTS), "results.previous.json"])
@pytest.mark.parametrize("has_run", [False, True], ids=["foreign", "edited"])
def test_a_users_file_is_never_replaced(sweep, failures, batches, name, has_run):
    sweep(FIRST) if has_run else OUT.mkdir()
    (OUT / name).write_text("7\n")
    before, jobs_run = contents(), len(batches)
    assert f"out/{name}: edited" in sweep(SECOND, status=2).stderr
    Path("link.txt").symlink_to(OUT / name)
    assert f"out/{name} is an input" in sweep(f'{SWEEP}"link.txt"', status=2).stderr
    assert (contents(), len(batches)) == (before, jobs_run)


def test_a_workload_folder_may_hold_the_output_of_any_sweep(sweep, failures):
    OUT.mkdir()
    (OUT / "ids.txt").write_text("5\n6\n")
    sweep(text := f'{SWEEP}"out"')
    first = contents()
    sweep(text, "-o", "out/other")
    sweep(text)
    assert contents() == first


def test_an_interrupted_sweep_reports_its_own_rows_and_keeps_the_last_results(sweep, failures):
    sweep(FIRST)
    stored = contents()["results.json"]
    failures[2] = KeyboardInterrupt()
    for _ in range(2):
        stopped = sweep(SECOND, status=130)
        assert [row["status"] for row in stopped.rows] == ["ok", "interrupted", "interrupted"]
        assert "So far, the fastest" in stopped.stdout
        assert contents()["results.previous.json"] == stored
    assert "interrupted with 2 of 3 rows" in sweep(OUT / "results.json", status=1).stderr
    sweep(f"{FIRST}\nconfig.lanes = 3", status=1)
    assert contents()["results.previous.json"] == stored
    failures.clear()
    assert sweep(SECOND, "--json").document["jobs"] == 2
    assert set(contents()) == REPORTS


def test_a_sweep_that_cannot_run_leaves_no_report_and_loses_no_results(
    sweep, failures, monkeypatch
):
    sweep(FIRST)
    first = contents()
    failures[1] = OSError(errno.ENOSPC, "No space left on device", "/scratch")
    assert "/scratch: No space left" in sweep(SECOND, status=2).stderr
    assert contents() == {"results.previous.json": first["results.json"]}

    monkeypatch.setattr(runner, "find_toolchains", lambda *_: open("no tool"))  # noqa: SIM115
    sweep(SECOND, status=2)
    sweep(OUT / "results.previous.json")
    assert contents() == first | {"results.previous.json": first["results.json"]}


def test_a_folder_of_release_0_1_0_opens_whole_and_is_replaced_unless_edited(sweep):
    shutil.copytree(RELEASED, OUT)
    released = contents()
    results = Results.open(OUT / "results.json")
    assert results.encode() == released["results.json"]
    (OUT / "report.html").write_text(report.html(results, {}), "utf-8")

    (OUT / "results.csv").write_bytes(released["results.csv"] + b"my note")
    assert "overwrite out/results.csv: edited" in sweep(OUT / "results.json", status=2).stderr
    (OUT / "results.csv").write_bytes(released["results.csv"])
    sweep(OUT / "results.json")
    assert released.items() <= contents().items()


def test_a_sweep_of_release_0_1_0_does_the_same_work(sweep, batches):
    def work(rows):
        return [(row.design, row.case, row.status, row.elements) for row in rows]

    shutil.copytree(RELEASED, OUT)
    sweep(OUT / "sweep.toml")
    now, then = (Results.open(folder / "results.json") for folder in (OUT, RELEASED))
    assert work(now.rows) == work(then.rows)
    assert [Memory(**each) for each in now.memories] == [Memory(**each) for each in then.memories]
    for new, old in zip(now.designs, then.designs, strict=True):
        assert old.config.items() <= new.config.items()
