"""``veclane regress``, as a user runs it."""

import json
import re
import shlex
import signal
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from veclane import jobs
from veclane.cli.app import app
from veclane.kernel import Kernel, lower
from veclane.sim import Config
from veclane.sim.clock import edge_time
from veclane.sim.design import verilog_file
from veclane.sim.user_verilog import UserVerilog
from veclane.tb.coverage import Coverage
from veclane.tb.coverage.points import all_bins
from veclane.tb.junit import Case, write_junit
from veclane.tb.regress.job import StepResult, adapt
from veclane.tb.regress.seed_test import Verdict
from veclane.tb.regress.steps import Seed
from veclane.toolchain import tools
from veclane.toolchain.errors import ToolError
from veclane.toolchain.signals import Interrupted

TINY = Config.preset("tiny")
REPORTS = {"junit.xml", "coverage.json", "coverage.html"}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def outcomes(monkeypatch):
    """In place of simulation. Set a step's item to its failure, or to an error that ends all."""
    given = {}

    def run_jobs(function, setup, steps, **_):
        for step in steps:
            failure = given.get(step.number if isinstance(step, Seed) else str(step))
            if function is adapt:
                builds = step.backend in given.get("builds in", ())
                yield step, setup if builds else jobs.JobError("BuildError: syntax error")
            elif isinstance(failure, BaseException):
                raise failure
            else:
                yield step, StepResult(Verdict(failure), kernel_file=failure and b"kernel")

    monkeypatch.setattr(jobs, "run_jobs", run_jobs)
    return given


