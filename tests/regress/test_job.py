"""One seed on a user's Verilog, as a worker that has none of the user's files runs it."""

import pickle
import re
from dataclasses import replace

import pytest

from veclane.sim import Config
from veclane.sim.design import verilog_file
from veclane.sim.errors import WrongRelease
from veclane.sim.user_verilog import UserVerilog
from veclane.tb.regress import job
from veclane.tb.regress.steps import Seed

TINY = Config.preset("tiny")
#: One with a short kernel, which goes on the stream.
SEED = Seed(20, TINY, "icarus")

CHECKS = """
initial $display("checks are on");
always @(posedge clk) if ($test$plusargs("strict") && s_axis_cmd_tlast) $error("a command");
"""


def shipped(folder, text):
    (folder / "checks.vh").write_text(CHECKS)
    (folder / "lane.v").write_text(
        text.replace("veclane_buffer buffer ", '`include "checks.vh"\nveclane_buffer buffer ')
    )
    setup = job.Setup(UserVerilog.read([folder / "lane.v"]), coverage=False)
    for file in setup.verilog.files:
        file.unlink()
    return pickle.loads(pickle.dumps(setup))


@pytest.mark.slow
def test_a_seed_has_the_designs_output_and_fails_at_its_assertion(tmp_path):
    setup = shipped(tmp_path, verilog_file(TINY).read_text())
    verdict = job.run_step(setup, SEED).verdict
    assert (verdict.failure, verdict.output) == (None, "checks are on")

    strict = replace(setup.built(SEED), plusargs=("+strict",))
    failure = job.failure_of(SEED, strict)
    assert re.fullmatch(rf"in cycle \d+, .* at {tmp_path}/checks.vh:3: a command", failure)


def test_another_release_without_its_header_is_refused_before_any_seed(tmp_path):
    text = verilog_file(TINY).read_text().replace("// The veclane vector lane, release", "//")
    refusing = re.sub(r"(assign s_axil_rresp = )", r"\1s_axil_araddr == 12 ? 2 : ", text)
    with pytest.raises(WrongRelease, match=r"install veclane 0\.1\.0"):
        job.adapt(shipped(tmp_path, refusing), SEED)
