"""Plain cocotb tests of the bench, under cocotb's own runner and with no setting of veclane's."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from veclane.sim import Config
from veclane.sim.design import verilog_file
from veclane.sim.user_verilog import renamed
from veclane.toolchain import tools

ROOT = Path(__file__).parents[2]
TINY = Config.preset("tiny")

MORE_TESTS = """
import pytest
from veclane.sim import LaneFault, Memory

@cocotb.test()
async def goes_on_after_a_fault(dut):
    bench = await Bench.start(dut, seed=None)
    assert bench.lane.backdoor is None
    k = Kernel()
    k.gather_out_to_ub(k.gm(np.zeros(8, np.float32)), k.ub(np.int32([9])), 10, 0)
    with pytest.raises(LaneFault, match="GM_RANGE in gather_out_to_ub"):
        await bench.run(k, pushed=True)
    assert await bench.lane.read("STATUS") == 0
    k = Kernel()
    tile = k.load(k.gm(np.int32([3, 4])))
    assert (await bench.run(k))[tile].tolist() == [3, 4]

@cocotb.test(expect_error=ValueError)
async def has_no_timed_memory(dut):
    await Bench.start(dut, Memory())
"""


@pytest.fixture(autouse=True)
def users_shell(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{tools.find('icarus').path.parent}:{os.environ['PATH']}")
    for name in [name for name in os.environ if name.startswith(("VECLANE", "PYTEST_CURRENT"))]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


def example_on(text, name="veclane"):
    Path(f"{name}.v").write_text(renamed(text, "veclane", name))
    command = [sys.executable, ROOT / "examples/cocotb/gather_test.py", f"{name}.v"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.slow
def test_the_example_passes_on_a_lane_with_a_prefix():
    done = example_on(verilog_file(TINY).read_text(), "npu_veclane")
    assert (done.returncode, "TESTS=2 PASS=2" in done.stdout) == (0, True), done.stdout
    assert re.search(r"gathered 20 rows in \d+ cycles", done.stdout)


LOST_BIT = "(m_axi_rdata)", "(m_axi_rdata & ~64'h100)"


@pytest.mark.slow
def test_the_example_fails_on_a_lane_that_loses_a_bit():
    text = verilog_file(TINY).read_text().replace(*LOST_BIT)
    done = example_on(text)
    assert (done.returncode, "TESTS=2 PASS=0 FAIL=2" in done.stdout) == (1, True), done.stdout
    assert "differs from the model" in done.stdout


@pytest.mark.slow
def test_the_manuals_test_on_a_lane_with_a_timescale_and_no_back_door(tmp_path, monkeypatch):
    [manuals] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/cocotb.md").read_text(), re.S)
    Path("mine.py").write_text(manuals + MORE_TESTS)
    monkeypatch.syspath_prepend(tmp_path)
    config = Config(**vars(TINY) | {"ub_bytes": 1024})
    text = re.sub(r"(veclane_buffer +)buffer ", r"\1hidden ", verilog_file(config).read_text())
    Path("lane.v").write_text("`timescale 1ns/1ps\n" + text)
    runner = get_runner("icarus")
    runner.build(sources=["lane.v"], hdl_toplevel="veclane")
    assert get_results(runner.test("mine", hdl_toplevel="veclane")) == (3, 0)