def regress(*arguments, status=0):
    result = CliRunner().invoke(app, ["regress", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def files(folder="out"):
    return {path.name for path in Path(folder).iterdir()}


def cases(folder="out"):
    junit = ElementTree.parse(Path(folder, "junit.xml"))
    return {case.get("name"): case for case in junit.iter("testcase")}


def edited(old, new):
    text, changes = re.subn(old, new, verilog_file(TINY).read_text())
    assert changes
    return text


def test_a_sound_lane_passes_and_its_coverage_adds_up():
    report = json.loads(regress("--preset=tiny", "--seeds=1", "--seed=3", "-oout", "--json").stdout)
    assert (report["seeds"], report["configurations"], report["failures"]) == (1, 1, {})
    assert report["kinds"]["tiny"]["all"] == report["commands"] > 0
    assert [(name, len(case)) for name, case in cases().items()] == [("seed 3", 0)]

    hits = Coverage.open("out/coverage.json").hits
    done = regress("--preset=tiny", "--seeds=1", "--seed=3", "-oout", "--merge=out/coverage.json")
    assert "1 of 1 seeds passed in icarus" in done.stdout
    assert hits.total() and +Coverage.open("out/coverage.json").hits == hits + hits
    assert "functional" in Path("out/coverage.html").read_text().lower()


def test_coverage_of_another_design_is_refused_before_anything_runs(outcomes, monkeypatch):
    outcomes["builds in"] = ["icarus", "verilator"]
    Path("same.v").write_text(verilog_file(TINY).read_text())
    Path("edited.v").write_text(edited("wr_addr == rd_addr", "rd_addr == wr_addr"))
    merge = ["-oout", "--merge=out/coverage.json"]
    regress("-oout", "--preset=wide")
    regress(*merge, "--verilog=same.v")
    refusal = regress(*merge, "--verilog=edited.v", status=2).stderr
    assert re.search(r"coverage.json: .*another design, veclane .* this is your Verilog", refusal)
    regress(*merge)
    monkeypatch.setattr("veclane.sim.design.source_digest", lambda *_: "changed")
    assert "another design" in regress(*merge, status=2).stderr


@pytest.mark.slow
def test_a_file_of_the_first_release_merges_but_cannot_pass_a_gate(outcomes):
    old = Path(__file__).parents[1] / "coverage/version1.json"
    assert "7 runs on an unrecorded design" in regress("-oout", f"--merge={old}").stdout
    gated = regress("-oout", "--merge=out/coverage.json", "--min-coverage=1", status=2)
    assert "runs on an unrecorded design" in gated.stderr


def test_the_coverage_gate_is_exact_and_a_case_of_its_own(outcomes):
    assert "coverage is none" in regress("--min-coverage=0", status=1).stderr
    hits = Counter({each: int(n < 333) for n, each in enumerate(list(all_bins())[:1000])})
    Coverage(hits=hits).save(Path("earlier.json"))
    arguments = ["-oout", "--seeds=1", "--merge=earlier.json", "--min-coverage"]
    report = json.loads(regress(*arguments, "33.3", "--json").stdout)
    assert (report["bins_hit"], report["bins"]) == (333, 1000)
    assert not len(cases()["functional coverage"])
    done = regress(*arguments, "33.31", status=1)
    assert "error: functional coverage is 33.3% (333 of 1,000), below 33.31%" in done.stderr
    assert [each.tag for each in cases()["functional coverage"]] == ["failure"]


def test_line_counts_name_the_users_files_or_a_copy_of_the_lane(outcomes):
    outcomes["builds in"] = ["icarus", "verilator"]

    def counted_line(verilog, *arguments):
        """The line that lcov is told of, if the RAM's clocked block ran five times."""
        number = verilog.read_text().partition("always @")[0].count("\n") + 1
        point = {"f": "veclane.v", "l": number, "n": 3, "page": "v_line/", "o": "block", "h": "x"}
        log = "C '" + "".join(f"\x01{key}\x02{value}" for key, value in point.items()) + "' 5"
        Coverage.of({"coverage": log}, TINY, verilog).save(Path("lines.json"))
        regress("-oout", "--merge=lines.json", *arguments)
        found = re.search(r"SF:(.*)\n(?s:.*)DA:(\d+),5\n", Path("out/coverage.info").read_text())
        return Path(found[1]), Path(found[1]).read_text().splitlines()[int(found[2]) - 1].strip()

    copy, line = counted_line(verilog_file(TINY))
    assert (copy.parent, line) == (Path("out").absolute(), "always @(posedge clk) begin")
    own = [Path("first.v").absolute(), Path("my lane.v").absolute()]
    own[0].write_text("// Two\n// lines.\n")
    own[1].write_text(verilog_file(TINY).read_text())
    joined = UserVerilog.read(own).joined_file()
    assert counted_line(joined, *(f"--verilog={path}" for path in own)) == (own[1], line)
    assert files() == REPORTS | {"coverage.info"}


def test_the_default_run_has_every_kind_of_step_and_options_choose_only_seeds(outcomes):
    def kinds(*arguments):
        regress("-oout", "--no-coverage", *arguments)
        found = ElementTree.parse("out/junit.xml").iter("testcase")
        return Counter(re.match("(?:the )?(\\w+)", case.get("name"))[1] for case in found)

    default = kinds()
    assert default.keys() == {"seed", "directed", "scenario"} and default["seed"] > 400
    assert kinds("--backend=verilator") == kinds("--directed") == default
    assert kinds("--preset=tiny", "--set=ub_bytes=4096").keys() == {"seed"}
    assert kinds("--backend=icarus") == kinds("--seed=7") == {"seed": 32}
    assert kinds("--seeds=4", "--directed") == {"seed": 4, "directed": 1}


def test_only_the_default_run_stops_at_its_third_failure(outcomes):
    scenario = "the scenario a_slave_reorders"
    outcomes.update({n: "wrong" for n in (scenario, 1, 20, 21, 22)})
    arguments = ["-oout", "--preset=tiny", "--no-coverage", "--json"]
    report = json.loads(regress(*arguments, status=1).stdout)
    assert list(report["failures"]) == [f"{scenario} on tiny", "1", "20"]
    assert report["seeds"] == 21 and report["not_run"] and "the remaining seeds" in cases()
    assert len(json.loads(regress(*arguments, "--seeds=30", status=1).stdout)["failures"]) == 4


def test_without_verilator_the_default_run_says_that_it_is_weaker(outcomes, monkeypatch):
    outcomes["builds in"] = ["icarus"]
    done = regress("--verilog", verilog_file(TINY), "--no-coverage")
    assert "syntax error.\nOnly 32 seeds will run" in done.stderr

    def find(name):
        if name == "verilator":
            raise ToolError("verilator is not on PATH")

    monkeypatch.setattr(tools, "find", find)
    done = regress("--no-coverage")
    assert "not on PATH.\nOnly 32" in done.stderr and "32 seeds passed in icarus" in done.stdout
    assert "not on PATH" in regress("--backend=verilator", status=2).stderr


OWN_TESTS = """
import cocotb
from veclane.tb.bench import Bench

@cocotb.test()
async def wrong(dut):
    assert (await Bench.start(dut)).config.lanes == 2, "only one lane"

@cocotb.test()
async def right(dut):
    assert len(dut.m_axi_wstrb) == 8

@cocotb.test(skip=True)
async def later(dut):
    raise AssertionError
"""


@pytest.mark.slow
def test_a_users_own_tests_join_the_verdict(outcomes):
    Path("my_checks.py").write_text(OWN_TESTS)
    done = regress("-oout", "--preset=tiny", "--seeds=1", "--tests=my_checks.py", status=1)
    assert "my_checks.wrong failed" in done.stdout and "1 of your 3 tests failed" in done.stderr
    tags = {name: [each.tag for each in case] for name, case in cases().items()}
    assert tags == {"seed 0": [], "wrong": ["failure"], "right": [], "later": ["skipped"]}
    assert "only one lane" in cases()["wrong"][0].text


@pytest.mark.slow
def test_both_simulators_agree_through_faults_and_pushes():
    arguments = ["--preset=tiny", "--seed=14", "--seeds=3", "--no-coverage", "--json"]
    icarus, verilator = (
        json.loads(regress(*arguments, "--backend", backend).stdout)
        for backend in ("icarus", "verilator")
    )
    assert icarus == verilator
    assert icarus["faults"] and not icarus["failures"]


@pytest.mark.slow
def test_a_failure_is_shrunk_and_its_line_replays_it():
    # The buffer's RAMs lose every write of a byte 0x80, by a rule in a file of its own.
    lossy = edited(r"if \(wr_en\[n\]\)", "if (wr_en[n] && `KEPT(wr_data[n*GRAIN+:GRAIN]))")
    Path("rule.v").write_text("`define KEPT(data) (GRAIN != 8 || data != 128)\n")
    Path("my lane; 'v2'.v").write_text(lossy)
    verilog = ["--verilog=rule.v", "--verilog=my lane; 'v2'.v"]
    done = regress(*verilog, "--seed=1", "--seeds=1", "--no-coverage", "-oout", status=1)
    assert "error: 1 of 1 seeds failed" in done.stderr
    [failure] = cases()["seed 1"]
    assert failure.tag == "failure"
    assert "command 0 is the first to go wrong" in failure.get("message")
    assert "differs from the model" in failure.text
    assert len(lower(Kernel.open("out/seed-1.vlk")).commands) == 1

    line = failure.text.splitlines()[-1]
    assert line in done.stdout.splitlines()
    words = shlex.split(line.partition(" regress ")[2])
    assert regress(*words, "-oout", status=1).stderr.removeprefix("error: ") in failure.text
    [cycle] = re.findall(r"cycle +(\d+), when veclane\.buffer\.", failure.text)
    assert f" {edge_time(int(cycle)) - 1} " in Path("out/seed-1.gtkw").read_text()
    assert {"junit.xml", "seed-1.vlk"} < files()

    sound = [word for word in words if not word.startswith(("--verilog", "--waves"))]
    assert "passes" in regress(*sound).stdout
    assert "is an input" in regress(*words, "--waves=rule.v", status=2).stderr


@pytest.mark.slow
def test_a_design_with_other_names_inside_is_tested_through_its_ports():
    Path("lane.v").write_text(edited(r"\b(mem|dispatcher)\b", r"my_\1"))
    done = regress("--verilog=lane.v", "--seeds=1", "--seed=3")
    assert "lacks signals that the cover points sample" in done.stderr


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("module other; endmodule", [], "there is no module veclane"),
        ("module veclane; endmodule", [], "does not say what it was generated for"),
        ("module veclane; wire; endmodule", ["--preset=tiny", "--seeds=1"], "syntax error"),
        (None, ["--preset=wide"], "was generated for tiny, not for wide"),
        (None, ["--waves=a.fst"], "--waves goes with --replay"),
        (None, ["--min-coverage=nan"], "must be from 0 to 100, not nan"),
        (None, ["--min-coverage=9", "--no-coverage"], "cannot go with --no-coverage"),
        (None, ["--tests=lane.v"], "lane.v is not a Python file"),
        (None, ["--backend=model"], "choose icarus or verilator"),
        (None, ["--scheduler=somewhere"], "is not a scheduler's address"),
    ],
)
def test_bad_input_is_refused(text, arguments, message):
    Path("lane.v").write_text(text or verilog_file(TINY).read_text())
    assert message in regress("--verilog=lane.v", *arguments, status=2).stderr


