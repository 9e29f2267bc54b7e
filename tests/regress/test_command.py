"""``veclane regress``, as a user runs it."""

import json
import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from veclane.kernel import Kernel, lower
from veclane.sim import Config
from veclane.sim.design import verilog_file
from veclane.tb.regress.junit import Case, write_junit

TINY = Config.preset("tiny")


def regress(*arguments, cwd=None):
    command = [sys.executable, "-m", "veclane.cli", "regress", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)


def cases(folder):
    return {
        case.get("name"): case for case in ElementTree.parse(folder / "junit.xml").iter("testcase")
    }


def broken(tmp_path, old, new):
    text, changes = re.subn(old, new, verilog_file(TINY).read_text())
    assert changes
    (path := tmp_path / "my lane; 'v2'.v").write_text(text)
    return path


def test_a_sound_lane_passes_and_its_coverage_adds_up(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    done = regress("--preset=tiny", "--seeds=2", "--seed=3", "-o", first, "--json")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["seeds"], report["configurations"], report["failures"]) == (2, 1, {})
    assert [(name, len(case)) for name, case in cases(first).items()] == [
        ("seed 3", 0),
        ("seed 4", 0),
    ]

    earlier = first / "coverage.json"
    done = regress("--preset=tiny", "--seeds=1", "--seed=3", "-o", second, "--merge", earlier)
    assert "1 of 1 seeds passed in icarus" in done.stdout
    assert (second / "coverage.json").read_bytes() != earlier.read_bytes()
    assert "functional" in (second / "coverage.html").read_text().lower()


def test_both_simulators_agree_through_faults_and_pushes(tmp_path):
    arguments = ["--preset=tiny", "--seed=14", "--seeds=3", "--no-coverage", "--json"]
    icarus, verilator = (
        json.loads(regress(*arguments, "--backend", backend, "-o", tmp_path).stdout)
        for backend in ("icarus", "verilator")
    )
    assert icarus == verilator
    assert icarus["faults"] and not icarus["failures"]


def test_a_failure_is_shrunk_and_its_line_replays_it(tmp_path):
    # The buffer's RAMs lose every write of a byte 0x80.
    lossy = "if (wr_en[n] && (GRAIN != 8 || wr_data[n*GRAIN+:GRAIN] != 128))"
    design = broken(tmp_path, r"if \(wr_en\[n\]\)", lossy)
    arguments = ["--seed=1", "--seeds=1", "--no-coverage", "-o", "out"]
    done = regress("--verilog", design.name, *arguments, cwd=tmp_path)
    assert done.returncode == 1
    assert "error: 1 of 1 seeds failed" in done.stderr
    [failure] = cases(tmp_path / "out")["seed 1"]
    assert failure.tag == "failure"
    assert "differs from the model" in failure.get("message")
    assert len(lower(Kernel.open(tmp_path / "out/seed-1.vlk")).commands) == 1

    line = failure.text.splitlines()[-1]
    assert line in done.stdout.splitlines()
    again = subprocess.run(line, shell=True, capture_output=True, text=True, check=False)
    assert again.returncode == 1
    assert again.stderr.removeprefix("error: ") in failure.text
    assert (tmp_path / "out/seed-1.fst").stat().st_size > 1000

    words = [word for word in shlex.split(line) if not word.startswith(("--verilog", "--waves"))]
    assert "passes" in subprocess.check_output(words, text=True)


def test_a_design_with_other_names_inside_is_tested_through_its_ports(tmp_path):
    design = broken(tmp_path, r"\b(mem|dispatcher)\b", r"my_\1")
    done = regress("--verilog", design, "--seeds=1", "--seed=3", "-o", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "lacks signals that the cover points sample" in done.stderr


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("module other; endmodule", [], "there is no module veclane"),
        ("module veclane; endmodule", [], "does not say what it was generated for"),
        ("module veclane; wire; endmodule", ["--preset=tiny"], "syntax error"),
        (None, ["--preset=wide"], "was generated for tiny, not for wide"),
        (None, ["--waves=a.fst"], "--waves goes with --replay"),
        (None, ["--backend=model"], "choose icarus or verilator"),
        (None, ["--seeds=0"], "--seeds"),
        (None, ["--scheduler=somewhere"], "is not a scheduler's address"),
    ],
)
def test_bad_input_is_refused(tmp_path, text, arguments, message):
    (tmp_path / "lane.v").write_text(text or verilog_file(TINY).read_text())
    done = regress("--verilog=lane.v", *arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert "Traceback" not in done.stderr


def test_any_text_stays_text_in_the_xml(tmp_path):
    write_junit(tmp_path / "junit.xml", "s", [Case("g", "<&>", 1, "error", "]]>\x1b\udcff\nmore")])
    [error] = cases(tmp_path)["<&>"]
    assert (error.get("message"), error.text) == ("]]>\ufffd\ufffd", "]]>\ufffd\ufffd\nmore")
