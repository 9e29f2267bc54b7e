"""The shell scripts, in a copy whose .venv has a Python that only logs how it is called."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LOGGER = """#!/bin/sh
{ printf '[%s]' "$PWD" "$@"; echo; } >> "$LOG"
case "$*" in *"pip install"*) eval "${PIP-}" ;; esac
"""


class Clone:
    def __init__(self, folder):
        self.root, self.outside, self.log = folder / "my clone", folder, folder / "log"
        shutil.copytree(ROOT / "scripts", self.root / "scripts", ignore=lambda *_: ["veclane"])
        (self.root / "pyproject.toml").write_text("not a project")
        self.python = self.root / ".venv/bin/python"
        self.python.parent.mkdir(parents=True)
        self.python.write_text(LOGGER)
        self.python.chmod(0o755)

    def __call__(self, script, *arguments, **settings):
        self.log.write_text("")
        done = subprocess.run(
            [self.root / "scripts" / script, *arguments],
            cwd=self.outside,
            env=os.environ | {"LOG": str(self.log), "PYTHON": sys.executable} | settings,
            capture_output=True,
            text=True,
        )
        self.calls = self.log.read_text().splitlines()
        self.installs = [call.split("[--editable]")[1] for call in self.calls if "[pip]" in call]
        return done


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path)


def test_run_installs_once_and_keeps_the_callers_directory(clone):
    assert clone("run", "bench", "my file.npy").returncode == 0
    assert clone.installs == ["[.]"]
    clone("run", "bench", "my file.npy")
    assert clone.calls == [f"[{clone.outside}][-P][-m][veclane.cli][bench][my file.npy]"]


def test_extras_are_installed_when_first_needed(clone):
    clone("run", "synth")
    assert clone.installs == ["[.[synth]]"]
    clone("test")
    assert clone.installs == ["[.[synth,test]]"]
    clone("run", "synth")
    assert clone.installs == []
    clone("run", "regress", "--scheduler=tcp://host:8786")
    assert clone.installs == ["[.[cluster,synth,test]]"]


def test_test_runs_everything_unless_told_what_to_run(clone):
    clone("test", "-k", "select")
    assert clone.calls[-1].endswith(f"[{clone.root}/tests][-k][select]")
    clone("test", "a/test_b.py::test_c")
    assert f"[{clone.root}/tests]" not in clone.calls[-1]


def test_a_changed_project_and_a_failed_install_are_installed_again(clone):
    clone("run")
    (clone.root / "pyproject.toml").write_text("another")
    failed = clone("run", PIP="exit 1")
    assert (failed.returncode, clone.installs) == (2, ["[.]"])
    assert "pip could not install" in failed.stderr
    assert (clone("run").returncode, clone.installs) == (0, ["[.]"])


@pytest.mark.slow
def test_an_interrupted_install_starts_again_from_nothing(clone):
    assert "interrupted" in clone("run", PIP="kill -9 $$").stderr
    clone("run")
    assert (clone.root / ".venv/pyvenv.cfg").exists()
    assert clone.python.is_symlink()


def test_an_old_python_is_named(clone):
    old = clone.outside / "old"
    old.write_text('#!/bin/sh\n[ "$1" = --version ] && echo Python 3.8.10')
    old.chmod(0o755)
    done = clone("run", "demo", PYTHON=str(old))
    assert done.returncode == 2
    assert "needs Python 3.11 or later" in done.stderr and "3.8.10" in done.stderr


def test_every_dependency_has_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    extras = project["project"]["optional-dependencies"].values()
    lists = [project["build-system"]["requires"], project["project"]["dependencies"], *extras]
    unbounded = [each for some in lists for each in some if not re.search("[>=]=", each)]
    assert {each.partition("[")[0] for each in unbounded} <= {"veclane", "amaranth"}


def test_the_signoff_names_modules_and_tests_that_exist():
    script = (ROOT / "scripts/signoff").read_text()
    modules = re.findall(r"-m (veclane[\w.]+)", script)
    tests = [(ROOT / path, name) for path, name in re.findall(r"(tests/[\w/.]+):*(\w*)", script)]
    assert modules and [name for name in modules if not find_spec(name)] == []
    assert tests and [path for path, _ in tests if not path.exists()] == []
    assert [name for path, name in tests if name and f"def {name}(" not in path.read_text()] == []


def test_the_wheel_holds_every_source_file_and_nothing_else(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    sources = {
        path.relative_to(ROOT / folder).as_posix()
        for folder in ("hdl", "model", "tb", "scripts")
        for path in (ROOT / folder / "veclane").rglob("*.*")
        if path.suffix != ".pyc"
    }
    assert packed == sources
    assert {".v", ".cpp"} <= {Path(name).suffix for name in packed}
