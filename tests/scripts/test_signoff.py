"""The script that runs the long checks, in a clone whose Python only notes its arguments."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = """#!/bin/sh
echo "$*" >>calls
case $* in *proofs*) test -e mended ;; -c*) echo 200000 ;; esac
"""
VECLANE = """#!/bin/sh
echo "$*" | grep -o 'preset [a-z]* --seed [0-9]*' >>pieces
case $* in *fpga*) test -e mended ;; esac
"""


@pytest.fixture
def signoff(tmp_path):
    """Returns the exit status, and the modules that were run, with their options."""
    for folder in ("hdl", "model", "tb", "scripts", "examples", "tests", "docs", ".venv/bin"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("scripts/setup", "pyproject.toml", "docs/tutorial-debug.md"):
        (tmp_path / name).touch()
    shutil.copy(ROOT / "scripts/signoff", tmp_path / "scripts")
    for name, text in ("python", PYTHON), ("veclane", VECLANE):
        (tmp_path / ".venv/bin" / name).write_text(text)
        (tmp_path / ".venv/bin" / name).chmod(0o755)

    def call(*arguments):
        (tmp_path / "calls").write_text("")
        status = subprocess.call([tmp_path / "scripts/signoff", *arguments])
        calls = (tmp_path / "calls").read_text().splitlines()
        return status, [line.removeprefix("-m veclane.tb.").split(" --")[0] for line in calls]

    return call


def test_it_resumes_with_what_has_not_passed_on_these_sources(signoff, tmp_path):
    assert signoff("proofs", "units") == (1, ["proofs", "units"])
    (tmp_path / "mended").touch()
    assert signoff("proofs", "units") == (0, ["proofs"])
    assert signoff("proofs", "units") == (0, [])
    (tmp_path / "hdl/new.py").touch()
    assert signoff("proofs", "units") == (0, ["proofs", "units"])


def test_the_million_resumes_at_the_piece_that_failed_and_counts_them_all(signoff, tmp_path):
    assert signoff("regression")[0] == 1
    (tmp_path / "mended").touch()
    status, calls = signoff("regression")
    pieces = (tmp_path / "pieces").read_text().splitlines()
    assert [piece.split()[1] for piece in pieces] == [
        *["tiny"] * 3,
        *["fpga"] * 3,
        "default",
        "wide",
    ]
    assert len(set(pieces)) == len(pieces) - 1
    tally, *reports = calls[-1].split()
    assert (status, tally, len(set(reports))) == (0, "regress.tally", len(set(pieces)))


def test_it_passes_on_a_scheduler(signoff, tmp_path):
    assert signoff("--scheduler", "tcp://localhost:1", "mutation") == (0, ["mutation"])
    assert (tmp_path / "calls").read_text().endswith("--scheduler=tcp://localhost:1\n")


def test_it_runs_nothing_if_a_stage_is_unknown(signoff):
    assert signoff("units", "proof") == (2, [])
