"""``veclane triton``."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.sim.simulator import Simulator

SCRIPT = """\
import sys
import numpy as np
import triton
import triton.language as tl
from triton.language.extra.cann.extension import gather_out_to_ub
from triton.language.extra.cuda.libdevice import tanh
from triton.tools.get_ascend_devices import is_compile_on_910_95

@triton.jit
def pick(table, ids, out):
    i = tl.arange(0, 4)
    index = tl.load(ids + i)
    picked = gather_out_to_ub(table, index, 8, 0, (1,), (4,), (0,))
    tl.store(out + i, picked)

if __name__ == "__main__" and is_compile_on_910_95:
    out = np.zeros(4, np.float32)
    pick[(1,)](np.arange(8, dtype=np.float32), np.int32([5, 9, 1, 7]), out)
    assert out.tolist() == [5, 0, 1, 7]
    print(sys.argv[1:], "triton" in sys.modules)
"""


@pytest.fixture
def veclane(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, script=SCRIPT, status=0):
        Path("pick.py").write_text(script)
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return call


def test_the_profile_the_trace_and_the_waves_name_the_lines(veclane):
    options = "--preset=tiny", "--json", "--trace=t.json", "--waves=w.fst"
    result = veclane("triton", "pick.py", *options, "--", "-n", "3")
    assert "['-n', '3'] False" in result.stderr
    [launch] = json.loads(result.stdout)["launches"]
    assert (launch["kernel"], launch["commands"], launch["scalar_loads"]) == ("pick", 3, 0)
    assert launch["cycles"] > 3 * 64
    calls = [("tl.load", 12), ("gather_out_to_ub", 13), ("tl.store", 14)]
    assert [(each["op"], each["line"]) for each in launch["profile"]] == calls
    assert "tl.store(out + i, picked)" in Path("t.json").read_text()
    assert "(gather_out_to_ub at pick.py:13)" in veclane("waves", "w.fst").stdout
    commands = json.loads(veclane("waves", "w.fst", "--json").stdout)["commands"]
    assert [(each["source"]["op"], each["source"]["line"]) for each in commands] == calls

    lines = Path("w.fst.lines")
    lines.write_text(lines.read_text().replace("13", "31"))
    result = veclane("waves", "w.fst")
    assert "pick.py" not in result.stdout
    assert "there are no source lines" in result.stderr


@pytest.fixture
def storing_indices(monkeypatch):
    """The lane is sent a store of the indices, in place of the result."""
    simulate = Simulator._simulate

    def wrong(self, program, *arguments):
        load, gather, store = program.commands
        store = replace(store, head=replace(store.head, src0=load.head.dst))
        return simulate(self, replace(program, commands=(load, gather, store)), *arguments)

    monkeypatch.setattr(Simulator, "_simulate", wrong)


@pytest.mark.slow
@pytest.mark.usefixtures("storing_indices")
def test_a_mismatch_names_the_line(veclane):
    message = veclane("triton", "pick.py", "--preset=tiny", status=1).stderr
    assert "pick.py:14" in message
    assert "tl.store(out + i, picked)" in message


@pytest.mark.slow
@pytest.mark.usefixtures("storing_indices")
def test_the_arrays_receive_what_the_rtl_wrote(veclane):
    script = SCRIPT.replace(
        "out.tolist() == [5, 0, 1, 7]", "out.view('i4').tolist() == [5, 9, 1, 7]"
    )
    veclane("triton", "pick.py", "--preset=tiny", "--no-check", script=script)


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("i, picked)", "i, tanh(picked))", 2, "pick.py:14: math.tanh is not supported"),
        ("ids + i)", "ids + i + 1)", 1, "pick.py:12: tl.load is out of bounds"),
        ("[5, 0, 1, 7]", "[], 'wrong'", 1, "pick.py:19: AssertionError: wrong"),
        ("import sys", "import triton.compiler", 2, "pick.py:1: triton.compiler is not supported"),
        ("import sys", "from triton import nothing", 2, "pick.py:1: triton.nothing is not sup"),
        ("import sys", "import torch", 2, "pick.py:1: the script needs PyTorch"),
        ("import sys", "raise SystemExit(3)", 1, "pick.py failed: exit status 3"),
        ("import sys", "x = (]", 2, "pick.py:1: this is not valid Python"),
    ],
)
def test_a_failure_has_its_line_and_status(veclane, monkeypatch, old, new, status, message):
    monkeypatch.setitem(sys.modules, "torch", None)
    script = SCRIPT.replace(old, new)
    result = veclane("triton", "pick.py", "--backend=model", script=script, status=status)
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_script_that_windows_saved(veclane):
    script = "\ufeff" + SCRIPT.replace("\n", "\r\n").replace("    ", "\t")
    assert "0  pick" in veclane("triton", "pick.py", "--backend=model", script=script).stdout
