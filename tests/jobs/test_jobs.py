"""The job runner: here, and on a real Dask cluster on the loopback interface."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest

from veclane.jobs import JobError, run_jobs
from veclane.sim import Config
from veclane.sim.design import verilog_file
from veclane.toolchain import process, tools

HERE = Path(__file__).parent


@pytest.fixture
def functions(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    return import_module("job_functions")


def test_each_job_ends_once_even_if_it_raises_or_kills_its_process(functions):
    results = list(run_jobs(functions.multiply, 3, [1, "raise", 2, "die", 4], processes=2))
    assert len(results) == 5
    assert dict(results) == {
        **{1: 3, 2: 6, 4: 12},
        "raise": JobError("KeyError: 'no such thing'"),
        "die": JobError("3 processes died while running this job"),
    }


def test_a_full_disk_ends_all_jobs_and_is_blamed_on_none(functions):
    with pytest.raises(OSError, match="No space left on device: '/scratch'"):
        list(run_jobs(functions.multiply, 3, ["fill", 1], processes=1))


def test_a_job_whose_process_died_is_run_again(functions, tmp_path):
    assert dict(run_jobs(functions.die_once, tmp_path, [5, 6], processes=1)) == {5: 5, 6: 6}


def test_a_worker_that_dies_leaves_no_temporary_folder(functions, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    [(_, error)] = run_jobs(functions.litter_and_die, None, [0])
    assert "died" in error.message
    assert not list(tmp_path.iterdir())


def test_no_port_is_opened_without_a_scheduler(functions):
    before = functions.sockets()
    assert dict(run_jobs(functions.sockets, None, [0]))[0] <= before
    with socket.create_server(("127.0.0.1", 0)):
        assert functions.sockets() > before


def test_stopping_early_leaves_no_worker(functions):
    results = run_jobs(functions.linger, None, [0, 600, 600], processes=1)
    _, worker = next(results)
    results.close()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and two workers, each with a folder and a cache of its own."""

    def dask(name, *arguments):
        (folder := tmp_path / name).mkdir()
        settings = {"PYTHONPATH": str(HERE), "TMPDIR": str(folder)}
        settings |= {"VECLANE_CACHE": str(folder / "cache"), "PATH": path}
        command = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0", f"--scheduler-file={contact}"]
        return stack.enter_context(process.spawn(command, cwd=folder, env=os.environ | settings))

    path = os.pathsep.join([os.environ["PATH"], str(tools.find("icarus").path.parent)])
    contact = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        scheduler = dask("scheduler", "scheduler", "--port=0")
        workers = [dask(f"w{n}", "worker", "--nthreads=1", "--no-nanny") for n in range(2)]
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        yield json.loads(contact.read_text())["address"], scheduler, workers


@pytest.mark.slow
def test_a_cluster_loses_no_result_when_a_worker_is_killed(functions, cluster, tmp_path):
    from distributed import Client

    address, scheduler, workers = cluster
    with Client(address) as client:
        client.wait_for_workers(2)

    jobs, pids = [0.1 + n / 1e6 for n in range(30)], {}
    for job, pid in run_jobs(functions.linger, None, jobs, scheduler=address):
        assert job not in pids
        pids[job] = pid
        if len(set(pids.values())) == 2 and workers[0].poll() is None:
            workers[0].send_signal(signal.SIGKILL)
            killed_after = len(pids)
            workers[0].wait()
    assert sorted(pids) == jobs
    assert set(pids.values()) == {worker.pid for worker in workers}
    assert killed_after < len(jobs) / 2

    # The Verilog comes through a pipe, so that no worker can have read its file.
    def regress(*arguments):
        command = [sys.executable, "-m", "veclane.cli", "regress", "--seeds=1", "--seed=3"]
        command += ["--verilog=/dev/stdin", "--no-coverage", "--json", "-o", tmp_path, *arguments]
        text = verilog_file(Config.preset("tiny")).read_bytes()
        return json.loads(subprocess.check_output(command, input=text))

    assert regress("--scheduler", address) == regress()
    assert list((tmp_path / "w1/cache/builds").glob("icarus-*"))

    results = run_jobs(functions.linger, None, [0.5] * 20, scheduler=address)
    next(results)
    scheduler.send_signal(signal.SIGKILL)
    with pytest.raises(OSError, match="lost the Dask scheduler"):
        list(results)
