"""Running a user's own cocotb tests."""

import pytest

from veclane.sim.backends import icarus
from veclane.sim.errors import SimulationError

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