@pytest.mark.parametrize("folder", [[], ["-o", "mine"]])
@pytest.mark.parametrize(
    "mistake", ["--seeds=0", "--sedes=2", "--jobs", "stray", "--preset=tinny", "--merge=none.json"]
)
def test_a_refused_command_line_leaves_no_verdict_and_loses_nothing_else(outcomes, folder, mistake):
    regress(*folder)
    regress(*folder, "--help")
    regress(*folder, "--replay=none.vlk", mistake, status=2)
    assert files(path := folder[1] if folder else "out/regress") == REPORTS
    regress(*folder, mistake, status=2)
    assert files(path) == REPORTS - {"junit.xml"}


def test_a_failed_build_leaves_only_what_was_to_be_merged(outcomes):
    outcomes[1] = "wrong"
    regress("-oout", status=1)
    arguments = ["-oout", "--verilog", verilog_file(TINY), "--merge=out/coverage.json"]
    assert "does not build" in regress(*arguments, status=2).stderr
    assert files() == {"coverage.json"}


def test_a_replay_line_has_each_verilog_file(outcomes):
    outcomes["builds in"] = ["icarus", "verilator"]
    outcomes[0] = "wrong"
    paths = [Path("my lane; 'v2'.v").absolute(), Path("part.v").absolute()]
    for path, module in zip(paths, ["veclane", "part"], strict=True):
        path.write_text(f"module {module}; endmodule")
    options = [f"--verilog={path}" for path in paths]
    regress(*options, "--preset=tiny", "-oout", status=1)
    words = shlex.split(cases()["seed 0"][0].text.splitlines()[-1])
    assert [word for word in words if word.startswith("--verilog")] == options


