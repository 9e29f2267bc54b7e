"""docs/tutorial-debug.md and docs/debugging.md, followed as they are written."""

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

ROOT = Path(__file__).parents[2]
TUTORIAL, REFERENCE = ((ROOT / f"docs/{n}.md").read_text() for n in ("tutorial-debug", "debugging"))

#: The reference has the profile of this kernel, whose loop is on lines 12 to 14.
LOOKUP = """\
import numpy as np
from veclane.kernel import Kernel

TILE = {tile}

kernel = k = Kernel()
table = k.gm(np.arange(1000, dtype=np.float32))
ids = k.gm(np.arange(256, dtype=np.int32) * 37 % 1000)
out = k.gm(np.zeros(256, np.float32))
index = tile = None
{loop}"""


def blocks(language, page=TUTORIAL):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def without_cycles(lines):
    """Any change to a pipeline moves them, as the tutorial warns."""
    return [re.sub(r"(cycle +)\d+( to \d+)?", r"\1N", line) for line in lines]


def veclane(line, *more):
    return CliRunner().invoke(app, [*shlex.split(line)[1:], *more], catch_exceptions=False)


@pytest.mark.slow
def test_the_wrong_value_is_explained_and_its_line_opens_the_waves_there(tmp_path):
    Path("clamp.py").write_text(blocks("python")[0])
    Path("out").mkdir()
    Path("out/veclane.v").write_bytes(verilog_file(TINY).read_bytes())
    subprocess.run(blocks("sh")[0].splitlines()[1], shell=True, check=True)
    failed = veclane(blocks("sh")[1])
    *message, line = failed.stderr.splitlines()
    assert failed.exit_code == 1
    bad_write = int(re.search(r"cycle +(\d+), when", failed.stderr)[1])
    assert without_cycles(message) == without_cycles(blocks("text")[0].splitlines()[:-1])

    viewer = tmp_path / "bin/gtkwave"
    viewer.parent.mkdir()
    viewer.write_text('#!/bin/sh\nprintf %s "$1"\n')
    viewer.chmod(0o755)
    settings = os.environ | {"PATH": f"{viewer.parent}{os.pathsep}{os.environ['PATH']}"}
    pasted = subprocess.run(line, shell=True, cwd="/", env=settings, capture_output=True, text=True)
    assert message[-4] in pasted.stderr

    [interval] = Lane(Dump(Path(pasted.stdout).with_suffix(".fst"))).reset_intervals()

    def value(signal, earlier=0):
        return interval.values(signal, [bad_write - earlier - interval.first_cycle])[0]

    assert (value("vector.dst__valid"), value("vector.dst__payload.data") & 0xFF) == (1, 0xD0)
    assert value("vector.compare.taken_src0", earlier=6) >> 32 == 0x80000000
    assert value("vector.compare.decided_holds", earlier=4) >> 7 == 0
    assert value("vector.compare.comparator.zeros", earlier=5) >> 3 == 1
    saved = Path(pasted.stdout).read_text()
    assert saved.index("-Overview") < saved.index("-Vector") < saved.index("-Decoder")
    cursor = re.search(r"^\*\S+ (\d+)", saved, re.MULTILINE)[1]
    assert int(cursor) + 1 == interval.times[bad_write - interval.first_cycle]

    restore, again = blocks("sh")[2].splitlines()
    subprocess.run(restore, shell=True, check=True)
    assert veclane(again).exit_code == 0


def test_the_slow_kernel_has_the_profile_shown_and_the_cure_works():
    printed = []
    for tile in (16, 256):
        Path("lookup.py").write_text(LOOKUP.format(tile=tile, loop=blocks("python", REFERENCE)[0]))
        printed.append(veclane("veclane run lookup.py --preset=tiny --backend=verilator").stdout)
    slow, fast = (re.search(r"(\S+) cycles on veclane", text)[1] for text in printed)
    assert blocks("text", REFERENCE)[0] in printed[0]
    assert f"from {slow} cycles to {fast}." in REFERENCE


@pytest.mark.slow
def test_the_first_example_is_decoded_as_shown():
    Path("examples").symlink_to(ROOT / "examples")
    *_, listing = map(veclane, blocks("sh", REFERENCE)[0].splitlines())
    assert blocks("text", REFERENCE)[1] in listing.stdout


def test_every_limit_is_described():
    assert all(
        f"| `{name}` | {text[0].upper()}{text[1:]}. |" in REFERENCE for name, text in LIMITS.items()
    )
