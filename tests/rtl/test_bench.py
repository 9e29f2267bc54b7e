"""The whole lane on cocotbext-axi's buses, under Icarus, and the bench on lanes that are broken."""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from veclane.kernel import Kernel
from veclane.sim import Config, Memory, design, run
from veclane.sim.backends import icarus
from veclane.sim.errors import BuildError, SimulationError
from veclane.tb.bench import runner
from veclane.tb.bench.__main__ import main
from veclane.tb.bench.kernels import bus_kernel
from veclane.tb.bench.runner import find_scenarios, run_scenarios
from veclane.tb.regress.random_test import RandomTest
from veclane.tb.regress.runner import run_test

TINY = Config.preset("tiny")
SCENARIOS = {each.test.name: each.module for each in find_scenarios()}
EVERY_PRESET = ["no_output_is_unknown_after_reset", "registers_describe_the_lane"]
WITH_A_CACHE_TOO = [
    "random_kernels_match_the_model",
    "commands_can_be_pushed_through_registers",
    "an_error_on_any_read_beat_is_a_fault",
    "kept_lines_last_until_a_write_a_fault_or_a_reset",
    "a_slave_has_one_transaction_in_flight",
]


def passes(config, names, **options):
    """`run_scenarios` raises unless they ran and passed."""
    run_scenarios(design.verilog_file(config), config, names, **options)


def module_case(module):
    name = module.split(".")[-1]
    marks = [] if name == "kernels" else [pytest.mark.slow]
    return pytest.param(module, id=name, marks=marks)


@pytest.mark.parametrize("module", [module_case(m) for m in sorted(set(SCENARIOS.values()))])
def test_every_scenario_on_tiny(module):
    passes(TINY, [name for name in SCENARIOS if SCENARIOS[name] == module])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "names"),
    [
        ("default", ["another_masters_write_is_seen", *EVERY_PRESET]),
        ("default", WITH_A_CACHE_TOO),
        ("wide", EVERY_PRESET),
    ],
)
def test_larger_lanes(preset, names):
    passes(Config.preset(preset), names)


def test_counts_that_take_hours_to_reach():
    modules = ["veclane.tb.bench.wraparound"]
    names = {each.test.name for each in find_scenarios((), modules)} - SCENARIOS.keys()
    assert len(names) == 2
    passes(TINY, sorted(names), modules=modules)


@pytest.mark.parametrize("memory", [Memory(latency=300_000), Memory(stall=0.99998)])
def test_stalls_of_many_thousand_cycles(memory):
    kernel = bus_kernel(TINY, ["load", "scatter_ub_to_out"])
    assert run(kernel, backend="verilator", config=TINY, memory=memory).cycles > 250_000


def test_each_slave_is_as_awkward_as_it_says(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    from slaves_bench import wires

    (tmp_path / "wires.v").write_text(wires())
    icarus.run_tests("slaves_bench", tmp_path / "wires.v")


def output_only_if(port, condition):
    return rf"(assign {port} = \w+);", rf"\1 & {condition};"


def input_as(port, value):
    return rf"\({port}\)", f"({value})"


def broken_lane(folder, *edits):
    text = design.verilog_file(TINY).read_text()
    for pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, text)
        assert count, f"the Verilog has no {pattern}"
    (folder / "broken.v").write_text(text)
    return folder / "broken.v"


