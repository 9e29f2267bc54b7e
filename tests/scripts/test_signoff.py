"""The script that runs the long checks, in a clone whose Python only notes its arguments."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = """#!/bin/sh
echo "$*" >>calls
case $* in *proofs*) test -e mended ;; esac
"""


@pytest.fixture
def signoff(tmp_path):
    """Returns the exit status, and the modules that were run, with their options."""
    for folder in ("hdl", "model", "tb", "scripts", "examples", "tests", ".venv/bin"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("scripts/setup", "pyproject.toml"):
        (tmp_path / name).touch()
    shutil.copy(ROOT / "scripts/signoff", tmp_path / "scripts")
    (tmp_path / ".venv/bin/python").write_text(PYTHON)
    (tmp_path / ".venv/bin/python").chmod(0o755)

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


def test_it_passes_on_a_scheduler(signoff, tmp_path):
    assert signoff("--scheduler", "tcp://localhost:1", "mutation") == (0, ["mutation"])
    assert (tmp_path / "calls").read_text().endswith("--scheduler=tcp://localhost:1\n")


def test_it_runs_nothing_if_a_stage_is_unknown(signoff):
    assert signoff("units", "proof") == (2, [])
