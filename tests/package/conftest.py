import os
import shutil
import subprocess
from dataclasses import replace
from functools import cache

import pytest

from veclane.isa.config import PRESETS
from veclane.package.files import files
from veclane.sim.design import hierarchy
from veclane.toolchain import tools

#: The second has a cache, and the least of buffer, address bits and transactions.
BUILDS = {
    "veclane": PRESETS["tiny"],
    "npu_veclane": replace(
        PRESETS["tiny"],
        bus_bytes=16,
        lanes=2,
        cache_lines=4,
        ub_bytes=1024,
        address_bits=24,
        outstanding=1,
    ),
}


@cache
def _files(name):
    return files(BUILDS[name], hierarchy(BUILDS[name]), name)


@pytest.fixture
def builds():
    return BUILDS


@pytest.fixture
def folder(tmp_path):
    """Holds the files of both builds."""
    for name in BUILDS:
        for file, text in _files(name).items():
            with (tmp_path / file).open("x") as new:
                new.write(text)
    return tmp_path


@pytest.fixture(scope="session")
def environment():
    """With both simulators and make on PATH."""
    settings = tools.find("verilator").environment()
    return settings | {"PATH": f"{tools.find('icarus').path.parent}{os.pathsep}{settings['PATH']}"}


@pytest.fixture(scope="session")
def compilers(environment):
    """For C and for C++: the system's, or else those that came with Verilator."""
    home = tools.find("verilator").path.parent
    return {name: shutil.which(name) or str(next(home.glob(f"*-{name}"))) for name in ("cc", "c++")}


@pytest.fixture
def run(folder, environment):
    """Runs a command in ``folder``, checks whether it fails, and returns all that it printed."""

    def run(*command, fails=False, **settings):
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment | settings,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert bool(done.returncode) == fails, done.stdout
        return done.stdout

    return run


@pytest.fixture
def edit(folder):
    """Changes the first place in a file that holds ``old``."""

    def edit(file, old, new):
        text = (folder / file).read_text()
        assert old in text
        (folder / file).write_text(text.replace(old, new, 1))

    return edit
