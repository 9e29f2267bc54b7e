"""docs/debugging.md, followed as it is written."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.sim.design import verilog_file
from veclane.sim.recorder.timeline import LIMITS
from veclane.waves.dump import Dump
from veclane.waves.lane import Lane

from .bugs import TINY

PAGE = (Path(__file__).parents[2] / "docs/debugging.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def veclane(line, *more):
    return CliRunner().invoke(app, [*shlex.split(line)[1:], *more], catch_exceptions=False)


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, code in zip(("clamp.py", "lookup.py"), blocks("python"), strict=True):
        Path(name).write_text(code)


def test_the_wrong_value_is_explained_and_its_line_opens_the_waves_there(tmp_path):
    Path("out").mkdir()
    Path("out/veclane.v").write_bytes(verilog_file(TINY).read_bytes())
    subprocess.run(blocks("sh")[0].splitlines()[1], shell=True, check=True)
    failed = veclane(blocks("sh")[1])
    *message, line = failed.stderr.splitlines()
    assert (failed.exit_code, message) == (1, blocks("text")[0].splitlines()[:-1])

    viewer = tmp_path / "bin/gtkwave"
    viewer.parent.mkdir()
    viewer.write_text('#!/bin/sh\nprintf %s "$1"\n')
    viewer.chmod(0o755)
    settings = os.environ | {"PATH": f"{viewer.parent}{os.pathsep}{os.environ['PATH']}"}
    pasted = subprocess.run(line, shell=True, cwd="/", env=settings, capture_output=True, text=True)
    assert message[-4] in pasted.stderr

    [interval] = Lane(Dump(Path(pasted.stdout).with_suffix(".fst"))).reset_intervals()

    def value(signal, cycle):
        return interval.values(signal, [cycle - interval.first_cycle])[0]

    assert (value("vector.dst__valid", 472), value("vector.dst__payload.data", 472) & 0xFF) == (
        1,
        0xD0,
    )
    assert value("vector.compare.taken_src0", 466) >> 32 == 0x80000000
    assert value("vector.compare.decided_holds", 468) >> 7 == 0
    assert value("vector.compare.comparator.zeros", 467) >> 3 == 1
    saved = Path(pasted.stdout).read_text()
    assert saved.index("-Overview") < saved.index("-Vector") < saved.index("-Decoder")
    cursor = re.search(r"^\*\S+ (\d+)", saved, re.MULTILINE)[1]
    assert int(cursor) + 1 == interval.times[472 - interval.first_cycle]


@pytest.mark.parametrize(("tile", "block"), [(16, 1), (256, 2)])
def test_the_slow_kernel_has_the_profile_shown(tile, block):
    Path("lookup.py").write_text(blocks("python")[1].replace("TILE = 16", f"TILE = {tile}"))
    printed = veclane(blocks("sh")[2], "--backend=verilator").stdout
    assert blocks("text")[block] in printed.replace("verilator", "icarus")


def test_every_limit_is_described():
    assert all(f"| `{name}` | {text.capitalize()}. |" in PAGE for name, text in LIMITS.items())
