"""Running a user's own cocotb tests, and skipping idle blocks."""

import pytest

from veclane.isa.config import PRESETS
from veclane.sim import Memory, run
from veclane.sim.backends import icarus
from veclane.sim.backends.icarus.idle import skipping_idle_blocks
from veclane.sim.design import verilog_file
from veclane.sim.errors import SimulationError
from veclane.sim.user_verilog import UserVerilog
from veclane.tb.stimulus.kernels import random_kernel

from . import mock_lane

BENCH = """
import os, cocotb

@cocotb.test()
async def check_width(dut):
    assert len(dut.m_axi_rdata) == int(os.environ["WIDTH"]), "the bus is another width"
"""


def test_a_module_passes_only_if_tests_ran_and_passed(tmp_path, monkeypatch):
    (tmp_path / "own_bench.py").write_text(BENCH)
    (tmp_path / "empty_bench.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    icarus.run_tests("own_bench", mock_lane.verilog(), settings={"WIDTH": "64"})
    with pytest.raises(SimulationError, match=r"1 failed(.|\n)*the bus is another width"):
        icarus.run_tests("own_bench", mock_lane.verilog(), settings={"WIDTH": "32"})
    with pytest.raises(SimulationError, match="empty_bench"):
        icarus.run_tests("empty_bench", mock_lane.verilog())


def test_every_clocked_block_but_the_rams_may_be_skipped():
    text = skipping_idle_blocks(verilog_file(PRESETS["tiny"]).read_bytes())
    assert text.count(b"always @(posedge") == 1


def settled_values(vcd):
    """For each time step, the signals that end it with a new value. Unknown bits count too."""
    names, changes = vcd.read_text().split("$enddefinitions $end")
    steps, values = [names[names.index("$scope") :]], {}
    for step in changes.split("\n#"):
        time, *lines = step.split("\n")
        last = {line.split()[-1] if " " in line else line[1:]: line for line in lines}
        steps.append((time, {line for code, line in last.items() if values.get(code) != line}))
        values |= last
    return steps


@pytest.mark.parametrize("preset", ["tiny", pytest.param("default", marks=pytest.mark.slow)])
def test_skipping_idle_blocks_changes_no_signal_in_any_cycle(preset, tmp_path):
    config = PRESETS[preset]
    kernel = random_kernel(0, ub_bytes=4096, arithmetic=config.arithmetic)
    untouched = UserVerilog.read([verilog_file(config)])
    for name, verilog in ("skipped.vcd", None), ("whole.vcd", untouched):
        run(kernel, config=config, memory=Memory(stall=0.2), verilog=verilog, waves=tmp_path / name)
    skipped, whole = (settled_values(tmp_path / name) for name in ("skipped.vcd", "whole.vcd"))
    assert len(whole) > 1000
    assert skipped == whole
