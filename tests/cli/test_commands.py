import json
import re
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.kernel import Kernel
from veclane.sim import Config, Memory, run, runner
from veclane.sim.check import predict
from veclane.sim.errors import SimulationError
from veclane.sim.simulator import Simulator

TINY = ("--preset", "tiny")
KERNEL = """\
import numpy as np
from veclane.kernel import Kernel
kernel = Kernel()
table = kernel.gm(np.arange(10, 14, dtype=np.float32))
print("built")
picked = kernel.gather_out_to_ub(table, kernel.ub(np.array([3, 9])), {boundary}, 0, {stride})
"""


@pytest.fixture
def veclane(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.py").write_text(KERNEL.format(boundary=4, stride=None))
    (tmp_path / "wrong.py").write_text(KERNEL.format(boundary=4, stride=(1, 2)))
    (tmp_path / "faults.py").write_text(KERNEL.format(boundary=10, stride=None))
    take = "from veclane import ops\nops.take(kernel, table, kernel.gm(np.array([4])))\n"
    (tmp_path / "take.py").write_text(KERNEL.partition("print")[0] + take)
    (tmp_path / "broken.py").write_text("x = 1\ny = (\n")
    (tmp_path / "exits.py").write_text("raise SystemExit(0)\n")
    (tmp_path / "unnamed.py").write_text("from veclane.kernel import Kernel\nk = Kernel()\n")
    (tmp_path / "list.txt").write_text("1\n2\nx\n")

    def call(*arguments, status=0):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return call


def test_version_and_help_import_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "veclane.cli"]
    for flag, expected in (("--version", f"veclane {version('veclane')}\n"), ("--help", "bench")):
        done = subprocess.run([*command, flag], capture_output=True, text=True, check=True)
        assert expected in done.stdout
        assert "numpy" not in done.stderr and "amaranth" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("demo --preset tinny", "did you mean 'tiny'"),
        ("demo --set lane=2", "did you mean 'lanes'"),
        ("demo --set lanes", "FIELD=VALUE"),
        ("demo --set lanes=3", "lanes must be a power of two"),
        ("demo --config none.toml", "none.toml: No such file"),
        ("demo --backend model", "counts no cycles"),
        ("run good.py --backend verilater", "did you mean 'verilator'"),
        ("run good.py --stall 1", "stall is a chance"),
        ("run good.py --waves good.py", "good.py is an input"),
        ("run none.py", "none.py: No such file"),
        ("run list.txt", "list.txt"),
        ("run wrong.py", "wrong.py:6: ValueError: .*src_stride"),
        ("run broken.py", "broken.py:2: SyntaxError"),
        ("run exits.py", "exits.py:1: SystemExit"),
        ("run unnamed.py", "add the line 'kernel = k'"),
        ("generate -o good.py", "good.py is a file"),
        ("bench none.npy", "none.npy: No such file"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(veclane, arguments, message):
    result = veclane(*arguments.split(), status=2)
    assert re.search(f"^error: .*{message}", result.stderr, re.MULTILINE)
    assert result.stdout == ""


def test_run_shows_a_python_files_tensors_by_name(veclane):
    printed = veclane("run", "good.py", "--backend", "model").stdout
    assert re.search(r"^picked +UB +float32\[2\] +13\.0 0\.0$", printed, re.MULTILINE)
    assert "built" not in printed


def test_run_reads_only_the_start_of_a_huge_table(veclane):
    k = Kernel()
    table = k.gm(np.broadcast_to(np.float32(0), (1 << 27, 1 << 10)))
    k.store(table[0, :2], k.ub(np.float32([1, 2])))
    k.save("huge")
    assert " 1.0 2.0 0.0 " in veclane("run", "huge", "--backend", "model").stdout


def test_a_python_file_cannot_move_the_commands_paths(veclane, tmp_path):
    with (tmp_path / "good.py").open("a") as file:
        file.write("import os\nos.chdir('..')\n")
    veclane("run", "good.py", "--backend", "model")
    assert Path.cwd() == tmp_path


def test_run_gives_a_saved_kernels_cycles_and_waves(veclane, tmp_path):
    k = Kernel()
    k.load(k.gm(np.arange(8)))
    k.save("saved")
    printed = veclane("run", "saved", *TINY, "--latency", "9", "--waves", "w.vcd", "--json").stdout
    expected = run(k, config=Config.preset("tiny"), memory=Memory(latency=9))
    assert json.loads(printed)["counters"] == expected.counters
    assert json.loads(printed)["cycles"] == expected.cycles
    waves = (tmp_path / "w.vcd").read_text()
    assert "m_axi_araddr" in waves and ".axes.0.stride" in waves


@pytest.mark.parametrize(
    ("arguments", "victim"),
    [
        ("reads.py --trace ids.json", "ids.json"),
        ("reads.py --waves ids.json", "ids.json"),
        ("reads.py --trace link", "link"),
        ("reads.py --waves rows.fst", "rows.gtkw"),
        ("reads.py --trace reads.py", "reads.py"),
        ("good.py --config lane.sucl --waves lane.vcd", "lane.sucl"),
        ("good.py --verilog top.v --verilog part.v --preset tiny --trace part.v", "part.v"),
        ("good.py --verilog top.v --preset tiny --waves defs.vh", "defs.vh"),
    ],
)
def test_run_refuses_an_output_that_is_an_input(veclane, tmp_path, arguments, victim):
    reads = "import os\nopen('ids.json').close()\nnp.loadtxt('rows.gtkw')\nos.chdir('/')\n"
    files = {"reads.py": Path("good.py").read_text() + reads, "ids.json": "[1]", "rows.gtkw": "1"}
    files |= {"top.v": '`include "defs.vh"\nmodule veclane; endmodule', "defs.vh": "// Macros"}
    files |= {"part.v": "module part; endmodule", "lane.sucl": "lanes = 4"}
    for name, text in files.items():
        Path(name).write_text(text)
    Path("link").symlink_to("ids.json")
    assert f"error: {victim} is an input" in veclane("run", *arguments.split(), status=2).stderr
    assert {name: Path(name).read_text() for name in files} == files


@pytest.mark.parametrize(("file", "kind"), [("faults.py", "LaneFault"), ("take.py", "IndexFault")])
def test_a_fault_names_its_line_and_gives_json_and_status_1(veclane, file, kind):
    assert f"{file}:6" in veclane("run", file, "--backend=model", status=1).stderr
    result = veclane("run", file, "--backend=model", "--json", status=1)
    error = json.loads(result.stdout)["error"]
    assert (error["type"], f"error: {error['message']}\n" in result.stderr) == (kind, True)


@pytest.mark.slow
def test_a_mismatch_gives_json_and_status_1(veclane, monkeypatch):
    def one_bit_off(program, config, garbage):
        expected = predict(program, config, garbage)
        ub = bytearray(expected.outcome.image.ub)
        ub[program.tensors[-1].address] ^= 1
        image = replace(expected.outcome.image, ub=bytes(ub))
        return replace(expected, outcome=replace(expected.outcome, image=image))

    monkeypatch.setattr(runner, "predict", one_bit_off)
    report = json.loads(veclane("run", "good.py", *TINY, "--json", status=1).stdout)
    assert report["error"]["type"] == "Mismatch"
    assert report["cycles"] == report["counters"]["cycles"] > 0


@pytest.mark.parametrize("command", ["run good.py", "demo", "bench random --length 8"])
def test_a_hang_gives_json_and_status_1(veclane, monkeypatch, command):
    def hang(*_, **__):
        raise SimulationError("the lane hung")

    monkeypatch.setattr(Simulator, "run", hang)
    error = json.loads(veclane(*command.split(), "--json", status=1).stdout)["error"]
    assert (error["type"], "the lane hung" in error["message"]) == ("SimulationError", True)


def test_doctor_installs_nothing_and_says_what_is_missing(veclane, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("VECLANE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("VECLANE_NO_INSTALL", raising=False)
    assert re.search(r"icarus +missing .*will be installed", veclane("doctor").stdout)
    monkeypatch.setenv("VECLANE_NO_INSTALL", "1")
    tools = json.loads(veclane("doctor", "--json", status=1).stdout)["tools"]
    assert {tool["name"]: tool["version"] for tool in tools}["numpy"] == np.__version__
    assert not (tmp_path / "cache/tools/icarus").exists()