BUGS = {
    "arvalid waits for arready": (
        "no_valid_waits_for_ready",
        "hung(.|\n)*m_axi_arvalid=0 m_axi_arready=0",
        [output_only_if("m_axi_arvalid", "m_axi_arready")],
    ),
    "data waits for its address to be taken": (
        "a_slave_takes_an_address_only_with_its_data",
        "'waits' is broken: m_axi_wvalid",
        [
            output_only_if("m_axi_wvalid", "!m_axi_awvalid"),
            input_as("m_axi_wready", "m_axi_wready & !m_axi_awvalid"),
        ],
    ),
    "read data waits for a write to be taken": (
        "a_slave_has_one_transaction_in_flight",
        "hung(.|\n)*m_axi_rvalid=1 m_axi_rready=0",
        [
            output_only_if("m_axi_rready", "!m_axi_awvalid"),
            input_as("m_axi_rvalid", "m_axi_rvalid & !m_axi_awvalid"),
        ],
    ),
    "no command waits for another": (
        "a_slave_reorders",
        "differs from the model",
        [(r"assign hazard = \|blocking;", "assign hazard = 0;")],
    ),
    "only a last beat's error counts": (
        "an_error_on_any_read_beat_is_a_fault",
        "position=0, response=<AxiResp.SLVERR: 2>. gave None",
        [input_as("m_axi_rresp", "m_axi_rlast ? m_axi_rresp : 2'd0")],
    ),
    "DECERR is ignored": (
        "an_error_in_any_write_response_is_a_fault",
        "DECERR: 3>. gave None",
        [input_as("m_axi_bresp", "m_axi_bresp == 3 ? 2'd0 : m_axi_bresp")],
    ),
    "the writer is reset only once": (
        "a_reset_in_mid_burst_leaves_nothing_behind",
        "bus rule 'reset'",
        [(r"(?s)(veclane_writer writer .*?\.rst)\(rst\)", r"\1(rst && $time < 100)")],
    ),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_scenario_finds_its_bug(bug, tmp_path):
    name, message, edits = BUGS[bug]
    with pytest.raises(SimulationError, match=message):
        run_scenarios(broken_lane(tmp_path, *edits), TINY, [name])


#: This lane counts no cycles, of any class, while its vector unit works.
UNCOUNTED_CYCLES = (
    r"(?s)(veclane_counters counters .*?\.busy)\((\S+?)\)",
    r"\1(\2 && !\\status.vector )",
)


def test_a_cycle_counter_that_agrees_only_with_the_other_counters_is_found(tmp_path):
    k = Kernel(strict=False)
    k.compares(k.ub(np.zeros(64, np.float32)), 0.0, "EQ")
    test = RandomTest(TINY, k, Memory())
    verdict = run_test(test, design.Design(broken_lane(tmp_path, UNCOUNTED_CYCLES)), "icarus")
    assert re.fullmatch(
        r"the counter cycles holds \d+, and should hold \d+ to \d+", verdict.failure
    )


def test_a_lane_that_does_not_build_has_failed_no_test(tmp_path):
    lane = design.Design(
        broken_lane(tmp_path, (r"(veclane_counters) counters", r"\1_gone counters"))
    )
    with pytest.raises(BuildError, match="veclane_counters_gone"):
        run_test(RandomTest(TINY, bus_kernel(TINY, ["load"]), Memory()), lane, "icarus")


OWN_TESTS = """
import cocotb
from veclane.tb.bench import Bench
from veclane.tb.bench.kernels import bus_kernel
from veclane.tb.bench.scenarios import scenario
from veclane.tb.bench.scoreboard import Scoreboard

@scenario
async def own(dut):
    lane, board = await Scoreboard.start(dut)
    assert await board.check(bus_kernel(lane.config, ["load"])) is None

@cocotb.test()
@cocotb.parametrize(width=[8, 32])
async def plain(dut, width):
    assert (await Bench.start(dut)).config.width == width

@cocotb.test(skip=True)
async def unfinished(dut):
    raise NotImplementedError
"""


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "own_tests", raising=False)
    (tmp_path / "own_tests.py").write_text(OWN_TESTS)
    return tmp_path


@pytest.mark.slow
def test_plain_tests_run_for_the_configuration_in_the_header(in_folder, capsys, monkeypatch):
    monkeypatch.setattr(runner.pkgutil, "iter_modules", lambda *_: [])
    verilog = broken_lane(in_folder, (r"(veclane_buffer +)buffer ", r"\1hidden "))
    assert main(["--module", "own_tests.py", "--verilog", str(verilog)]) == 1
    assert capsys.readouterr().out.splitlines() == [
        *("own: passed", "plain/width=8: passed"),
        *("plain/width=32: FAILED", "unfinished: skipped"),
    ]
    cases = ElementTree.parse("out/bench/junit.xml").findall(".//testcase")
    assert [[part.tag for part in case] for case in cases] == [[], [], ["failure"], ["skipped"]]

    with pytest.raises(SystemExit, match="2"):
        main(["--module", "own_tests.py", "--verilog", str(verilog), "--set", "ub_bytes=64KiB"])
    assert "was generated for tiny, not for" in capsys.readouterr().err
    assert not Path("out/bench/junit.xml").exists()


def test_a_users_assertion_fails_a_scenario_and_its_waves_are_kept(in_folder, capsys):
    (in_folder / "check.vh").write_text('always @(posedge clk) if (m_axi_rvalid) $error("data!");')
    verilog = broken_lane(in_folder, (r"(veclane_buffer +buffer )", r'`include "check.vh"\n\1'))
    assert main(["own", "--module", "own_tests.py", f"--verilog={verilog}", "--waves=w.fst"]) == 1
    assert re.search(r"in cycle \d+, .* at \S+check.vh:1: data!", capsys.readouterr().err)
    assert Path("w.fst").stat().st_size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing"], "unknown scenario 'nothing'"),
        (["--set", "lanes"], "lanes"),
        (["--set", "lanes=3"], "lanes must be a power of two"),
        (["--preset", "tiny", "--set", "ub_bytes=4KiB"], "need ub_bytes of 8192, not 4096"),
        (["--waves", "w.fst"], "exactly one scenario"),
        (["--verilog", "no/such.v"], "no/such.v"),
        (["--module", "no_such_module"], "no_such_module"),
        (["--module", "./mine.py"], "is not a Python file"),
        (["--module", "json"], "json has no cocotb tests"),
    ],
)
def test_a_bad_argument_is_named(arguments, message, in_folder, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert message in capsys.readouterr().err


def test_a_report_of_another_program_is_not_replaced(in_folder, capsys):
    Path("junit.xml").write_text("<testsuites/>")
    with pytest.raises(SystemExit, match="2"):
        main(["-o", "."])
    assert "another program's report" in capsys.readouterr().err
    assert Path("junit.xml").read_text() == "<testsuites/>"