def test_a_folder_holds_one_run_and_keeps_the_users_files(outcomes):
    outcomes.update({1: "wrong", 2: "wrong"})
    regress("-oout", status=1)
    assert files() == REPORTS | {"seed-1.vlk", "seed-2.vlk"}
    mine = {"seed-1.vlk.bak", "seed-best.vlk", "seed-7.fst", "notes.txt"}
    for name in (*mine, "seed-1.fst"):
        Path("out", name).touch()
    regress("-oout", "--seed=2", "--no-coverage", status=1)
    assert files() == {"junit.xml", "seed-2.vlk", *mine}


@pytest.mark.parametrize("name", sorted(REPORTS))
def test_another_programs_report_is_not_overwritten(outcomes, name):
    Path(name).write_text("of pytest")
    assert f"{name} is not a report of veclane" in regress("-o.", status=2).stderr
    assert Path(name).read_text() == "of pytest"


def test_an_input_in_the_folder_is_not_removed(outcomes):
    Path("seed-1.vlk").write_text("lanes = 4")
    assert "seed-1.vlk is an input" in regress("-o.", "--config=seed-1.vlk", status=2).stderr


def test_two_runs_cannot_share_a_folder(monkeypatch):
    def start_another(*_, **__):
        assert "another regression is writing to out" in regress("-oout", status=2).stderr
        raise KeyboardInterrupt

    monkeypatch.setattr(jobs, "run_jobs", start_another)
    regress("-oout", status=130)


@pytest.mark.parametrize(
    ("cause", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted by SIGINT"),
        (Interrupted(signal.SIGTERM), 143, "interrupted by SIGTERM"),
        (
            OSError(28, "No space left on device", "/scratch"),
            2,
            "/scratch: No space left on device",
        ),
    ],
)
def test_a_run_that_stops_early_reports_what_finished_and_is_not_green(
    outcomes, cause, status, message
):
    outcomes[2] = cause
    done = regress("-oout", "--seeds=1000000", "--json", status=status)
    assert done.stderr.endswith(f"error: {message}\n")
    assert {"seeds": 2, "not_run": 999_998}.items() <= json.loads(done.stdout).items()
    tags = {name: [each.tag for each in case] for name, case in cases().items()}
    assert tags == {"seed 0": [], "seed 1": [], "the remaining seeds": ["error"]}

    outcomes[0] = cause
    regress("-oout", "--seeds=4", status=status)
    assert files() == set()


def test_a_huge_file_that_is_not_coverage_is_refused_unread():
    with open("dump.vcd", "wb") as file:
        file.truncate(1 << 40)
    assert "dump.vcd: this is not a coverage" in regress("--merge=dump.vcd", status=2).stderr


def test_any_text_stays_text_in_the_xml(tmp_path):
    write_junit(tmp_path / "junit.xml", "s", [Case("g", "<&>", 1, "error", "]]>\x1b\udcff\nmore")])
    [error] = cases(tmp_path)["<&>"]
    assert (error.get("message"), error.text) == ("]]>\ufffd\ufffd", "]]>\ufffd\ufffd\nmore")
