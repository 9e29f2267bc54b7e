"""The import linter's contracts can fail. .ci/run holds the real sources to them."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2] / "pyproject.toml"
#: Each contract, and files that break it and no other.
BREACHES = {
    "No files import each other in a circle": {
        "sim/deep/__init__.py": "from .part import thing",
        "sim/deep/part.py": "if TYPE_CHECKING:\n    from . import Thing",
    },
    "No folders import each other in a circle": {
        "tb/deep/__init__.py": "",
        "tb/deep/left/__init__.py": "from ..right import low",
        "tb/deep/left/low.py": "",
        "tb/deep/right/__init__.py": "from ..left import low",
        "tb/deep/right/low.py": "",
    },
    "Only the ops see inside veclane.kernel": {
        "kernel/inner.py": "",
        "perf/nosy.py": "import veclane.kernel.inner",
    },
}


@pytest.mark.slow  # And it needs the `lint` extra, which .ci/run installs.
def test_each_kind_of_bad_import_breaks_its_contract(tmp_path):
    packages = tomllib.loads(PROJECT.read_text())["tool"]["importlinter"]["root_packages"]
    files = {f"{name.removeprefix('veclane.')}/__init__.py": "" for name in packages}
    for breach in BREACHES.values():
        files |= breach
    for name, text in files.items():
        (path := tmp_path / "veclane" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache", "--config", PROJECT]
    settings = os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "200"}
    done = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True)
    assert set(re.findall(r"^(.*) BROKEN$", done.stdout, re.MULTILINE)) == set(BREACHES)
    assert done.returncode == 1
